"""Chromium through Playwright, with a temporary profile by default."""
