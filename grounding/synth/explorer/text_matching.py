"""Finds a control's name in its pixels. AT-SPI gives the box of a control, and not that of the text inside it."""

import subprocess
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from grounding.geometry import Box

_MIN_CORRELATION = 0.72
_EXACT_CORRELATION = 0.9  # at which no other width is tried
_WIDTH_RATIOS = (1, 0.98, 1.02, 0.96, 1.04, 0.93, 1.07, 1.1, 1.14)  # hinting and bold weight change a line's width
_PADDING = 2
_FIRST_CJK_CODE_POINT = 0x2E80


class TextFont(NamedTuple):
    family: str
    pixel_size: float


def locate_text(gray: NDArray[np.uint8], search_box: Box, text: str, font: TextFont) -> Box | None:
    """Return the line box of `text`, rendered in `font`, inside `search_box`; None if it is not drawn there.

    As in the synthetic screens, a line box runs from 0.9 em above the baseline to 0.24 em below it.
    """
    if not text or "\n" in text or len(text) > 120:
        return None
    region_box = search_box.add_margin(_PADDING + 1, _PADDING + 1).intersect_box(Box(0, 0, *gray.shape[::-1]))
    template, baseline = _render_template(text, font)
    if region_box.height < template.shape[0] or region_box.width < 0.9 * template.shape[1]:
        return None
    region = _blur_image(gray[region_box.slices].astype(np.float32), font)
    best_correlation, best_box = _MIN_CORRELATION, None
    for width in dict.fromkeys(round(template.shape[1] * ratio) for ratio in _WIDTH_RATIOS):
        if width > region_box.width:
            continue
        resized = cv2.resize(template, (width, template.shape[0]))
        correlations = np.abs(cv2.matchTemplate(region, resized, cv2.TM_CCOEFF_NORMED))  # either polarity
        _, correlation, _, (x, y) = cv2.minMaxLoc(correlations)
        if correlation > best_correlation and region[y : y + len(template), x : x + width].std() > 3:
            top, bottom = (round(y + baseline + em * font.pixel_size) for em in (-0.9, 0.24))
            best_correlation, best_box = correlation, Box(x + _PADDING, top, x + width - _PADDING, bottom)
            if correlation >= _EXACT_CORRELATION:
                break
    return best_box.apply_offset(region_box.x1, region_box.y1) if best_box else None


@lru_cache(maxsize=4096)
def _render_template(text: str, font: TextFont) -> tuple[NDArray[np.float32], int]:
    """Return the blurred image of `text`, cropped to its rows of ink plus padding, and the row of its baseline."""
    size = round(font.pixel_size)
    image = Image.new("L", (size * (len(text) + 1) * 2, 3 * size))
    x = float(_PADDING)
    for is_cjk, characters in groupby(text, lambda character: ord(character) >= _FIRST_CJK_CODE_POINT):
        run, face = "".join(characters), _load_font("Noto Sans CJK SC" if is_cjk else font.family, font.pixel_size)
        ImageDraw.Draw(image).text((x, 2 * size), run, 255, face, "ls")
        x += face.getlength(run)
    _, top, _, bottom = image.getbbox() or (0, size, 0, 2 * size)
    cropped = image.crop((0, top - _PADDING, round(x) + _PADDING, bottom + _PADDING))
    return _blur_image(np.asarray(cropped, np.float32), font), 2 * size - top + _PADDING


def _blur_image(image: NDArray[np.float32], font: TextFont) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), font.pixel_size / 14, sigmaY=font.pixel_size / 22), np.float32)


@cache
def _load_font(family: str, pixel_size: float) -> ImageFont.FreeTypeFont:
    path = subprocess.check_output(["fc-match", "--format=%{file}", family.replace("-", r"\-")], text=True)
    return ImageFont.truetype(path, pixel_size)
