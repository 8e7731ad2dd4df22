"""Ranks a screen's elements for a phrase. `search.py` calls the stages."""
