"""Routes each word to the cheapest recognizer that is reliable for it."""

import re
from copy import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from grounding.geometry import Box
from grounding.image import Pixels
from grounding.inference.crop_cache import CropCache
from grounding.ocr.alphabet import CJK_PATTERN, ICON_CLASS, PPOCR_CLASS, UNSUPPORTED_CLASS
from grounding.ocr.consensus import confirm_words
from grounding.ocr.ctc_recognizer import CtcRecognizer, CtcWord
from grounding.ocr.homoglyphs import is_unsupported_script, restore_kana
from grounding.ocr.ppocr import Crop, PpocrRecognizer
from grounding.ocr.preprocessing import add_text_margin
from grounding.ocr.result import OcrResult, WordSpan
from grounding.ocr.rotation import find_rotated_crops

_MIN_WORD_CONFIDENCE = 0.9
_MIN_EXTENDED_CONFIDENCE = 0.85  # mean over a word's characters
_MIN_SCRIPT_CONFIDENCE = 0.6
_MIN_MARKED_RATIO = 0.25  # of a line's characters
_MIN_ICON_CONFIDENCE = 0.85
_MIN_ICON_HEIGHT = 15  # pixels; smaller digits are misclassified as icons
_MIN_CHAR_CONFIDENCE = 0.7
_MAX_UNCOMPRESSED_LENGTH = 3  # characters; compressing so few saves no time, and may drop one
_WHOLE_LINE = slice(0, None)
_EMPTY_RESULT = OcrResult("", 0.0)
_NEEDS_PPOCR = re.compile(f"[{PPOCR_CLASS}{UNSUPPORTED_CLASS}{ICON_CLASS}]|^l$")  # an isolated l is a 1 or an I
_EXTENDED_SCRIPT = re.compile("[\u0370-\u04ff가-힣]")
_MIXED_WORD = re.compile("(?=.*[A-Za-z]).*[\u0370-\u04ff]")
_CJK = re.compile(CJK_PATTERN)
_SYMBOL = re.compile(rf"[^\w{PPOCR_CLASS}{UNSUPPORTED_CLASS}{ICON_CLASS}]?|[xX]")
_DOTS = re.compile(r"[.•·:_—–-]")
_MAX_DOT_COUNT = 40  # a masked password; more is a dotted line

type Segment = OcrResult | Crop


class OcrCascade:
    def __init__(self, weights: Path | None = None, device: str = "cpu") -> None:
        self._ppocr_recognizer = PpocrRecognizer()
        self._ctc_recognizer = CtcRecognizer(weights, device)
        self._extended_recognizer = CtcRecognizer(weights, device, is_extended=True)
        self.recognize_lines = CropCache(add_text_margin, self._recognize_boxes)
        self.recognize_symbols = CropCache(add_text_margin, partial(self._recognize_boxes, symbols_only=True))
        """For icon boxes, of which only a few are symbols such as + and =."""

    def _recognize_boxes(self, pixels: Pixels, boxes: list[Box], symbols_only: bool = False) -> list[OcrResult]:
        recognizers = [self._ctc_recognizer, self._extended_recognizer]
        rotated = {} if symbols_only else find_rotated_crops(pixels, boxes, recognizers)
        crops = [rotated[box] if box in rotated else pixels[add_text_margin(box).slices] for box in boxes]
        readings = {
            index: words
            for index, words in enumerate(self._ctc_recognizer.recognize_crops(crops))
            if not symbols_only or _SYMBOL.fullmatch("".join(word.text for word in words))
        }
        spans = {i: _find_uncertain_span(words) for i, words in readings.items() if _needs_second_reading(words)}
        extended = self._reread_spans(crops, spans)
        lines = [
            _route_line(readings[index], extended.get(index), crop) if index in readings else []
            for index, crop in enumerate(crops)
        ]
        pending = [segment for line in lines for segment in line if isinstance(segment, Crop)]
        results = iter(self._ppocr_recognizer.recognize_crops(pending))
        validated = ([_validate_result(next(results), s) if isinstance(s, Crop) else s for s in line] for line in lines)
        merged = list(map(_join_results, validated))
        scores = {
            i: score for i, words in readings.items() if (score := _score_marked_line(words, merged[i])) is not None
        }
        extended |= self._reread_spans(crops, {index: _WHOLE_LINE for index in scores if index not in extended})
        for index, score in scores.items():
            result = _build_extended_result(extended[index])
            if result.confidence > max(score, _MIN_SCRIPT_CONFIDENCE) or _is_extended_script(extended[index]):
                merged[index] = result
        return [
            replace(result, words=()) if box in rotated else result for result, box in zip(merged, boxes, strict=True)
        ]

    def _reread_spans(self, crops: list[Pixels], spans: dict[int, slice]) -> dict[int, list[CtcWord]]:
        """Run the extended network on the columns `spans[index]` of each `crops[index]`."""
        readings = self._extended_recognizer.recognize_crops([crops[index][:, span] for index, span in spans.items()])
        return {
            index: [word._replace(left=span.start + word.left, right=span.start + word.right) for word in words]
            for (index, span), words in zip(spans.items(), readings, strict=True)
        }


