"""Points and boxes in image pixel coordinates."""

from collections.abc import Callable
from typing import NamedTuple


class Point(NamedTuple):
    x: int
    y: int


class Box(NamedTuple):
    """`x1` and `y1` are inclusive; `x2` and `y2` are exclusive."""

    x1: int
    y1: int
    x2: int
    y2: int

    @property
    def width(self) -> int:
        return self.x2 - self.x1 if self.x2 > self.x1 else 0  # hot path: faster than `max`

    @property
    def height(self) -> int:
        return self.y2 - self.y1 if self.y2 > self.y1 else 0

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def center(self) -> Point:
        return Point((self.x1 + self.x2) // 2, (self.y1 + self.y2) // 2)

    @property
    def slices(self) -> tuple[slice, slice]:
        """Row and column slices for cropping: `pixels[box.slices]`."""
        x1, y1, x2, y2 = self
        return slice(y1 * (y1 > 0), y2 * (y2 > 0)), slice(x1 * (x1 > 0), x2 * (x2 > 0))

    def contains_point(self, point: Point) -> bool:
        return self.x1 <= point.x < self.x2 and self.y1 <= point.y < self.y2

    def add_margin(self, dx: int, dy: int) -> Box:
        return Box(self.x1 - dx, self.y1 - dy, self.x2 + dx, self.y2 + dy)

    def apply_offset(self, dx: int, dy: int) -> Box:
        return Box(self.x1 + dx, self.y1 + dy, self.x2 + dx, self.y2 + dy)

    def map_corners(self, transform: Callable[[Point], Point]) -> Box:
        return Box(*transform(Point(self.x1, self.y1)), *transform(Point(self.x2, self.y2)))

    def intersect_box(self, other: Box) -> Box:
        (a, b, c, d), (e, f, g, h) = self, other
        return Box(a if a > e else e, b if b > f else f, c if c < g else g, d if d < h else h)

    def compute_overlap_ratio(self, other: Box) -> float:
        """Return the fraction of this box's area that is inside `other`."""
        return self.intersect_box(other).area / max(1, self.area)

    def compute_iou(self, other: Box) -> float:
        overlap_area = self.intersect_box(other).area
        return overlap_area / max(1, self.area + other.area - overlap_area)
