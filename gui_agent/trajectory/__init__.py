"""Records, stores and replays runs."""
