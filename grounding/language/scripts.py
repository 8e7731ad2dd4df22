"""Letters whose glyphs are identical in Latin, Cyrillic and Greek, and the choice of script for a word of them."""

import re
from typing import NamedTuple


class Script(NamedTuple):
    letter_pattern: re.Pattern[str]
    identical: dict[int, int]
    """Each Latin letter to the letter of this script that has the same glyph."""
    similar: dict[int, int]
    """Each letter of another script to the letter of this script that it resembles in some fonts."""


CYRILLIC = Script(
    re.compile("[\u0400-\u04ff]"),
    str.maketrans("ABEËSIÏJKMHOPCTXaeësiïjopcyx", "АВЕЁЅІЇЈКМНОРСТХаеёѕіїјорсух"),
    str.maketrans("ΓΠΦΛΔπφκτρunmkrbgYl", "ГПФЛДпфктрипткгьдУІ"),
)
GREEK = Script(
    re.compile("[\u0370-\u03ff]"),
    str.maketrans("ABEZHIÏKMNOPTYXoó", "ΑΒΕΖΗΙΪΚΜΝΟΡΤΥΧοό"),
    str.maketrans("єбГПФЛДпфктaáiívuúpxkntylß", "εόΓΠΦΛΔπφκταάιίνυύρχκητγΙβ"),
)
_TO_LATIN = {letter: latin for script in (CYRILLIC, GREEK) for latin, letter in script.identical.items()}
_NON_LATIN_LETTER = re.compile("[\u0370-\u04ff]")
_DIGIT_IN_WORD = re.compile(r"(?<!\d)[036](?=[aeopcyx]*[а-я][a-zа-я]{2})")
_LETTER_RUN = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏ\u0370-\u04ff]+")


def fold_to_latin(text: str) -> str:
    return text.translate(_TO_LATIN)


def convert_homoglyph_words(text: str, script: Script) -> str:
    """Convert each word of `text` that looks identical in `script`, such as "OK"."""
    return _LETTER_RUN.sub(lambda m: m[0].translate(script.identical) if _is_identical(m[0], script) else m[0], text)


def restore_script(line: str) -> str:
    """Reverse `fold_to_latin`, by the letters of each word and of `line` that only one script has."""
    if not _NON_LATIN_LETTER.search(line):
        return line
    script = (
        GREEK
        if _count_distinct_letters(line, GREEK, CYRILLIC) > _count_distinct_letters(line, CYRILLIC, GREEK)
        else CYRILLIC
    )
    if script is CYRILLIC:
        line = _DIGIT_IN_WORD.sub(lambda match: "ОЗб"["036".index(match[0])], line)

    def restore_word(match: re.Match[str]) -> str:
        word = match[0]
        if _is_identical(word, script):  # "MP3" and "HTTP" stay Latin, unless the whole line is in capitals
            is_acronym = word.isupper() and not line.isupper() and (len(word) > 1 or line[match.start() - 1] == "(")
            return word if is_acronym else word.translate(script.identical)
        converted = word.translate(script.identical)
        is_foreign = 2 * len(_NON_LATIN_LETTER.findall(word)) >= len(_NON_LATIN_LETTER.sub("", converted)) + 1
        return converted.translate(script.similar) if is_foreign and not _is_unit(word) else word

    return _LETTER_RUN.sub(restore_word, line)


def _count_distinct_letters(line: str, script: Script, other: Script) -> float:
    """A letter that resembles one of `other`, such as П and Π, only breaks a tie."""
    return sum(0.01 if ord(letter) in other.similar else 1 for letter in script.letter_pattern.findall(line))


def _is_identical(word: str, script: Script) -> bool:
    return all(ord(letter) in script.identical for letter in word)


def _is_unit(word: str) -> bool:
    """Such as μm, kΩ and Δt."""
    return re.fullmatch("[μΔ][a-nq-z]|[kmM]Ω", word) is not None
