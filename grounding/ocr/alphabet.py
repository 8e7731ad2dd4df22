"""The CTC recognizers' classes. A character outside an alphabet maps to `PPOCR_CLASS` or `UNSUPPORTED_CLASS`."""

import re
import unicodedata
from functools import cache

from grounding.language.scripts import fold_to_latin

PPOCR_CLASS = "\ue000"  # supported by PP-OCR: Chinese, Japanese, and rare letters and symbols
UNSUPPORTED_CLASS = "\ue001"  # supported by neither this alphabet nor PP-OCR
ICON_CLASS = "\ue002"  # an icon, not a character
CJK_PATTERN = "[\u3040-\u30ff\u3400-\u9fff]"  # one kana or Chinese character
_ACCENTED = "àáâäãåéèêëíîïìóôöõøòüúùûñç"
_LATIN = (
    "\0"  # CTC's blank
    + "".join(map(chr, range(0x20, 0x7F)))
    + _ACCENTED
    + _ACCENTED.upper()
    + "ß’‘“”«»–—·•›×÷±√°©®™→←€£¥"
)
_SPECIAL_CLASSES = PPOCR_CLASS + UNSUPPORTED_CLASS + ICON_CLASS
_EXTENDED_LETTERS = (
    "æœýăąćčďęěğłńňőřśşšșťțůűźżžабвгдежзийклмнопрстуфхцчшщъыьэюяґєўђљњћџαβγδεζηθικλμνξοπρστυφχψωάέήίόύώϊϋ"
)
_JAMO = "".join(map(chr, (*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3))))
# The order of both alphabets is part of the stored weights.
LATIN_ALPHABET = _LATIN + _SPECIAL_CLASSES
EXTENDED_ALPHABET = (
    "".join(dict.fromkeys(_LATIN + fold_to_latin(_EXTENDED_LETTERS + _EXTENDED_LETTERS.upper()) + "ςıİ¿¡„№" + _JAMO))
    + _SPECIAL_CLASSES
)
"""Adds Cyrillic, Greek and Hangul. Identical glyphs share the Latin class, and a syllable is two or three jamo."""
_UNSUPPORTED_SCRIPTS = ("CYRILLIC", "GREEK", "HANGUL", "ARABIC", "HEBREW", "THAI", "DEVANAGARI")
_REPLACEMENTS = str.maketrans({"…": "...", "−": "-", "µ": "μ"})  # visually indistinguishable
_HANGUL_SYLLABLE = re.compile("[가-힣]")


def encode_text(text: str, alphabet: str) -> list[int]:
    normalized = " ".join(fold_to_latin(text.translate(_REPLACEMENTS)).split())
    return [index for character in normalized for index in _encode_character(character, alphabet)]


@cache
def _encode_character(character: str, alphabet: str) -> tuple[int, ...]:
    parts = unicodedata.normalize("NFD", character) if _HANGUL_SYLLABLE.match(character) else character
    if all(part in alphabet for part in parts):
        return tuple(map(alphabet.index, parts))
    if unicodedata.category(character) == "Mn":  # a combining mark has no width
        return ()
    is_unsupported = unicodedata.name(character, "").startswith(_UNSUPPORTED_SCRIPTS)
    return (alphabet.index(UNSUPPORTED_CLASS if is_unsupported else PPOCR_CLASS),)
