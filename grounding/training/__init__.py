"""Trains and exports the models. Requires the `torch` extra."""
