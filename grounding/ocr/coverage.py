"""Which text OCR can read."""

import unicodedata

_READABLE_SCRIPTS = ("LATIN", "CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC")


def can_read_text(text: str) -> bool:
    """Returns whether OCR reads the script of `text` reliably. Cyrillic, Greek and Hangul have too many errors."""
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", text))
    return all(unicodedata.name(letter, "").startswith(_READABLE_SCRIPTS) for letter in letters)
