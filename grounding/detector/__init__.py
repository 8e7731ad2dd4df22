"""The detector: pixels to bounding boxes of text, icons and widgets."""
