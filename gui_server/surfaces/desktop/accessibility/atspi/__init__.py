"""`AccessibilityTree` for X11."""
