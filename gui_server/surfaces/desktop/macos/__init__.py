"""The macOS driver."""
