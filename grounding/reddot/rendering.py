"""Renders one red dot with a subpixel center.

Pixel (0, 0) covers 0 to 1 in x and y, so its center is (0.5, 0.5).
"""

import string
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from grounding.image import Pixels, load_image

Tier = Literal["plain", "noise", "screens", "distractors"]
RED = (255, 0, 0)
_SUPERSAMPLING = 16  # samples per pixel side


def render_dot_image(
    size: tuple[int, int],
    center: tuple[float, float],
    radius: float,
    tier: Tier,
    rng: np.random.Generator,
    screens: Sequence[Path] = (),
) -> Pixels:
    """For `tier="noise"`, the caller adds JPEG compression."""
    pixels = np.full((size[1], size[0], 3), 255, np.uint8)
    if tier == "screens":
        pixels[:] = cv2.resize(load_image(screens[int(rng.integers(len(screens)))]), size, interpolation=cv2.INTER_AREA)
    if tier == "distractors":
        _draw_distractors(pixels, center, radius, rng)
    _draw_disc(pixels, center, radius, RED)
    if tier == "noise":
        noise = rng.standard_normal(pixels.shape, np.float32) * np.float32(rng.uniform(5, 30))
        pixels[:] = np.clip(pixels + noise, 0, 255)
    return pixels


def _draw_disc(pixels: Pixels, center: tuple[float, float], radius: float, color: Sequence[float]) -> None:
    """Blend `color` into each pixel in proportion to the disc's coverage."""
    left, top = (max(0, int(offset - radius)) for offset in center)
    patch = pixels[top : int(center[1] + radius) + 1, left : int(center[0] + radius) + 1]
    height, width = patch.shape[:2]
    xs, ys = (
        (np.arange(n * _SUPERSAMPLING) + 0.5) / _SUPERSAMPLING + offset
        for n, offset in ((width, left - center[0]), (height, top - center[1]))
    )
    is_inside = xs**2 + ys[:, None] ** 2 <= radius**2
    coverage = is_inside.reshape(height, _SUPERSAMPLING, width, _SUPERSAMPLING).mean((1, 3))[..., None]
    patch[:] = np.rint(patch * (1 - coverage) + np.multiply(color, coverage))


def _draw_distractors(pixels: Pixels, center: tuple[float, float], radius: float, rng: np.random.Generator) -> None:
    """Draw red squares, red words and orange dots of about the dot's size that do not overlap it."""
    height, width = pixels.shape[:2]
    for kind in np.repeat(("square", "word", "dot"), rng.integers(2, 6, 3)):
        half_side, (x, y) = radius * rng.uniform(0.7, 1.4), rng.uniform(0, (width, height))
        word = "".join(rng.choice(list(string.ascii_letters + string.digits), rng.integers(2, 7)))
        scale, thickness = max(0.4, half_side / 10), max(1, round(half_side / 6))
        half_width = half_height = half_side
        if kind == "word":
            half_width, half_height = np.divide(cv2.getTextSize(word, 0, scale, thickness)[0], 2)
        if abs(x - center[0]) < half_width + radius + 4 and abs(y - center[1]) < 2 * half_height + radius + 4:
            continue
        left, bottom = round(x - half_width), round(y + half_height)
        if kind == "square":
            cv2.rectangle(pixels, (left, round(y - half_side)), (round(x + half_side), bottom), RED, -1)
        elif kind == "word":
            cv2.putText(pixels, word, (left, bottom), 0, scale, RED, thickness, cv2.LINE_AA)
        else:
            _draw_disc(pixels, (x, y), half_side, (255, rng.uniform(100, 170), 0))
