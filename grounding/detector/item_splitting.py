"""Splits a text line into the items of a menu bar or tab strip, whose gaps are wider than a space."""

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.detector.decoding import Detection
from grounding.image import Pixels

# Lengths are in line heights. A line is 1.14 em high, and a proportional space with its side bearings at most 0.55 em.
_MIN_GAP = 0.56
_MIN_ITEM_WIDTH = 0.9
_MAX_ITEM_WIDTH = 9
_MIN_PUNCTUATION_TOP = 0.5
_MONOSPACE_PITCHES = np.arange(0.42, 0.59, 0.002)
_MAX_MONOSPACE_GAP = 1.5  # in cells: a space and two side bearings
_MAX_MONOSPACE_BORDER_RATIO = 0.25
_MIN_HEIGHT = 6  # pixels; a lower box holds no legible text


def split_at_gaps(line: Detection, pixels: Pixels) -> list[Detection]:
    box = line.box
    if line.kind != "text" or box.height < _MIN_HEIGHT or box.width < (2 * _MIN_ITEM_WIDTH + _MIN_GAP) * box.height:
        return [line]
    gray = cv2.cvtColor(pixels[box.slices], cv2.COLOR_RGB2GRAY)
    contrast = (cv2.reduce(gray, 0, cv2.REDUCE_MAX) - cv2.reduce(gray, 0, cv2.REDUCE_MIN))[0]
    columns = np.flatnonzero(contrast > 0.3 * contrast.max())
    gap_indices = np.flatnonzero(columns[1:] - columns[:-1] > _MIN_GAP * box.height + 1)
    if not gap_indices.size:
        return [line]
    starts, ends = columns[[0, *(gap_indices + 1)]].tolist(), (columns[[*gap_indices, -1]] + 1).tolist()
    if not all(
        _MIN_ITEM_WIDTH <= (end - start) / box.height <= _MAX_ITEM_WIDTH
        for start, end in zip(starts, ends, strict=True)
    ):
        return [line]
    foreground = np.abs(gray - np.median(gray))
    if any(_is_punctuation(foreground, end) for end in ends[:-1]):
        return [line]
    min_gap = min(start - end for start, end in zip(starts[1:], ends, strict=False))
    min_cell_count = int((columns[1:] - columns[:-1] > 1).sum()) + len(starts)  # separate glyphs, and spaces
    pitch_range = min_gap / _MAX_MONOSPACE_GAP, (ends[-1] - starts[0]) / (min_cell_count - 1)
    if _is_monospace(foreground[:, starts[0] : ends[-1]], *pitch_range):
        return [line]
    return [
        line._replace(box=box._replace(x1=box.x1 + max(0, start - 1), x2=box.x1 + min(box.width, end + 1)))
        for start, end in zip(starts, ends, strict=True)
    ]


def _is_punctuation(foreground: NDArray[np.float64], end: int) -> bool:
    """Whether the glyph that ends at column `end` is a comma or a period, after which running text has wide gaps."""
    height = len(foreground)
    glyph = foreground[:, max(0, end - height // 4) : end]
    return bool(glyph[: round(_MIN_PUNCTUATION_TOP * height)].max() < 0.5 * glyph.max())


def _is_monospace(foreground: NDArray[np.float64], min_pitch: float, max_pitch: float) -> bool:
    """Whether a grid of equal cells has almost no foreground on its borders. A monospace space is a whole cell."""
    height, width = foreground.shape
    profile = foreground.sum(0)
    pitches = _MONOSPACE_PITCHES * height
    pitches = pitches[(pitches >= min_pitch) & (pitches <= max_pitch)][:, None, None]
    if not pitches.size:
        return False
    offsets = np.linspace(0, 0.4, 5)[:, None]  # the first glyph's left side bearing, in cells
    borders = (np.arange(1, width / pitches.min()) - offsets) * pitches - 0.5
    is_inside = borders < width - 1
    border_means = (np.interp(borders, np.arange(width), profile) * is_inside).sum(2) / is_inside.sum(2)
    return bool(border_means.min() < _MAX_MONOSPACE_BORDER_RATIO * profile.mean())
