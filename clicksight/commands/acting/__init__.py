"""The commands that act, and the background sessions that run them."""
