"""Monitor geometry: maps between capture pixels and system coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass

from grounding import Box, Point
from gui_protocol.errors import ActionError


@dataclass(frozen=True)
class MonitorLayout:
    bounds: Box
    """In system coordinates: negative left of the primary monitor, and in points on macOS."""
    size: tuple[int, int]
    """The capture's size in pixels."""
    monitors: tuple[Box, ...]
    """All monitors, captured or not, in system coordinates."""

    def map_to_system(self, pixel: Point) -> Point:
        point = Point(
            self.bounds.x1 + pixel.x * self.bounds.width // self.size[0],
            self.bounds.y1 + pixel.y * self.bounds.height // self.size[1],
        )
        if not self.is_on_screen(point):  # the system would move the pointer to the nearest monitor
            raise ActionError("invalid_argument", "The point is on no monitor. No input was sent. Take a `screenshot`.")
        return point

    def map_to_pixel(self, point: Point) -> Point:
        return Point(
            (point.x - self.bounds.x1) * self.size[0] // self.bounds.width,
            (point.y - self.bounds.y1) * self.size[1] // self.bounds.height,
        )

    def map_box_to_pixels(self, box: Box) -> Box:
        """Clips `box` to `bounds` first."""
        captured = box.intersect_box(self.bounds)
        return Box(*self.map_to_pixel(Point(*captured[:2])), *self.map_to_pixel(Point(*captured[2:])))

    def is_on_screen(self, point: Point) -> bool:
        return any(monitor.contains_point(point) for monitor in self.monitors)

    def is_corner(self, point: Point) -> bool:
        """Returns True if `point` is at an outer edge on both axes."""
        is_x_edge, is_y_edge = (
            not all(self.is_on_screen(Point(point.x + dx * sign, point.y + dy * sign)) for sign in (-1, 1))
            for dx, dy in ((1, 0), (0, 1))
        )
        return is_x_edge and is_y_edge


def compute_union(boxes: Sequence[Box]) -> Box:
    x1s, y1s, x2s, y2s = zip(*boxes, strict=True)
    return Box(min(x1s), min(y1s), max(x2s), max(y2s))


def select_bounds(monitors: Sequence[Box], monitor: int | None) -> Box:
    """Returns the box of `monitor` (1-based), or the union of `monitors` if it is None."""
    if monitor and monitor > len(monitors):
        message = f"There is no monitor {monitor}; the last is {len(monitors)}. The user sets --monitor."
        raise ActionError("surface_unavailable", message)
    return monitors[monitor - 1] if monitor else compute_union(monitors)
