"""A screenshot and the elements on it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from PIL import Image

from grounding.annotation import draw_marks
from grounding.element import Element, Match
from grounding.geometry import Box
from grounding.image import Pixels
from grounding.locator.features import ElementIndex
from grounding.locator.search import search_elements

type LocatorOverride = Callable[[Screen, str, Collection[str], list[Match]], list[Match]]
"""Receives the screen, phrase, requested kinds and builtin matches, and returns the final matches."""


@dataclass(frozen=True, eq=False)
class Screen:
    pixels: Pixels = field(repr=False)
    elements: list[Element]
    weights: Path | None = field(default=None, repr=False)
    locator_override: LocatorOverride | None = field(default=None, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height. Every box and point is in these pixels."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def locate(self, phrase: str, kinds: Collection[str] = ()) -> list[Match]:
        """Rank the elements by how well they match `phrase`. A nonempty `kinds` restricts them to those kinds."""
        matches = search_elements(self._index, phrase, kinds, self.weights)
        return self.locator_override(self, phrase, kinds, matches) if self.locator_override else matches

    @cached_property
    def _index(self) -> ElementIndex | None:
        return ElementIndex(self.elements, self.size) if self.elements else None

    def get_row_elements(self, box: Box) -> list[Element]:
        """Return the elements whose `point.y` is within the vertical range of `box`."""
        return [e for e in self.elements if box.y1 <= e.point.y < box.y2]

    def is_label(self, element: Element) -> bool:
        """Whether `element` is the label of another element."""
        return element.box in self._label_boxes

    @cached_property
    def _label_boxes(self) -> set[Box | None]:
        return {e.label_box for e in self.elements}

    def annotate(self) -> Image.Image:
        """Return the screenshot with a numbered mark on each element."""
        return draw_marks(Image.fromarray(self.pixels), self.elements)
