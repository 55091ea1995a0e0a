"""Curves, cross-validation and other tests of a model."""
