"""Corrects the arrow buttons of scroll bars that vision took for toggles, and named after an unrelated text."""

from copy import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding import TOGGLE_KINDS, Box, Element, Pixels

_MIN_CORRELATION = 0.85  # of a glyph's mirror image with the other arrow
_MIN_MIRROR_ADVANTAGE = 0.3  # over the correlation of the glyph itself
_MIN_TRACK_LENGTH = 2  # button sizes
_MAX_TRACK_EDGE_COUNT = 24  # rows that differ from the previous one: the ends and the grip of the thumb
_MIN_CONTRAST = 24  # gray levels


def correct_scroll_arrows(pixels: Pixels, detected: list[Element]) -> list[Element]:
    if not any(element.kind in TOGGLE_KINDS for element in detected):
        return detected
    gray = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    return [
        replace(e, kind="icon", text=f"scroll {direction}", value=None, checked=None, label_box=None)
        if e.kind in TOGGLE_KINDS and (direction := _find_direction(gray, e.box))
        else e
        for e in detected
    ]


def _find_direction(gray: NDArray[np.uint8], box: Box) -> str | None:
    glyph = box.add_margin(-(box.width // 5), -(box.height // 5))
    column, row = gray[:, glyph.x1 : glyph.x2], gray[glyph.y1 : glyph.y2].T
    strips = {
        "up": (column[glyph.y1 :], glyph.height),
        "down": (column[: glyph.y2][::-1], glyph.height),
        "left": (row[glyph.x1 :], glyph.width),
        "right": (row[: glyph.x2][::-1], glyph.width),
    }
    return next((direction for direction, arguments in strips.items() if _ends_in_mirror_image(*arguments)), None)


def _ends_in_mirror_image(strip: NDArray[np.uint8], size: int) -> bool:
    """Returns whether a plain track and then a mirror image follow the first `size` rows of `strip`."""
    start = (1 + _MIN_TRACK_LENGTH) * size
    glyph, rest = strip[:size], strip[start:]
    if len(rest) < size or not glyph.size or np.ptp(glyph) < _MIN_CONTRAST:
        return False
    mirrored, upright = (
        cv2.matchTemplate(np.ascontiguousarray(rest), np.ascontiguousarray(template), cv2.TM_CCOEFF_NORMED)[:, 0]
        for template in (glyph[::-1], glyph)
    )
    offsets = np.flatnonzero((mirrored > _MIN_CORRELATION) & (mirrored - upright > _MIN_MIRROR_ADVANTAGE))
    if not offsets.size:
        return False
    track = strip[size : start + offsets[0]].astype(np.int16)
    return bool((np.abs(np.diff(track, axis=0)).max(axis=1) > _MIN_CONTRAST).sum() <= _MAX_TRACK_EDGE_COUNT)