def _is_confident(word: CtcWord) -> bool:
    return word.confidence >= _MIN_WORD_CONFIDENCE and not _NEEDS_PPOCR.search(word.text)


def _needs_second_reading(words: list[CtcWord]) -> bool:
    """The extended network costs a thirtieth of PP-OCR, so it runs first, except on what is probably Chinese."""
    text = "".join(word.text for word in words)
    is_cjk = text.count(PPOCR_CLASS) > len(text) / 2 and UNSUPPORTED_CLASS not in text
    return not is_cjk and not all(map(_is_confident, words))


def _find_uncertain_span(words: list[CtcWord]) -> slice:
    """A line that may be in another script is read whole, since the choice of script depends on all its letters."""
    uncertain = [word for word in words if not _is_confident(word)]
    left, right = uncertain[0].left, uncertain[-1].right
    is_marked = any(PPOCR_CLASS in word.text or UNSUPPORTED_CLASS in word.text for word in uncertain)
    return _WHOLE_LINE if is_marked or right - left < 2 else slice(left, right)


def _route_line(words: list[CtcWord], extended: list[CtcWord] | None, crop: Pixels) -> list[Segment]:
    """`words` and `extended` are the Latin and the extended network's readings of `crop`."""
    if extended is None:
        return _split_line(words, crop)
    text = "".join(word.text for word in words)
    if text.count(UNSUPPORTED_CLASS) + text.count(PPOCR_CLASS) >= 2 and _is_extended_script(extended):
        return [_build_extended_result(extended)]
    return _split_line(confirm_words(words, extended, crop), crop)


def _is_extended_script(extended: list[CtcWord]) -> bool:
    """Distorted Latin text gives words that mix Latin with Cyrillic or Greek, so those do not count."""
    certain = (word.text for word in extended if _estimate_mean_confidence(word) >= _MIN_EXTENDED_CONFIDENCE)
    text = "".join(word for word in certain if not _NEEDS_PPOCR.search(word) and not _MIXED_WORD.match(word))
    return len(_EXTENDED_SCRIPT.findall(text)) >= 2 and not any(PPOCR_CLASS in word.text for word in extended)


def _score_marked_line(words: list[CtcWord], result: OcrResult) -> float | None:
    """Return the confidence that the extended recognizer must exceed, or None if the line is not a candidate.

    That recognizer reads distorted Latin text as Cyrillic or Greek, so it gets only lines with special classes.
    """
    text = "".join(word.text for word in words)
    if len(text) < 2 or text.count(UNSUPPORTED_CLASS) + text.count(PPOCR_CLASS) < _MIN_MARKED_RATIO * len(text):
        return None
    if UNSUPPORTED_CLASS not in text and _CJK.search(result.text) and result.confidence > _MIN_WORD_CONFIDENCE:
        return None
    coverage = len(result.text.replace(" ", "")) / len(text)
    return result.confidence * (1 if coverage > 0.75 else coverage)


