"""The Windows driver."""
