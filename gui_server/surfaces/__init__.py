"""Screen capture and input, for a browser and a desktop."""
