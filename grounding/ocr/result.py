"""The result type of the recognizers."""

from dataclasses import dataclass
from typing import NamedTuple


class WordSpan(NamedTuple):
    text: str
    left: int
    right: int
    """`left` and `right` are columns of the crop, so a cached result is valid at any position."""


@dataclass(frozen=True, slots=True)
class OcrResult:
    text: str
    confidence: float
    words: tuple[WordSpan, ...] = ()
    """One span for each item of `text.split()`."""
