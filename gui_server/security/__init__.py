"""Security policy. No I/O."""
