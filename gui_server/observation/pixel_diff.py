"""Compares two captures."""

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding import Pixels

_CELL_SIZE = 16  # pixels
_MIN_HIGHLIGHT_SIZE = (5, 11)  # width and height
type CellMask = NDArray[np.bool_]


def are_pixels_equal(previous: Pixels, current: Pixels) -> bool:
    return previous is current or (previous.shape == current.shape and not cv2.norm(previous, current, cv2.NORM_INF))


def find_changed_cells(previous: Pixels, current: Pixels) -> CellMask:
    """Returns which cells of a coarse grid differ. A change as thin as a caret is ignored."""
    height, width = current.shape[:2]
    rows, columns = height // _CELL_SIZE + 1, width // _CELL_SIZE + 1
    if not are_pixels_equal(previous, current):
        difference = cv2.cvtColor(cv2.absdiff(previous, current), cv2.COLOR_RGB2GRAY)
        _, _, changed_width, changed_height = cv2.boundingRect(difference)
        if changed_width > 4 or changed_height > 80:
            padded = np.pad(difference, ((0, rows * _CELL_SIZE - height), (0, columns * _CELL_SIZE - width)))
            return np.asarray(padded.reshape(rows, _CELL_SIZE, -1).max(1).reshape(rows, columns, -1).max(2) > 0)
    return np.zeros((rows, columns), bool)


def has_new_highlight(previous: Pixels, current: Pixels) -> bool:
    """Returns whether a solid block, such as a text selection, now stands out more from its surroundings."""
    if previous.shape != current.shape:
        return False
    is_changed = (cv2.absdiff(previous, current).max(axis=2) > 0).astype(np.float32)
    block = cv2.dilate((cv2.blur(is_changed, _MIN_HIGHLIGHT_SIZE) > 0.85).view(np.uint8), np.ones((9, 3))) > 0
    surroundings = (cv2.dilate(block.view(np.uint8), np.ones((15, 15))) > 0) & (is_changed == 0)
    if not surroundings.any():
        return bool(block.any())
    background = np.median(current[surroundings], axis=0)
    before, after = (np.abs(np.median(pixels[block], axis=0) - background).sum() for pixels in (previous, current))
    return bool(after > before)


def has_pixel_change(previous: Pixels, current: Pixels) -> bool:
    return previous.shape != current.shape or bool(find_changed_cells(previous, current).any())
