"""Converts the word spans of OCR results to boxes, and attaches them to the elements that show that text."""

from collections.abc import Iterable
from copy import replace
from typing import NamedTuple

from grounding.detector.decoding import Detection
from grounding.element import Element, Word
from grounding.geometry import Box
from grounding.ocr.preprocessing import add_text_margin
from grounding.ocr.result import OcrResult
from grounding.spatial_index import SpatialIndex


class _Line(NamedTuple):
    box: Box
    result: OcrResult


def attach_words(elements: Iterable[Element], ocr_results: dict[Detection, OcrResult]) -> list[Element]:
    """`ocr_results` are those of `OcrCascade.recognize_lines`."""
    index = SpatialIndex(_Line(detection.box, result) for detection, result in ocr_results.items() if result.words)
    return [replace(e, words=_collect_words(e, index)) if e.text and e.kind != "icon" else e for e in elements]


def _collect_words(element: Element, index: SpatialIndex[_Line]) -> tuple[Word, ...]:
    """Return the words of the lines that make up `element.text`, or none if the lines do not."""
    lines = [line for line in index.find_overlapping(element.box) if line.box.compute_overlap_ratio(element.box) > 0.6]
    words, remainder = list[Word](), element.text
    while line := next((line for line in lines if f"{remainder} ".startswith(f"{line.result.text} ")), None):
        lines.remove(line)
        remainder, box = remainder[len(line.result.text) + 1 :], line.box
        x = max(0, add_text_margin(box).x1)
        spans = line.result.words
        words += (Word(s.text, Box(x + s.left, box.y1, x + s.right, box.y2).intersect_box(box)) for s in spans)
    return () if remainder else tuple(words)
