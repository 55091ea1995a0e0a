"""Conditioning factors: array functions, and the layers that they fill."""
