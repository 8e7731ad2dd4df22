"""Finds where two images of the same size differ."""

import cv2
import numpy as np

from grounding.geometry import Box
from grounding.image import Pixels


def find_dirty_regions(previous: Pixels, current: Pixels, max_gap: int) -> list[Box]:
    """Return boxes that cover every changed pixel. Changes up to `max_gap` pixels apart share a box."""
    height = len(current)
    difference = np.asarray(cv2.absdiff(previous.reshape(height, -1), current.reshape(height, -1)), np.uint8)
    regions = []
    for top, bottom in _find_nonzero_runs(difference.max(1), max_gap):
        for left, right in _find_nonzero_runs(difference[top:bottom].max(0), 3 * max_gap):
            regions.append(Box(left // 3, top, -(-right // 3), bottom))
    return regions


def _find_nonzero_runs(values: Pixels, max_gap: int) -> list[tuple[int, int]]:
    indices = np.flatnonzero(values)
    groups = np.split(indices, np.flatnonzero(np.diff(indices) > max_gap) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]
