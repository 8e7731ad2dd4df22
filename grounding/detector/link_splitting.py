"""Splits a text line at the boundaries of blue links, so that each link is a separate element."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.detector.decoding import Detection
from grounding.image import Pixels, compute_median_color

_MIN_LINK_BLUENESS = 0.45  # a word's foreground (blue - red) / intensity
_MIN_HUE_RANGE = 24  # a line with a smaller range of (blue - red) has one color
_MAX_SEGMENT_COUNT = 6  # a line with more segments is syntax-highlighted code


def split_at_links(line: Detection, pixels: Pixels) -> list[Detection]:
    box = line.box
    if line.kind != "text" or box.width < 3 * box.height:
        return [line]
    red, _, blue = cv2.split(pixels[box.slices])
    min_hue, max_hue, _, _ = cv2.minMaxLoc(cv2.subtract(blue, red, dtype=cv2.CV_16S))
    if max_hue - min_hue < _MIN_HUE_RANGE:
        return [line]
    difference, intensity, blue_excess = _measure_foreground(pixels[box.slices])
    # The color fringes of subpixel rendering cancel out over a window of one or two characters.
    window = np.ones(box.height | 1)
    min_blue_excess = _MIN_LINK_BLUENESS * np.convolve(intensity, window, "same") + box.height**2
    is_link = np.convolve(blue_excess, window, "same") > min_blue_excess
    radius = box.height // 2
    splits = [0]
    for boundary in np.flatnonzero(np.diff(is_link)):
        if boundary - splits[-1] > 1.3 * box.height and box.width - boundary > 1.3 * box.height:
            gaps = np.convolve(intensity[boundary - radius : boundary + radius + 1], np.ones(3), "valid")
            splits.append(int(boundary - radius + 1 + gaps.argmin()))
    if len(splits) > _MAX_SEGMENT_COUNT:
        return [line]
    contrast = np.abs(difference).max(2) / np.abs(difference).max()
    links = [(start, end) for start, end in pairwise([*splits, box.width]) if is_link[(start + end) // 2]]
    splits += [start + gap for start, end in links for gap in _find_underline_gaps(contrast[:, start:end])]
    edges = pairwise([*sorted(splits), box.width])
    return [line._replace(box=box._replace(x1=box.x1 + start, x2=box.x1 + end)) for start, end in edges]


def compute_blueness(crop: Pixels) -> float:
    """Return the foreground's (blue - red) divided by its intensity."""
    _, intensity, blue_excess = _measure_foreground(crop)
    return float(blue_excess.sum()) / max(1, float(intensity.sum()))


def _measure_foreground(crop: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Return each pixel's difference from the background, and each column's intensity and (blue - red)."""
    difference = crop.astype(np.float32) - compute_median_color(crop[:, ::4].reshape(-1, 3))
    return difference, np.abs(difference).sum(0).sum(1) / 3, (difference[..., 2] - difference[..., 0]).sum(0)


def _find_underline_gaps(contrast: NDArray[np.float32]) -> list[int]:
    """Return the x offsets between adjacent underlined links. Within a link, spaces are underlined too."""
    foreground = contrast > 0.35
    height, columns = len(foreground), np.flatnonzero(foreground[len(foreground) // 4 :].any(0))
    row_sums = foreground[height * 2 // 3 :].sum(1)
    if not len(columns) or row_sums.max() < 0.8 * len(columns):
        return []
    descenders = foreground[height * 2 // 3 + int(row_sums.argmax()) + 1 :].sum(0)

    def is_space(start: int, end: int) -> bool:
        """The underline also skips descenders, but low-contrast foreground fills most of such a gap."""
        near_descender = descenders[max(0, start - 2) : end + 3].any()
        is_blank = not near_descender or int((contrast[:, start:end].max(0) < 0.12).sum()) > height / 10
        return end - start > max(2, height / 6) and is_blank

    spans = pairwise(columns.tolist())
    gaps = [(start + end + 1) // 2 for start, end in spans if end - start > 2 and is_space(start, end)]
    return [gap for gap in gaps if columns[0] + height < gap < columns[-1] - height]
