"""The desktop surface and its driver for each operating system."""
