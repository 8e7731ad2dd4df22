"""Splits the titles of a menu bar that vision read as one line. They are farther apart than words are."""

import itertools
from collections.abc import Sequence
from copy import replace

import cv2
import numpy as np

from grounding import Box, Element, Pixels
from gui_server.observation.windowed_screen import find_window
from gui_server.surfaces.interfaces import SourceWindow

_MAX_TOP_DISTANCE = 2.0  # text heights from the top of the client area
_MIN_GAP = 0.6  # text heights; a space is at most half
_MIN_CONTRAST = 40  # gray levels


def split_menu_titles(pixels: Pixels, windows: Sequence[SourceWindow], detected: list[Element]) -> list[Element]:
    elements = []
    for element in detected:
        is_line = element.kind in ("text", "menuitem") and len(element.words) > 1
        window = find_window(windows, element.point) if is_line else None
        distance = element.point.y - window.client_box.y1 if window and not window.is_popup else -1
        is_in_menu_bar = 0 <= distance < _MAX_TOP_DISTANCE * element.box.height
        elements += _split_at_gaps(pixels, element) if is_in_menu_bar else [element]
    return elements


def _split_at_gaps(pixels: Pixels, element: Element) -> list[Element]:
    box = element.box
    gray = cv2.cvtColor(pixels[box.slices], cv2.COLOR_RGB2GRAY)
    columns = (np.flatnonzero(np.ptp(gray, axis=0) > _MIN_CONTRAST) + box.x1).tolist()
    gaps = [(left + 1, right) for left, right in itertools.pairwise(columns) if right - left > _MIN_GAP * box.height]
    starts, ends = [box.x1, *(right for _, right in gaps)], [*(left for left, _ in gaps), box.x2]
    parts = []
    for x1, x2 in zip(starts, ends, strict=True):
        part, words = Box(x1, box.y1, x2, box.y2), tuple(w for w in element.words if x1 <= w.box.center.x < x2)
        text = " ".join(word.text for word in words)
        parts.append(replace(element, text=text, box=part, point=part.center, words=words))
    is_complete = all(part.text for part in parts) and sum(len(part.words) for part in parts) == len(element.words)
    return parts if gaps and is_complete else [element]
