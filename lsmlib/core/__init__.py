"""The types that every step shares: grid, factor, layer and study."""
