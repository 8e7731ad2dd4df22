"""Pages: their state, which one is active, and guarded calls on it."""
