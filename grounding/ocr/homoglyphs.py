"""Detects the homoglyphs that PP-OCR outputs for unsupported scripts, from the CTC recognizer's special classes."""

import re
from copy import replace

from grounding.ocr.alphabet import CJK_PATTERN, PPOCR_CLASS, UNSUPPORTED_CLASS
from grounding.ocr.result import OcrResult

_CJK = re.compile(CJK_PATTERN)
_GREEK_WORD = re.compile(r"(?=\w*[α-ω])[^\W\d]{3}")  # excludes μm; PP-OCR has only mathematical Greek letters
_LATIN = re.compile("[A-Za-z]+")
_KANA = {"X": "メ", "x": "メ", "×": "メ", "<": "く"}


def restore_kana(result: OcrResult, ctc_text: str) -> OcrResult:
    """In CJK text, replace a Latin homoglyph with its kana where `ctc_text` has `PPOCR_CLASS`."""
    if len(ctc_text) != len(result.text) or not _CJK.search(result.text):
        return result
    pairs = zip(result.text, ctc_text, strict=True)
    text = "".join(_KANA.get(ppocr, ppocr) if ctc == PPOCR_CLASS else ppocr for ppocr, ctc in pairs)
    words = (span._replace(text=word) for span, word in zip(result.words, text.split(), strict=True))
    return replace(result, text=text, words=tuple(words))


def is_unsupported_script(result: OcrResult, ctc_text: str) -> bool:
    """`ctc_text` is the CTC recognizer's output for the same crop."""
    if len(ctc_text) < 2:
        return False
    unsupported_ratio = ctc_text.count(UNSUPPORTED_CLASS) / len(ctc_text)
    if _CJK.search(result.text):
        return unsupported_ratio >= 0.5 and result.confidence < 0.9
    if unsupported_ratio > 0.3 or (unsupported_ratio > 0.1 and result.confidence < 0.95):
        return True
    is_mostly_ppocr = ctc_text.count(PPOCR_CLASS) > len(ctc_text) / 2
    is_latin = _LATIN.fullmatch(result.text) and is_mostly_ppocr and result.confidence < 0.97
    return bool(is_latin or (_GREEK_WORD.search(result.text) and result.confidence < 0.92))
