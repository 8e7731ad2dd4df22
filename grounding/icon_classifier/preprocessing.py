"""Converts icons to network input, for training and inference."""

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.geometry import Box
from grounding.image import Pixels, compute_median_color

CROP_SIZE = 32
CHANNEL_COUNT = 4
PADDING_FACTOR = 1.2
MIN_CONTRAST = 20  # an RGB distance; a crop with less is not amplified to the full range


def add_icon_margin(box: Box) -> Box:
    return box.add_margin(max(1, box.height // 8), max(1, box.width // 8))


def crop_icon(pixels: Pixels, box: Box) -> Pixels:
    """Return a square crop centered on `box`. Padding with the background color excludes adjacent elements."""
    crop = pixels[add_icon_margin(box).slices]
    border = np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]])
    scale = CROP_SIZE / (PADDING_FACTOR * max(box.width, box.height))
    width, height = (min(CROP_SIZE, max(1, round(side * scale))) for side in crop.shape[1::-1])
    square = np.tile(compute_median_color(border), (CROP_SIZE, CROP_SIZE, 1))
    destination = Box(0, 0, width, height).apply_offset((CROP_SIZE - width) // 2, (CROP_SIZE - height) // 2)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    square[destination.slices] = cv2.resize(crop, (width, height), interpolation=interpolation)
    return square


def compute_input_channels(crops: Pixels) -> NDArray[np.float32]:
    """Return foreground intensity, which is invariant to color inversion, two chrominance channels, and lightness."""
    border = np.concatenate([crops[:, 0], crops[:, -1], crops[:, :, 0], crops[:, :, -1]], axis=1)
    colors = crops.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    difference = colors - compute_median_color(border)[..., None, None]
    foreground = np.sqrt(np.square(difference).sum(1))
    gain = 2 / np.maximum(foreground.max((1, 2), keepdims=True), MIN_CONTRAST)
    foreground *= gain
    red, green, blue = colors.swapaxes(0, 1) / 255
    lightness = difference.sum(1) * (gain / 2)
    return np.stack([foreground, foreground * (red - green), foreground * (blue - green), lightness], axis=1)
