"""Answers questions about boxes in system coordinates from two captures."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding import Box, Pixels
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout

_MAX_BLANK_RANGE = 6  # gray levels
_MIN_EDGE_CONTRAST = 48
_CORNER_SIZE = 4  # pixels; a rounded border is not content


class CaptureProbe:
    """Implements `PixelProbe`. Without `previous`, every box has changed."""

    def __init__(self, layout: MonitorLayout, current: Pixels, previous: Pixels | None = None) -> None:
        self._layout = layout
        self._current = current
        self._previous = previous if previous is not None and previous.shape == current.shape else None

    def has_changed(self, box: Box) -> bool:
        if self._previous is None:
            return True
        return bool(self._difference[self._layout.map_box_to_pixels(box).slices].any())

    def is_blank(self, box: Box) -> bool:
        patch = self._gray[self._layout.map_box_to_pixels(box).slices]
        return not patch.size or int(np.ptp(patch)) <= _MAX_BLANK_RANGE

    def cuts_content(self, box: Box) -> bool:
        """Returns True if glyphs or icons continue across the top or bottom edge of `box`."""
        x1, y1, x2, y2 = self._layout.map_box_to_pixels(box)
        for y in (y1, y2):
            rows = self._gray[max(0, y - 1) : y + 1, x1 + _CORNER_SIZE : max(0, x2 - _CORNER_SIZE)].astype(np.int16)
            if len(rows) == 2 and (np.abs(np.diff(rows)) > _MIN_EDGE_CONTRAST).sum(axis=1).min() >= 2:
                return True
        return False

    @cached_property
    def _gray(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self._current, cv2.COLOR_RGB2GRAY), np.uint8)

    @cached_property
    def _difference(self) -> NDArray[np.uint8]:
        assert self._previous is not None
        return np.asarray(cv2.cvtColor(cv2.absdiff(self._previous, self._current), cv2.COLOR_RGB2GRAY), np.uint8)
