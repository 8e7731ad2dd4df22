"""Shrinks the oversized box of a single character on a tall key, in which OCR misreads = as - and 0 as º."""

import cv2
import numpy as np

from grounding.detector.decoding import Detection
from grounding.image import Pixels

_MIN_GLYPH_RATIO = 0.38  # glyph's longer side / line height; only dots and dashes are smaller
_TYPICAL_GLYPH_RATIO = 0.45


def fit_glyph_box(detection: Detection, pixels: Pixels) -> Detection:
    box = detection.box
    if detection.kind != "text" or box.width > 0.6 * box.height:
        return detection
    gray = cv2.cvtColor(pixels[box.slices], cv2.COLOR_RGB2GRAY)
    contrast = np.abs(gray - np.median(gray))
    foreground = (contrast > 0.4 * contrast.max()).view(np.uint8)
    _, top, width, height = cv2.boundingRect(foreground)
    glyph_size = max(width, height)
    is_solid = foreground.sum() >= 0.75 * width * height  # a dot or a dash
    if glyph_size >= _MIN_GLYPH_RATIO * box.height or is_solid or glyph_size < 5:
        return detection
    center_y, half_height = box.y1 + top + height / 2, glyph_size / _TYPICAL_GLYPH_RATIO / 2
    glyph_box = box._replace(y1=round(center_y - half_height), y2=round(center_y + half_height))
    return detection._replace(box=glyph_box.intersect_box(box))
