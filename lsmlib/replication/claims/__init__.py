"""The papers' claims, tested on the real data sets."""
