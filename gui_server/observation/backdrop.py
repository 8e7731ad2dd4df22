"""Detects from pixels which elements are under a modal backdrop, and so visible but not clickable."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import cv2

from grounding import Box, Element, Pixels

_MAX_LEVEL_RATIO = 0.85
_MAX_SHIFT = 24  # pixels; a page shifts when a dialog hides its scroll bar


class Levels(NamedTuple):
    brightest: float
    contrast: float


def measure_levels(pixels: Pixels, box: Box) -> Levels:
    patch = pixels[box.add_margin(2, 2).slices]
    darkest, brightest, *_ = cv2.minMaxLoc(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)) if patch.size else (0, 0)
    return Levels(brightest, brightest - darkest)


class BackdropDetector:
    """Compares with the last screen without a backdrop, so a backdrop in the first observation is not detected."""

    def __init__(self) -> None:
        self._baseline: tuple[Pixels, list[Element]] | None = None

    def disable_covered_elements(self, pixels: Pixels, elements: list[Element]) -> list[Element]:
        """A backdrop is measured, not estimated, so an action on a covered element is refused."""
        covered_boxes = self._find_covered_boxes(pixels, elements)
        if not covered_boxes:
            self._baseline = pixels, elements
        return [replace(e, disabled=True, is_estimated=False) if e.box in covered_boxes else e for e in elements]

    def _find_covered_boxes(self, pixels: Pixels, elements: list[Element]) -> set[Box]:
        if not elements or self._baseline is None or self._baseline[0].shape != pixels.shape:
            return set()
        baseline_pixels, baseline_elements = self._baseline
        if pixels[::16, ::16].mean() > 0.97 * baseline_pixels[::16, ::16].mean():
            return set()
        elements_by_text = defaultdict(list)
        for element in baseline_elements:
            elements_by_text[element.text].append(element)
        darkened: dict[Box, bool] = {}
        for element in elements:
            if previous := next(
                (e for e in elements_by_text[element.text] if math.dist(e.point, element.point) < _MAX_SHIFT), None
            ):
                pairs = zip(
                    measure_levels(pixels, element.box), measure_levels(baseline_pixels, previous.box), strict=True
                )
                darkened[element.box] = all(
                    level < _MAX_LEVEL_RATIO * baseline_level for level, baseline_level in pairs
                )
        covered_boxes = {box for box, is_dark in darkened.items() if is_dark}
        # A single darkened control is pressed or selected, not covered.
        return covered_boxes if len(covered_boxes) >= 3 or len(covered_boxes) == len(darkened) else set()
