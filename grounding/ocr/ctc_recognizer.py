"""The built-in CTC recognizers for rendered text, at a fraction of PP-OCR's cost."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.image import Pixels
from grounding.inference.engines import load_engine
from grounding.language.scripts import restore_script
from grounding.ocr.alphabet import EXTENDED_ALPHABET, LATIN_ALPHABET, PPOCR_CLASS
from grounding.ocr.preprocessing import GAP, HEIGHT, OUTPUT_MARGIN, STEP, build_strip, extract_foreground

if TYPE_CHECKING:
    from torch import nn

_MAX_STRIP_WIDTH = 8000  # columns; bounds memory use
_SPACE = LATIN_ALPHABET.index(" ")  # both alphabets begin with the Latin characters
_QUOTE_CLASSES = [tuple(map(LATIN_ALPHABET.index, pair)) for pair in ("’'", "‘'", '“"', '”"')]  # curly, straight
_WORD = re.compile("[^ ]+")
_JAMO = re.compile("[\u1100-\u11ff]")  # remains only where the network emitted an incomplete syllable
_SPACE_RADIUS = 7  # maximum distance in columns between a space and its output step


class CtcWord(NamedTuple):
    text: str
    """May contain the alphabet's three special classes."""
    confidence: float
    """The minimum over the word's steps."""
    left: int
    right: int
    """`left` and `right` are columns of the crop."""


class CtcRecognizer:
    def __init__(self, weights: Path | None, device: str, is_extended: bool = False) -> None:
        self._alphabet = EXTENDED_ALPHABET if is_extended else LATIN_ALPHABET
        name = "reader-extended" if is_extended else "reader"
        self._engine = load_engine(name, partial(_create_network, self._alphabet), weights, device)

    def recognize_crops(self, crops: list[Pixels]) -> list[list[CtcWord]]:
        lines = (extract_foreground(np.asarray(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))) for crop in crops)
        results = (_compose_text(words) for group in _group_lines(lines) for words in self._recognize_strip(group))
        return [
            [w._replace(left=w.left * len(crop) // HEIGHT, right=-(-w.right * len(crop) // HEIGHT)) for w in words]
            for words, crop in zip(results, crops, strict=True)
        ]

    def _recognize_strip(self, lines: list[Pixels]) -> Iterator[list[CtcWord]]:
        joined, starts = build_strip(lines)
        best, confidence = _decode_logits(self._engine(joined[None])[0], self._alphabet.index(PPOCR_CLASS))
        emitted = np.where(np.diff(best, prepend=0) != 0, best, 0)  # collapse CTC repeats; blanks are dropped below
        steps, confidences = "".join([self._alphabet[index] for index in emitted.tolist()]), confidence.tolist()
        density = np.convolve(joined.sum(0), (1, 2, 2, 2, 1), "same").tolist()
        for line, start in zip(lines, starts, strict=False):
            first, last = (start - OUTPUT_MARGIN) // STEP, (start + line.shape[1] + OUTPUT_MARGIN) // STEP
            matches = [word for word in _WORD.finditer(steps, first, last) if word[0].strip("\0")]
            boundaries = [0]
            for word in matches[:-1]:
                column = word.end() * STEP
                window = range(max(start, column - _SPACE_RADIUS), min(start + line.shape[1], column + _SPACE_RADIUS))
                boundaries.append(max(boundaries[-1], min(window, key=density.__getitem__, default=start) - start))
            yield [
                CtcWord(word[0].replace("\0", ""), min(confidences[word.start() : word.end() + 1]), *columns)
                for word, columns in zip(matches, pairwise([*boundaries, line.shape[1]]), strict=False)
            ]


def _compose_text(words: list[CtcWord]) -> list[CtcWord]:
    """Compose jamo into syllables, and give the letters that share a Latin class their script."""
    if (line := " ".join(word.text for word in words)).isascii():
        return words
    texts = restore_script(unicodedata.normalize("NFC", line)).split(" ")
    composed = (word._replace(text=_JAMO.sub("", text)) for word, text in zip(words, texts, strict=True))
    return [word for word in composed if word.text]


def _decode_logits(
    logits: NDArray[np.float32], first_special_class: int
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return each step's class and confidence, ignoring uncertainty about alignment and spaces."""
    for curly, plain in _QUOTE_CLASSES:  # queries use straight quotes
        logits[:, plain], logits[:, curly] = np.logaddexp(logits[:, plain], logits[:, curly]), -np.inf
    best, steps = logits.argmax(1), np.arange(len(logits))
    probabilities = np.exp(logits - logits[steps, best, None])
    probabilities /= probabilities.sum(1, keepdims=True)
    window = np.stack([np.roll(best, 1), best, np.roll(best, -1)])
    presence = probabilities[np.stack([np.roll(steps, 1), steps, np.roll(steps, -1)]), best].sum(0)
    # Between two outputs of one character, this step decides whether it is double.
    is_between_repeats = (window[0] == window[2]) & (window[0] > _SPACE) & (window[0] < first_special_class)
    presence = np.where(is_between_repeats, probabilities[steps, best], np.where(best > _SPACE, presence, 1))
    probabilities[:, [0, _SPACE]] = 0
    probabilities[steps, window] = 0
    return best, np.minimum(1 - probabilities.sum(1), presence)


def _group_lines(lines: Iterator[Pixels]) -> Iterator[list[Pixels]]:
    group, width = [], 0
    for line in lines:
        group.append(line)
        if (width := width + line.shape[1] + GAP) > _MAX_STRIP_WIDTH:
            yield group
            group, width = [], 0
    if group:
        yield group


def _create_network(alphabet: str) -> nn.Module:
    from grounding.ocr.network import Network

    return Network(alphabet)
