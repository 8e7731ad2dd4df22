"""Finds the items that overlap a box without a linear scan."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Protocol

from grounding.geometry import Box

_BAND_HEIGHT = 32
_UNBOUNDED_MARGIN = 1 << 20


class HasBox(Protocol):
    @property
    def box(self) -> Box: ...


class SpatialIndex[T: HasBox]:
    """Items bucketed by the horizontal bands that their boxes overlap."""

    def __init__(self, items: Iterable[T]) -> None:
        self._items = list(items)
        self._bands: dict[int, list[tuple[int, int, int, int, int]]] = defaultdict(list)
        for index, item in enumerate(self._items):
            for band in _get_band_range(item.box):
                self._bands[band].append((*item.box, index))

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def find_in_row(self, box: Box) -> list[T]:
        """Return the items that overlap the vertical range of `box`, at any x."""
        return self.find_overlapping(box.add_margin(_UNBOUNDED_MARGIN, 0))

    def find_overlapping(self, box: Box) -> list[T]:
        """Return the items that overlap `box`, in insertion order."""
        left, top, right, bottom = box
        indices = {
            index
            for band in _get_band_range(box)
            for x1, y1, x2, y2, index in self._bands.get(band, ())
            if x1 < right and left < x2 and y1 < bottom and top < y2
        }
        return [self._items[index] for index in sorted(indices)]


def _get_band_range(box: Box) -> range:
    return range(box.y1 // _BAND_HEIGHT, box.y2 // _BAND_HEIGHT + 1)
