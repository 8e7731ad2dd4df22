"""Recognizes text lines with the PP-OCR model that rapidocr ships."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import distribution
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from onnxruntime import InferenceSession
from PIL import Image, ImageDraw, ImageFont

from grounding.image import Pixels, compute_median_color
from grounding.inference.devices import count_cores, open_session
from grounding.ocr.result import OcrResult, WordSpan

_HEIGHT = 48
_WIDTH_SCALES = (0.85, 0.65)  # Latin, CJK; cost grows with width, and narrower rendered text is as accurate
_MAX_WIDTH = 6400
_BATCH_COLUMNS = 1200
_MAX_CHARACTER_ASPECT = 1.05  # width / height; a narrower crop is one character
_PREFIX, _SUFFIX = "24", "57"


class Crop(NamedTuple):
    pixels: Pixels
    ctc_text: str = ""
    """The CTC recognizer's output for this crop."""
    is_cjk: bool = False
    """CJK characters are wide enough for stronger horizontal compression."""
    left: int = 0
    """The first column of `pixels` in the crop of the whole line."""


class _Character(NamedTuple):
    text: str
    confidence: float
    position: float
    """The center of its output step, as a fraction of the line's width."""


def get_ppocr_path() -> Path:
    # Avoids importing rapidocr, which loads many unused modules.
    return Path(str(distribution("rapidocr").locate_file("rapidocr/models/PP-OCRv6_rec_small.onnx")))


class PpocrRecognizer:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(count_cores(), "reader")
        self._model = self._pool.submit(_load_model)  # in the background, since many screens never need it

    def recognize_crops(self, crops: list[Crop]) -> list[OcrResult]:
        single_flags = [crop.pixels.shape[1] < _MAX_CHARACTER_ASPECT * len(crop.pixels) for crop in crops]
        lines = [
            _add_digit_context(crop.pixels) if single else _resize_line(_remove_underline(crop.pixels), crop.is_cjk)
            for crop, single in zip(crops, single_flags, strict=True)
        ]
        batches = list(_batch_by_width(lines))
        results = self._pool.map(self._recognize_batch, ([lines[index] for index in batch] for batch in batches))
        decoded = dict(zip(chain.from_iterable(batches), chain.from_iterable(results), strict=True))
        characters = (_strip_digits(decoded[i]) if single else decoded[i] for i, single in enumerate(single_flags))
        return list(map(_join_characters, characters, crops, strict=True))

    def _recognize_batch(self, lines: list[Pixels]) -> list[list[_Character]]:
        """Return one result per character of each line."""
        session, alphabet = self._model.result()
        batch = np.stack(lines)[..., ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C") / 127.5 - 1
        results = []
        for probabilities in session.run(None, {"x": batch})[0]:
            best = probabilities.argmax(1)
            steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))  # CTC: no blanks, no repeats
            confidences, positions = probabilities[steps, best[steps]].tolist(), ((steps + 0.5) / len(best)).tolist()
            results.append(
                list(map(_Character, [alphabet[i] for i in best[steps]], confidences, positions, strict=True))
            )
        return results


@cache
def _load_model() -> tuple[InferenceSession, list[str]]:
    # One batch per core is faster than all cores per batch: the layers are too small to parallelize.
    session = open_session(get_ppocr_path(), thread_count=1)
    return session, ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _join_characters(characters: list[_Character], crop: Crop) -> OcrResult:
    runs = [list(run) for is_space, run in groupby(characters, lambda c: c.text.isspace()) if not is_space]
    if not runs:
        return OcrResult("", 0.0)
    texts = ["".join(character.text for character in run) for run in runs]
    gaps = [(first[-1].position + second[0].position) / 2 for first, second in pairwise(runs)]
    columns = [crop.left + round(position * crop.pixels.shape[1]) for position in (0, *gaps, 1)]
    confidence = sum(character.confidence for character in characters) / len(characters)
    return OcrResult(" ".join(texts), confidence, tuple(map(WordSpan, texts, columns[:-1], columns[1:], strict=True)))


def _add_digit_context(crop: Pixels) -> Pixels:
    """Place `crop` between digits. Without context, PP-OCR confuses + with 十, - with 一 and / with 1."""
    contrast = np.abs(crop - np.median(crop, axis=(0, 1))).sum(2)
    gray = (255 - contrast * 255 / max(1, contrast.max())).astype(np.uint8)
    width = max(1, round(crop.shape[1] * _HEIGHT / crop.shape[0] / 8)) * 8
    middle = cv2.resize(gray, (width, _HEIGHT), interpolation=cv2.INTER_CUBIC)
    return np.repeat(np.hstack([_render_digits(_PREFIX), middle, _render_digits(_SUFFIX)])[..., None], 3, axis=2)


def _strip_digits(characters: list[_Character]) -> list[_Character]:
    visible = [character for character in characters if character.text != " "]
    text = "".join(character.text for character in visible)
    return visible[len(_PREFIX) : -len(_SUFFIX)] if text.startswith(_PREFIX) and text.endswith(_SUFFIX) else []


@cache
def _render_digits(digits: str) -> Pixels:
    image = Image.new("L", (44, _HEIGHT), "white")
    ImageDraw.Draw(image).text((2, 36), digits, "black", ImageFont.load_default(35), anchor="ls")
    return np.asarray(image)


def _remove_underline(crop: Pixels) -> Pixels:
    """An underline touches Chinese characters and is recognized as a stroke: 消 becomes 逍."""
    background = compute_median_color(crop[::2, ::2].reshape(-1, 3))
    contrast = cv2.cvtColor(cv2.absdiff(crop, np.full_like(crop, background)), cv2.COLOR_RGB2GRAY)
    foreground = contrast > 0.4 * contrast.max()
    columns, first_row = np.flatnonzero(foreground.any(0)), len(crop) * 2 // 3
    if len(columns) < 1.2 * len(crop):
        return crop
    rows = first_row + np.flatnonzero(foreground[first_row:, columns[0] : columns[-1] + 1].mean(1) > 0.97)
    if not len(rows) or np.ptp(rows) > len(crop) / 8:
        return crop
    cleared = crop.copy()
    cleared[rows[0] : rows[-1] + 1] = crop[rows[-1] + 1] if rows[-1] + 1 < len(crop) else background
    return cleared


def _resize_line(crop: Pixels, is_cjk: bool) -> Pixels:
    """Round the width to one of a few sizes, so that batches need no padding and results are independent."""
    width = min(_MAX_WIDTH, max(_HEIGHT * 0.6, crop.shape[1] * _HEIGHT / crop.shape[0] * _WIDTH_SCALES[is_cjk]))
    step = 8 if width < 128 else 16 if width < 400 else 32
    interpolation = cv2.INTER_AREA if crop.shape[0] > _HEIGHT else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(crop, (round(width / step) * step, _HEIGHT), interpolation=interpolation))


def _batch_by_width(lines: list[Pixels]) -> Iterator[list[int]]:
    """Yield indices of equally wide lines, widest first to balance the load across cores."""
    groups: dict[int, list[int]] = {}
    for index, line in enumerate(lines):
        groups.setdefault(line.shape[1], []).append(index)
    for width, indices in sorted(groups.items(), reverse=True):
        size = max(1, _BATCH_COLUMNS // width)
        yield from (indices[start : start + size] for start in range(0, len(indices), size))
