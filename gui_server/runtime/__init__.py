"""Runs actions for each client."""
