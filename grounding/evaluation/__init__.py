"""Measures grounding on labelled screenshots."""
