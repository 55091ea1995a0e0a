"""From a fitted model to maps and map files."""
