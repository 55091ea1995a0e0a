"""Drafting a study file from the files in a folder."""
