"""Finds and starts installed applications."""
