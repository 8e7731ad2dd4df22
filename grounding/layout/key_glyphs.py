"""Derives the line box of a key's single character from the key, since the detector centres its box on the glyph."""

from statistics import quantiles

from grounding.detector.decoding import Detection
from grounding.geometry import Box
from grounding.spatial_index import SpatialIndex

_MIN_KEY_COUNT = 6
_HEIGHT_TOLERANCE = 0.15


def compute_line_boxes(texts: list[Detection], detections: list[Detection]) -> list[Box]:
    """Return the box to recognize for each of `texts`. Only its position in the line tells . from · and _ from -."""
    buttons = SpatialIndex(d for d in detections if d.kind == "button")
    keys = {
        text: button.box
        for text in texts
        if text.box.width < text.box.height
        for button in buttons.find_overlapping(text.box)
        if _is_centered(text.box, button.box)
    }
    return [_compute_line_box(text.box, keys[text], keys) if text in keys else text.box for text in texts]


def _is_centered(glyph: Box, key: Box) -> bool:
    dx, dy = abs(glyph.center.x - key.center.x), abs(glyph.center.y - key.center.y)
    return dx < 0.3 * glyph.height and dy < 0.45 * glyph.height and key.height > 1.2 * glyph.height


def _compute_line_box(glyph: Box, key: Box, keys: dict[Detection, Box]) -> Box:
    heights = [d.box.height for d, other in keys.items() if abs(other.height / key.height - 1) < _HEIGHT_TOLERANCE]
    if len(heights) < _MIN_KEY_COUNT:
        return glyph
    height = round(quantiles(heights)[0])  # the boxes of punctuation are too tall
    if not 0.7 * glyph.height <= height <= 1.6 * glyph.height:  # another font size
        return glyph
    top = (key.y1 + key.y2 - height) // 2
    return glyph._replace(y1=top, y2=top + height)
