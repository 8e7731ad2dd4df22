"""Finds the boxes whose text is rotated by 90°, as in vertical tabs and the axis titles of charts."""

import numpy as np

from grounding.geometry import Box
from grounding.image import Pixels
from grounding.ocr.ctc_recognizer import CtcRecognizer, CtcWord

_MIN_ASPECT = 1.5  # height / width
_MIN_WIDTH = 9  # pixels
_MIN_HEIGHT = 20
_MIN_WORD_CONFIDENCE = 0.6
_MIN_LETTER_COUNT = 3  # a single upright character can resemble one or two rotated ones


def find_rotated_crops(pixels: Pixels, boxes: list[Box], recognizers: list[CtcRecognizer]) -> dict[Box, Pixels]:
    """Return the upright crop of each tall box that is legible when turned in one direction."""
    tall = [box for box in boxes if box.width >= _MIN_WIDTH and box.height >= max(_MIN_HEIGHT, _MIN_ASPECT * box.width)]
    crops = {}
    for box in tall:
        crop = pixels[box.add_margin(round(box.width * 0.1), round(box.width * 0.15)).slices]
        candidates = [np.ascontiguousarray(np.rot90(crop, turns)) for turns in (-1, 1)]
        readings = zip(*(recognizer.recognize_crops(candidates) for recognizer in recognizers), strict=True)
        counts = [max(map(_count_legible_letters, alternatives)) for alternatives in readings]
        if max(counts) >= _MIN_LETTER_COUNT:
            crops[box] = candidates[counts.index(max(counts))]
    return crops


def _count_legible_letters(words: list[CtcWord]) -> float:
    """Confidence breaks a tie between the two directions."""
    legible = (word for word in words if word.confidence >= _MIN_WORD_CONFIDENCE)
    return sum(sum(map(str.isalnum, word.text)) * (1 + word.confidence / 10) for word in legible)
