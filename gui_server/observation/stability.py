"""Waits until the screen has stopped reacting to input."""

import asyncio
import time

import cv2
import numpy as np

from grounding import Pixels
from gui_server.observation.pixel_diff import CellMask, find_changed_cells
from gui_server.surfaces.interfaces import Surface

_STABLE_SECONDS = 0.12
_ANIMATION_SECONDS = 0.8  # a region that changes for this long is a video or a spinner
_LOADING_TIMEOUT = 5.0
_MAX_UNOBSERVED_SECONDS = 1.0  # after this long, input that was not observed is assumed to have taken effect
_POLL_INTERVAL = 0.015


class StabilityMonitor:
    """Remembers the animated regions of the screen, so that they delay only the first action."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._animated_cells: CellMask = np.zeros((0, 0), bool)
        self._has_pending_input = False
        self._unobserved_since: float | None = None

    def mark_input_sent(self) -> None:
        self._has_pending_input, self._unobserved_since = True, None

    def mark_unobserved(self) -> None:
        """Records that a call returned without waiting, as with observe="none"."""
        self._unobserved_since = time.monotonic()

    async def wait_until_stable(self, is_point_target: bool = False) -> Pixels | None:
        """Waits if the last input may still be taking effect, and returns the capture if it made one.

        With observe="none" and `is_point_target=True`, waits only if the surface is loading.
        """
        if self._take_pending_input(is_point_target) and await self._get_idle_capture() is None:
            return await self._poll_captures()
        return None

    async def wait_for_captures(self, is_point_target: bool = False) -> tuple[Pixels | None, Pixels | None]:
        """Returns the results of `wait_until_stable` and `get_idle_capture`, with one query of the surface."""
        is_pending, idle_capture = self._take_pending_input(is_point_target), await self._get_idle_capture()
        return await self._poll_captures() if is_pending and idle_capture is None else None, idle_capture

    async def _get_idle_capture(self) -> Pixels | None:
        return await self._surface.idle_monitor.get_idle_capture() if self._surface.idle_monitor else None

    def _is_loading(self) -> bool:
        return self._surface.idle_monitor is not None and self._surface.idle_monitor.is_loading()

    def _take_pending_input(self, is_point_target: bool) -> bool:
        since = self._unobserved_since
        if since and not self._is_loading() and (is_point_target or time.monotonic() - since > _MAX_UNOBSERVED_SECONDS):
            return False
        is_pending, self._has_pending_input = self._has_pending_input, False
        return is_pending

    async def _poll_captures(self) -> Pixels:
        """Returns the first capture after _STABLE_SECONDS without a change, or the last one on timeout."""
        start = time.monotonic()
        previous = await self._surface.capture_pixels()
        changed_at = loaded_at = time.monotonic()
        changes: list[tuple[float, CellMask]] = []
        while True:
            await asyncio.sleep(_POLL_INTERVAL)
            now = time.monotonic()
            current = await self._surface.capture_pixels()
            if current.shape != previous.shape:
                changed_at, changes = time.monotonic(), []
            elif (cells := find_changed_cells(previous, current)).any():
                changes.append((now, cells))
                if self._animated_cells.shape != cells.shape or (cells & ~self._animated_cells).any():
                    changed_at = time.monotonic()
            previous = current
            if self._is_loading() and now - start < _LOADING_TIMEOUT:
                changed_at = loaded_at = now
            elif now - changed_at >= _STABLE_SECONDS:
                if not changes or changes[-1][0] < changed_at:
                    self._animated_cells = np.zeros((0, 0), bool)
                return current
            elif now - loaded_at > _ANIMATION_SECONDS:
                if recent := [cells for timestamp, cells in changes if now - timestamp < _ANIMATION_SECONDS / 2]:
                    self._animated_cells = cv2.dilate(np.any(recent, axis=0).view(np.uint8), np.ones((5, 5))) > 0
                return current
