"""The five papers' pipelines, the baselines and our own entry."""
