"""The five papers' numbers, recomputed from their own tables."""
