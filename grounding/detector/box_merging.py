"""Merges the fragments of a text line or widget that the network detected separately."""

import cv2
import numpy as np

from grounding.detector.decoding import Detection
from grounding.element import INPUT_KINDS
from grounding.geometry import Box
from grounding.image import Pixels
from grounding.spatial_index import SpatialIndex

MIN_MENU_BAR_ITEMS = 4  # a date field can have three parts
_LARGE_TEXT_HEIGHT = 18  # pixels; below this height, boxes separated by a space can still overlap
_COLOR_TOLERANCE = 6  # maximum channel difference within a uniform color
_MERGED_KINDS = (*INPUT_KINDS, "button")


def merge_text_fragments(detections: list[Detection]) -> list[Detection]:
    """A gap in a line's mask gives overlapping boxes, whose shared words OCR would recognize twice."""
    fragments = sorted((d for d in detections if d.kind == "text"), key=lambda d: d.box)
    index, lines, consumed = SpatialIndex(fragments), [], set()
    for line in fragments:
        if line in consumed:
            continue
        consumed.add(line)
        while fragment := next((d for d in _find_continuations(line.box, index) if d not in consumed), None):
            consumed.add(fragment)
            line = line._replace(box=line.box._replace(x2=max(line.box.x2, fragment.box.x2)))
        lines.append(line)
    return lines + [d for d in detections if d.kind != "text"]


def _find_continuations(line: Box, index: SpatialIndex[Detection]) -> list[Detection]:
    """Return the detections in the same row as `line` that overlap its right edge."""
    _, top, right, bottom = line
    tolerance = (bottom - top) // 4
    end_x = right + 1 if bottom - top >= _LARGE_TEXT_HEIGHT else right - 2 * tolerance
    candidates = index.find_overlapping(Box(end_x, top, end_x + 1, bottom))
    return [d for d in candidates if abs(d.box.y1 - top) <= tolerance >= abs(d.box.y2 - bottom)]


def merge_widget_fragments(detections: list[Detection], pixels: Pixels) -> list[Detection]:
    """Only the ends of a wide, empty field are detected, because its middle is identical to two table borders."""
    fragments = sorted((d for d in detections if d.kind in _MERGED_KINDS), key=lambda d: d.box.x1)
    index, widgets, consumed = SpatialIndex(fragments), [], set()
    for fragment in fragments:
        if fragment in consumed:
            continue
        widget = fragment
        for other in index.find_in_row(fragment.box):
            if other.box.x1 > fragment.box.x1 and other not in consumed and _is_joined(widget.box, other.box, pixels):
                consumed.add(other)
                kind = "select" if other.kind == "select" else widget.kind  # the arrow is in the right fragment
                widget = widget._replace(kind=kind, box=widget.box._replace(x2=max(widget.box.x2, other.box.x2)))
        widgets.append(widget)
    return widgets + [d for d in detections if d.kind not in _MERGED_KINDS]


def remove_bar_remainders(detections: list[Detection], pixels: Pixels) -> list[Detection]:
    """The empty end of a menu bar looks like the end of a field, but no edge separates it from the menu items."""
    texts = SpatialIndex(d for d in detections if d.kind == "text")

    def is_remainder(box: Box) -> bool:
        items = [d.box for d in texts.find_in_row(box) if box.y1 <= d.box.y1 and d.box.y2 <= box.y2]
        right_edges = [item.x2 for item in items if item.x2 < box.center.x and item.x1 < box.x1]
        if len(right_edges) < MIN_MENU_BAR_ITEMS:
            return False
        return _has_uniform_rows(pixels[box._replace(x1=max(right_edges) + 2, x2=box.center.x).slices])

    return [d for d in detections if d.kind != "field" or not is_remainder(d.box)]


def _is_joined(left: Box, right: Box, pixels: Pixels) -> bool:
    """Whether the top and bottom borders are continuous from the center of `left` to the center of `right`."""
    margin = max(3, min(left.height // 6, 8))
    if abs(left.y1 - right.y1) > margin or abs(left.y2 - right.y2) > margin or right.center.x <= left.center.x:
        return False
    borders = [pixels[Box(left.center.x, y - margin, right.center.x, y + margin).slices] for y in (left.y1, left.y2)]
    return all(map(_has_uniform_rows, borders)) and any(np.ptp(border[:, 0], axis=0).any() for border in borders)


def _has_uniform_rows(strip: Pixels) -> bool:
    if not strip.size:
        return False
    row_max, row_min = (cv2.reduce(strip, 1, operation) for operation in (cv2.REDUCE_MAX, cv2.REDUCE_MIN))
    return cv2.norm(row_max, row_min, cv2.NORM_INF) <= _COLOR_TOLERANCE
