"""Runs actions from command lines, in a background process."""
