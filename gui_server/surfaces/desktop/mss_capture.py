"""Screen capture through mss."""

from collections.abc import Sequence

import cv2
import mss
import numpy as np

from grounding import Box, Pixels
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout, select_bounds


def capture_monitors(monitor: int | None = None, monitor_boxes: Sequence[Box] = ()) -> tuple[Pixels, MonitorLayout]:
    """Captures `monitor` (1-based), or all monitors if None. `monitor_boxes` overrides the geometry from mss."""
    # An MSS instance caches its monitor list, so only a new instance detects a resolution change.
    with mss.MSS() as capturer:
        union, *boxes = (
            Box(0, 0, m["width"], m["height"]).apply_offset(m["left"], m["top"]) for m in capturer.monitors
        )
        monitors = tuple(monitor_boxes or boxes)
        bounds = select_bounds(monitors, monitor) if monitor else union
        capture = capturer.grab(bounds)
        pixels = np.asarray(cv2.cvtColor(np.asarray(capture), cv2.COLOR_BGRA2RGB), np.uint8)
    return pixels, MonitorLayout(bounds, (capture.width, capture.height), monitors or (union,))
