"""Verifies from pixels that an element is unchanged, apart from hover effects."""

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding import Box, Element, Pixels, Screen

_MIN_CORRELATION = 0.75  # tolerates a highlight, an underline or a focus ring


def is_element_unchanged(screen: Screen, element: Element, current: Pixels) -> bool:
    """The rest of the row must match too, because a similar row may have moved to this position."""
    previous, box = screen.pixels, element.box
    if previous.shape != current.shape:
        return False
    row = [e for e in screen.get_row_elements(box) if not box.contains_point(e.point)]
    inner_box = box.add_margin(-3, -3) if min(box.width, box.height) > 14 else box
    if not all(_is_recolored(*_extract_patches(previous, current, other.box)) for other in row):
        return False
    before, after = _extract_patches(previous, current, inner_box)
    if np.ptp(before):  # reduced contrast may indicate a backdrop
        return _compute_correlation(before, after) > _MIN_CORRELATION and bool(np.ptp(after) > 0.6 * np.ptp(before))
    return (
        not np.ptp(after)
        and _compute_correlation(*_extract_patches(previous, current, box.add_margin(2, 2))) > _MIN_CORRELATION
    )  # an empty field


def _extract_patches(previous: Pixels, current: Pixels, box: Box) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    before, after = (
        cv2.cvtColor(p[box.slices], cv2.COLOR_RGB2GRAY).ravel().astype(np.float32) for p in (previous, current)
    )
    return before, after


def _compute_correlation(before: NDArray[np.float32], after: NDArray[np.float32]) -> float:
    if np.array_equal(before, after):
        return 1
    return float(abs(np.corrcoef(before, after)[0, 1])) if np.ptp(before) and np.ptp(after) else 0


def _is_recolored(before: NDArray[np.float32], after: NDArray[np.float32]) -> bool:
    """Returns True if `after` is a linear function of `before` with comparable contrast."""
    if np.array_equal(before, after):
        return True
    if not np.ptp(before):
        return False
    slope, offset = np.polyfit(before, after, 1)
    return bool(abs(slope) > 0.8 and np.abs(slope * before + offset - after).max() < 0.35 * np.ptp(after))