def _build_extended_result(words: list[CtcWord]) -> OcrResult:
    """Return an empty result unless the line has Cyrillic, Greek or Hangul, which PP-OCR cannot read."""
    text = "".join(word.text for word in words)
    legible = [word for word in words if not _NEEDS_PPOCR.search(word.text)]
    letters = _EXTENDED_SCRIPT.findall("".join(word.text for word in legible))
    is_single_letter = len(letters) == 1 and letters[0] < "가"
    if not letters or is_single_letter or text.count(PPOCR_CLASS) > len(text) / 4:
        return _EMPTY_RESULT
    return _join_results([_accept_word(word, _estimate_mean_confidence(word)) for word in legible])


def _split_line(words: list[CtcWord], crop: Pixels) -> list[Segment]:
    """Return the line's segments from left to right: final results, and crops for PP-OCR."""
    text = "".join(word.text for word in words)
    if text.count(UNSUPPORTED_CLASS) > max(2, len(text) * 0.7) and PPOCR_CLASS not in text:
        return [] if max(word.confidence for word in words) > _MIN_SCRIPT_CONFIDENCE else [Crop(crop, text)]
    if (dot_count := len(_DOTS.findall(text))) > max(5, len(text) * 0.8) and crop.shape[1] > 3 * len(crop):
        return (
            [OcrResult(text, 1.0, (WordSpan(text, 0, crop.shape[1]),))]
            if dot_count == len(text) <= _MAX_DOT_COUNT
            else []
        )
    if text == ICON_CLASS and words[0].confidence > _MIN_ICON_CONFIDENCE and len(crop) >= _MIN_ICON_HEIGHT:
        return []
    text_words = [word for word in words if word.text != ICON_CLASS or word.confidence < _MIN_SCRIPT_CONFIDENCE]
    if (cjk_count := text.count(PPOCR_CLASS)) > max(1, len(text) / 4):
        return [Crop(crop, text, is_cjk=cjk_count > max(_MAX_UNCOMPRESSED_LENGTH, 0.7 * len(text)))]
    # PP-OCR reads an icon as a character, so the crop omits a certain one at either end.
    cropped_words = [word for word in words if word.text != ICON_CLASS or word.confidence < _MIN_WORD_CONFIDENCE]
    whole_line = _crop_words(cropped_words, crop) if cropped_words and not cjk_count else Crop(crop, text)
    segments: list[Segment] = []
    for is_confident, run in groupby(text_words, _is_confident):
        group = list(run)
        segments += [_accept_word(w, w.confidence) for w in group] if is_confident else [_crop_words(group, crop)]
    # PP-OCR is less accurate on part of a short line than on the whole line, and barely faster.
    ppocr_width = sum(segment.pixels.shape[1] + 2 * len(crop) for segment in segments if isinstance(segment, Crop))
    return segments if segments and ppocr_width < crop.shape[1] else [whole_line]


def _estimate_mean_confidence(word: CtcWord) -> float:
    """A CTC word has the confidence of its worst character, whereas thresholds assume PP-OCR's mean."""
    return float(word.confidence ** (2 / (1 + len(word.text))))


def _accept_word(word: CtcWord, confidence: float) -> OcrResult:
    return OcrResult(word.text, confidence, (WordSpan(word.text, word.left, word.right),))


def _crop_words(words: list[CtcWord], crop: Pixels) -> Crop:
    left = max(0, words[0].left - 1)
    return Crop(crop[:, left : words[-1].right + 1], "".join(word.text for word in words), left=left)


def _validate_result(result: OcrResult, crop: Crop) -> OcrResult:
    return _EMPTY_RESULT if is_unsupported_script(result, crop.ctc_text) else restore_kana(result, crop.ctc_text)


def _join_results(results: list[OcrResult]) -> OcrResult:
    if len(results) > 1:  # an isolated low-confidence character in a line is an icon
        results = [result for result in results if len(result.text) > 1 or result.confidence > _MIN_CHAR_CONFIDENCE]
    length = sum(len(result.text) for result in results)
    if not length:
        return _EMPTY_RESULT
    text = " ".join(result.text for result in results if result.text)
    confidence = sum(len(result.text) * result.confidence for result in results) / length
    return OcrResult(text, confidence, tuple(word for result in results for word in result.words))
