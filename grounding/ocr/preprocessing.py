"""The CTC recognizer's input, in training and inference: light text on black, concatenated into one strip."""

import cv2
import numpy as np

from grounding.geometry import Box
from grounding.image import Pixels

HEIGHT = 24
STRIDE = 4  # columns between network positions
STEP = 2  # columns per output step
OUTPUT_MARGIN = 8  # columns beyond a line whose outputs still belong to it
GAP = 40  # columns between lines; exceeds the receptive field, so that results are independent


def add_text_margin(box: Box) -> Box:
    return box.add_margin(round(box.height * 0.15), round(box.height * 0.1))


def expand_to_line_box(icon: Box) -> Box:
    """Expand the tight box `icon` to the line height that the recognizers expect."""
    side = max(icon.width, icon.height)
    return icon.add_margin(side // 6, (round(side * 1.5) - icon.height) // 2)


def extract_foreground(gray: Pixels, stretch: float = 1.0) -> Pixels:
    width = max(1, round(gray.shape[1] * HEIGHT / gray.shape[0] * stretch))
    line = cv2.resize(gray, (width, HEIGHT), interpolation=cv2.INTER_AREA if len(gray) > HEIGHT else cv2.INTER_LINEAR)
    background = int(cv2.calcHist([gray], [0], None, [256], [0, 256]).cumsum().searchsorted(gray.size / 2))
    difference = cv2.absdiff(line, np.full_like(line, background))
    return np.asarray(cv2.convertScaleAbs(difference, alpha=255 / max(16, int(difference.max()))))


def build_strip(lines: list[Pixels]) -> tuple[Pixels, list[int]]:
    """Return the strip, and the start column of each line followed by the strip's width."""
    starts = np.cumsum([GAP] + [-(-line.shape[1] // STRIDE) * STRIDE + GAP for line in lines]).tolist()
    joined = np.zeros((HEIGHT, starts[-1]), np.uint8)
    for line, start in zip(lines, starts, strict=False):
        joined[:, start : start + line.shape[1]] = line
    return joined, starts
