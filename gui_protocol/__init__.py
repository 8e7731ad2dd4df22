"""The types that the server and the agent share. No I/O and no numpy."""
