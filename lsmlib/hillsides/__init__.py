"""Slope units: the hillsides between streams and ridges, drawn from a DEM."""
