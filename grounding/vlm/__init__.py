"""Requests to vision-language models, and their coordinate formats."""
