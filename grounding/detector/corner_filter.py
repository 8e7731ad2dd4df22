"""Identifies the empty corner of a list or panel, which the network can misclassify as a field."""

import numpy as np

from grounding.detector.decoding import Detection
from grounding.geometry import Box
from grounding.image import Pixels

_MIN_EDGE_CONTRAST = 3  # difference of channel values


def is_container_corner(detection: Detection, pixels: Pixels) -> bool:
    """Whether `detection` is a field with exactly two adjacent borders. Real fields have four, an underline or none.

    The false field would get the item above it as its label, so a click on that label would hit another item.
    A top left corner is exempt: its label can only be outside it, and often no more of a large field is detected.
    """
    if detection.kind != "field":
        return False
    x1, y1, x2, y2 = detection.box
    margin = max(4, min(y2 - y1, x2 - x1) // 8)
    top, bottom = (_has_edge(pixels[Box(x1, y - margin, x2, y + margin).slices], 2 * margin) for y in (y1, y2))
    if top == bottom:
        return False
    sides = (pixels[Box(x - margin, y1, x + margin, y2).slices].swapaxes(0, 1) for x in (x1, x2))
    left, right = (_has_edge(side, 2 * margin) for side in sides)
    return left != right and not (top and left)


def _has_edge(strip: Pixels, min_row_count: int) -> bool:
    """Whether an edge spans over 70% of the width of `strip`. The image boundary counts as an edge."""
    return len(strip) < min_row_count or bool(np.mean(np.ptp(strip, axis=0).max(1) >= _MIN_EDGE_CONTRAST) > 0.7)
