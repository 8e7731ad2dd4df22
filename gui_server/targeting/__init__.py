"""Resolves a `Target` to a `ResolvedTarget`."""
