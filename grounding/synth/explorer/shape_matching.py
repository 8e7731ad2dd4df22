"""Finds the frame, icon or check indicator that is drawn inside a control's box."""

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.geometry import Box
from grounding.image import Pixels

_FRAME_CONTRAST = 5
_MIN_ICON_SIDE = 9  # a dash or an arrow is padded to this, as in the synthetic screens


def find_foreground(pixels: Pixels, box: Box, min_contrast: int = 20) -> Box | None:
    """Return the bounds of the pixels that differ from the background, which is sampled at the sides of `box`."""
    box = box.intersect_box(Box(0, 0, pixels.shape[1], pixels.shape[0]))
    if not box.area:
        return None
    x, y, width, height = cv2.boundingRect(_compute_foreground_mask(pixels, box, min_contrast).view(np.uint8))
    return Box(x, y, x + width, y + height).apply_offset(box.x1, box.y1) if width else None


def find_icon(pixels: Pixels, box: Box, scale: float) -> Box | None:
    """Return the foreground of `box` if it has the size and aspect ratio of one icon."""
    icon = find_foreground(pixels, box)
    if not icon or not 5 * scale <= max(icon.width, icon.height) <= 64 * scale:
        return None
    min_side = round(_MIN_ICON_SIDE * scale)
    icon = icon.add_margin(max(0, min_side - icon.width + 1) // 2, max(0, min_side - icon.height + 1) // 2)
    return icon if icon.width < 1.9 * icon.height and icon.height < 2.2 * icon.width else None


def find_frame(pixels: Pixels, box: Box, scale: float) -> Box | None:
    """Return the rectangle drawn along the sides of `box`, or None for a flat control."""
    outer = box.add_margin(1, 1).intersect_box(Box(0, 0, pixels.shape[1], pixels.shape[0]))
    region = pixels[outer.slices].astype(np.int16)
    top, bottom = _find_edges(region, round(6 * scale))
    left, right = _find_edges(region.transpose(1, 0, 2), round(6 * scale))
    if top is None or bottom is None or (left is None and right is None):  # linked buttons share one side
        return None
    return Box(left or 1, top, right or outer.width - 1, bottom).apply_offset(outer.x1, outer.y1)


def find_indicator(pixels: Pixels, box: Box, scale: float) -> Box | None:
    """Return the square or circle of a checkbox or radio button: the first foreground columns from the left."""
    box = box.intersect_box(Box(0, 0, pixels.shape[1], pixels.shape[0]))
    if not box.area:
        return None
    mask = _compute_foreground_mask(pixels, box, 12)
    edges = np.flatnonzero(np.diff(mask.any(0), prepend=False, append=False)).tolist()
    if not edges:
        return None
    _, y, width, height = cv2.boundingRect(mask[:, edges[0] : edges[1]].astype(np.uint8))
    is_square = 9 <= width <= 24 * scale and abs(width - height) <= 3 * scale
    return Box(edges[0], y, edges[1], y + height).apply_offset(box.x1, box.y1) if is_square else None


def _compute_foreground_mask(pixels: Pixels, box: Box, min_contrast: int) -> NDArray[np.bool_]:
    region = pixels[box.slices].astype(np.int16)
    background = np.median(np.concatenate([region[:, 0], region[:, -1], region[0], region[-1]]), axis=0)
    return np.asarray(np.abs(region - background.astype(np.int16)).max(2) > min_contrast)


def _find_edges(region: NDArray[np.int16], max_inset: int) -> tuple[int | None, int | None]:
    """Return the first and last row at which the color changes across the middle of `region`, if near its ends."""
    height, width = region.shape[:2]
    changes = np.abs(np.diff(region[:, width // 5 : width - width // 5], axis=0)).max(2) >= _FRAME_CONTRAST
    rows = (np.flatnonzero(changes.mean(1) > 0.95) + 1).tolist()
    first = rows[0] if rows and rows[0] <= max_inset else None
    return first, rows[-1] if rows and rows[-1] >= height - max_inset else None
