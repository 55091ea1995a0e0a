"""From a study to a table of samples, and its splits."""
