"""Text lines for the CTC recognizers, their augmentation, and their packing into strips."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from grounding.geometry import Box
from grounding.image import Pixels
from grounding.ocr.preprocessing import GAP, HEIGHT, STEP, add_text_margin, extract_foreground

STRIP_WIDTH = 384
_MIN_RESAMPLED_HEIGHT = 13  # pixels; smaller text is illegible
_INTERPOLATIONS = (cv2.INTER_AREA, cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC)
_GAMMA_TABLES = [(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8) for gamma in np.linspace(0.65, 1.6, 16)]


class TextLine(NamedTuple):
    gray: Pixels
    box: Box
    """Relative to `gray`, which includes a margin."""
    text: str


def create_line(gray: Pixels, box: Box, text: str) -> TextLine | None:
    """Crop `box` from `gray`. Return None if it is clipped, too small, or wider than a strip."""
    if box.height < 7 or not 2 <= box.width * HEIGHT / box.height <= STRIP_WIDTH - GAP:
        return None
    region = box.add_margin(box.height // 2, box.height // 3).intersect_box(Box(0, 0, *gray.shape[::-1]))
    if box.compute_overlap_ratio(region) <= 0.9:
        return None
    return TextLine(gray[region.slices].copy(), box.apply_offset(-region.x1, -region.y1), text)


def fill_strip(strip: Pixels, lines: Sequence[TextLine], icons: Sequence[TextLine], rng: Random) -> str:
    """Draw as many of `lines` as fit into the black `strip`, augmented, and return their text."""
    x, texts = rng.randrange(12), []
    for line in lines:
        if x + 0.9 * line.box.width * HEIGHT / line.box.height > STRIP_WIDTH:
            continue
        image, text = _add_neighbor(line, rng.choice(lines), rng.choice(icons) if icons else None, rng)
        if x + image.shape[1] <= STRIP_WIDTH and len(text) < image.shape[1] // STEP:
            strip[:, x : x + image.shape[1]] = image
            texts.append(text)
            x += image.shape[1] + rng.randrange(20, GAP)
    return " ".join(texts)


def _add_neighbor(line: TextLine, other: TextLine, icon: TextLine | None, rng: Random) -> tuple[Pixels, str]:
    """Randomly add `icon` or an edge of `other`, as a detected box may. It may be brighter than the text."""
    parts, roll, is_after = [(_augment_line(line, rng), line.text)], rng.random(), rng.random() < 0.4
    if icon and roll < 0.14:
        image = _augment_line(icon, rng)
        if (scale := min(1.0, rng.uniform(0.5, 1.4))) < 1:
            resized = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            top = (HEIGHT - len(resized)) // 2
            image = np.pad(np.asarray(resized, np.uint8), ((top, HEIGHT - len(resized) - top), (0, 0)))
        parts.append((image[:, 2:-2] if rng.random() < 0.5 else image, icon.text))
    elif roll < 0.2:
        image, width = _augment_line(other, rng), rng.randrange(4, 7)
        parts.append((image[:, :width] if is_after else image[:, -width:], ""))
    else:
        return parts[0]
    ordered = parts if is_after else parts[::-1]
    dimmed = [np.asarray(part * min(1.0, rng.uniform(0.3, 2.6)), np.uint8) for part, _ in ordered]
    return np.hstack(dimmed), " ".join(text for _, text in ordered if text)


def _augment_line(line: TextLine, rng: Random) -> Pixels:
    """Jitter the box like the detector, and simulate other renderers, resampling and compression."""
    deviation = 0.055 if rng.random() < 0.8 else 0.11
    mean = rng.uniform(0, 0.2) if len(line.text) == 1 else 0  # the box of a single character is looser
    left, top, right, bottom = (max(-0.14, rng.gauss(mean, deviation)) * line.box.height for _ in range(4))
    box = add_text_margin(line.box)
    box = Box(round(box.x1 - 1.2 * left), round(box.y1 - top), round(box.x2 + 1.2 * right), round(box.y2 + bottom))
    image: cv2.typing.MatLike = line.gray[(box if min(box.width, box.height) > 3 else line.box).slices]
    if rng.random() < 0.04:  # the border of a field or a table row
        image = image.copy()
        image[rng.choice((0, 1, -2, -1))] = rng.randint(int(image.min()), int(image.max()))
    if rng.random() < 0.1:
        image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.4, 0.75))
    if rng.random() < 0.3:
        scale = rng.uniform(min(1, max(0.55, _MIN_RESAMPLED_HEIGHT / len(image))), 1.15)
        size = (max(1, round(image.shape[1] * scale)), round(len(image) * scale))
        image = cv2.resize(image, size, interpolation=rng.choice(_INTERPOLATIONS))
    if rng.random() < 0.2:
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(35, 92)])[1]
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    image = extract_foreground(np.asarray(image, np.uint8), rng.uniform(0.85, 1.2))
    if rng.random() < 0.35:  # antialiasing gamma differs between platforms
        image = cv2.LUT(image, rng.choice(_GAMMA_TABLES))
    return np.asarray(image, np.uint8)
