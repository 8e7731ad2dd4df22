"""Converts a saved run to a pytest script."""
