"""Compares the Latin and the extended network's readings of a line, so that fewer crops need PP-OCR."""

import re

import numpy as np

from grounding.image import Pixels
from grounding.ocr.alphabet import ICON_CLASS
from grounding.ocr.ctc_recognizer import CtcWord

_MIN_JOINT_CONFIDENCE = 0.95
_MIN_ICON_CONFIDENCE = 0.9
_MIN_EDGE_CONTRAST = 0.3  # of the crop's range of levels
_AMBIGUOUS = re.compile(r"[OlI]\d|\d[OlI]|II|^[Il|]$")  # the networks confuse these in the same way


def confirm_words(words: list[CtcWord], extended: list[CtcWord], crop: Pixels) -> list[CtcWord]:
    """Return `words`, with a higher confidence where `extended` has the same text in the same columns."""
    levels, tolerance = crop[..., 1], len(crop) / 3
    # PP-OCR is better at a character that the crop's edge cuts.
    is_cut = [np.ptp(levels[:, column]) > _MIN_EDGE_CONTRAST * np.ptp(levels) for column in (0, -1)]
    confirmed = []
    for word in words:
        matches = (w for w in extended if abs(w.left - word.left) < tolerance and abs(w.right - word.right) < tolerance)
        other, is_at_cut = next(matches, None), (is_cut[0] and word is words[0]) or (is_cut[1] and word is words[-1])
        confirmed.append(word if other is None or is_at_cut else _confirm_word(word, other, len(words) > 1))
    return confirmed


def _confirm_word(word: CtcWord, other: CtcWord, has_neighbors: bool) -> CtcWord:
    if len(word.text) == 1 and not has_neighbors:  # may be an icon, which a confident reading would supersede
        return word
    if other.text == word.text and not _AMBIGUOUS.search(word.text):
        confidence = 1 - (1 - word.confidence) * (1 - other.confidence)
        return word._replace(confidence=confidence) if confidence >= _MIN_JOINT_CONFIDENCE else word
    # Only the extended network learned icons beside labels.
    is_icon = other.text == ICON_CLASS and other.confidence >= _MIN_ICON_CONFIDENCE > word.confidence
    if is_icon and len(word.text) == 1:
        return word._replace(text=ICON_CLASS, confidence=other.confidence)
    return word
