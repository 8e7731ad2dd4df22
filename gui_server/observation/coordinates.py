"""Converts between native pixels and the screenshot pixels that callers use."""

import math
from collections.abc import Sequence

from grounding import Box, Element, Point
from gui_protocol.errors import ActionError

MAX_LONG_SIDE, MAX_SHORT_SIDE = 1366, 768  # no major provider downscales an image of this size


class CoordinateMapper:
    def __init__(self, native_size: tuple[int, int]) -> None:
        self.size = fit_size(native_size, max_scale=1)
        """The width and height of the screenshot."""
        self.native_size = native_size
        self._scale_x, self._scale_y = native_size[0] / self.size[0], native_size[1] / self.size[1]

    def unmap_point(self, x: float, y: float) -> Point:
        """Returns the native pixel under the center of the screenshot pixel (`x`, `y`)."""
        width, height = self.size
        is_ratio = 0 <= x <= 1 and 0 <= y <= 1 and (x % 1 or y % 1)
        if is_ratio or not (0 <= x < width and 0 <= y < height):
            raise ActionError(
                "invalid_argument",
                f"({x:g},{y:g}) is not a pixel of the {width}×{height} screenshot. No input was sent. "
                f"Give x from 0 to {width - 1} and y from 0 to {height - 1}, not ratios; or use `target` or `id`.",
            )
        x, y = min(round(x), width - 1), min(round(y), height - 1)
        return Point(int((x + 0.5) * self.native_size[0] / width), int((y + 0.5) * self.native_size[1] / height))

    def unmap_region(self, region: Sequence[float]) -> Box:
        (width, height), (x1, y1, x2, y2) = self.size, region
        if not (0 <= x1 <= x2 - 4 <= width - 4 and 0 <= y1 <= y2 - 4 <= height - 4):
            message = f"`region` must be [x1, y1, x2, y2] within the {width}×{height} screenshot, at least 4×4."
            raise ActionError("invalid_argument", message)
        scale_x, scale_y = self._scale_x, self._scale_y
        return Box(int(x1 * scale_x), int(y1 * scale_y), math.ceil(x2 * scale_x), math.ceil(y2 * scale_y))

    def map_point(self, point: Point) -> Point:
        """Returns the screenshot pixel of a native `point`."""
        return Point(int((point.x + 0.5) / self._scale_x), int((point.y + 0.5) / self._scale_y))

    def map_element(self, element: Element) -> Element:
        return element if self.size == self.native_size else element.map_coordinates(self.map_point)


def fit_size(size: tuple[int, int], max_scale: float) -> tuple[int, int]:
    """Scales `size` to the limits of a screenshot, in either orientation, by at most `max_scale`."""
    scale = min(max_scale, MAX_LONG_SIDE / max(size), MAX_SHORT_SIDE / min(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
