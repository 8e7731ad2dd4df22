"""Captures a surface and parses it into an `Observation`."""
