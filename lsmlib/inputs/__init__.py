"""Reading a user's files: the study file, rasters, vectors and tables."""
