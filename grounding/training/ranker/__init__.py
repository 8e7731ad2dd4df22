"""Trains the locator's neural ranker."""
