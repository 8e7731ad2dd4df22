"""Draws text lines and icons with Pillow, in the styles of several platforms' rasterizers."""

import re
import string
import unicodedata
from collections import Counter
from functools import cache
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from grounding.geometry import Box
from grounding.image import Pixels
from grounding.ocr.alphabet import ICON_CLASS
from grounding.ocr.preprocessing import expand_to_line_box
from grounding.training.line_augmentation import TextLine, create_line
from grounding.training.text_recipe import SOURCE_LOCALE, FontFile, TextRecipe, load_fonts, load_phrases

_ASCENT, _DESCENT = 0.9, 0.24  # of the font size; the detector's text box
_LINES_PER_FONT = 12  # opening a font costs more than drawing a line
_CHARACTER_ICONS = re.compile(  # glyph names of icons that resemble text
    "alpha|numeric|format|font|text|bold|italic|header|plus|minus|times|close|divi|equal|perce|dot|ellips|currency|"
    "dollar|euro|gbp|yen|asterisk|^at$|hash|pound|question|help|info|exclam|code|slash|multipl|mini|circle|angle|chevron"
)
_NUMBER_PATTERNS = (
    *("0", "00", "000", "0000", "0,000", "0,000.00", "$00.00", "0,00 €", "£0", "¥000", "00%", "(0)", "-0.0", "00°"),
    *("00:00", "0:00 AM", "00/00/0000", "0000-00-00", "0.0 KB", "v0.00.0", "A0", "AA-0000", "#0a0a00", "0 × 00", "+0"),
)
_JOINERS = (*"/._-@:=\\|&+,", " · ", " • ", " › ", " – ", " — ", " | ", " / ", " → ", " - ", " & ", " > ", "’", ", ")
_SYMBOLS = string.punctuation + "×÷±√°©®™→←€£¥«»·•›–—“”‘’"


class LineRenderer:
    """Holds only paths and strings, so that it can be sent to data loader processes."""

    def __init__(self, recipe: TextRecipe) -> None:
        self._groups = recipe.groups
        self._fonts = {
            name: [load_fonts(recipe.font_directory, pattern) for pattern in patterns]
            for name, patterns in recipe.font_lists.items()
        }
        self._icons = [
            (font, [c for c, name in font.glyph_names.items() if c >= "\ue000" and not _CHARACTER_ICONS.search(name)])
            for pattern in recipe.icon_fonts
            for font in load_fonts(recipe.font_directory, pattern)
        ]
        locales = {SOURCE_LOCALE, *(locale for group in recipe.groups for locale in group.locales)}
        self._phrases = {locale: load_phrases(recipe, locale) for locale in locales}
        self._letters = {locale: _list_letters(phrases) for locale, phrases in self._phrases.items()}

    def render_lines(self, rng: Random) -> list[TextLine]:
        """Return several lines in one font, size and rasterizer style."""
        (group,) = rng.choices(self._groups, [group.weight for group in self._groups])
        family = rng.choice(self._fonts[rng.choice(group.fonts)])
        (font,) = rng.choices(family, [0.2 if re.search("Ital|Obli", f.path.name) else 1 for f in family])
        locale = rng.choice(group.locales)
        is_dense = locale.startswith(("ko", "ja", "zh"))
        size = rng.randint(11 if is_dense else 9, 17) if rng.random() < 0.7 else rng.randint(18, 30)
        pen = _Pen(font, size, rng)
        texts = (self._sample_text(locale, 10 if is_dense else 20, rng) for _ in range(_LINES_PER_FONT))
        lines = (pen.draw_text(text) for text in texts if text and all(c in font.glyph_names for c in text))
        return [line for line in lines if line]

    def render_icons(self, rng: Random) -> list[TextLine]:
        font, characters = rng.choice(self._icons)
        pen = _Pen(font, rng.randint(12, 26), rng)
        return [line for line in map(pen.draw_icon, rng.choices(characters, k=_LINES_PER_FONT)) if line]

    def _sample_text(self, locale: str, typical_length: int, rng: Random) -> str:
        roll = rng.random()
        if locale == SOURCE_LOCALE and roll < 0.42:
            return self._sample_symbols(rng)
        if roll > 0.9:  # uniform over letters, since phrases have few of the rare ones
            letters = self._letters[locale]
            text = " ".join("".join(rng.choices(letters, k=rng.randint(1, 5))) for _ in range(rng.randint(1, 2)))
        else:
            text = self._sample_phrase(locale, rng.randint(2, typical_length + 8), rng)
        roll = rng.random()
        if roll < 0.1:  # Greek capitals have no accents
            text = text.upper().translate(str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ"))
        elif roll < 0.4:
            text = text[:1].upper() + text[1:]
        elif roll < 0.46:
            text = f"{text} {_sample_number(rng)}"
        return _shape_arabic(text) if locale == "ar" else text

    def _sample_phrase(self, locale: str, max_length: int, rng: Random) -> str:
        words = rng.choice(self._phrases[locale]).split()
        text = " ".join(words[rng.randrange(len(words)) if rng.random() < 0.5 else 0 :])
        if len(text) > max_length and " " in text[: max_length + 12]:
            end = text.rfind(" ", 0, max_length + 1)
            return text[: end if end > 0 else text.index(" ")]
        return text[: max_length + (12 if text[0] < "\u3000" else 0)].strip()

    def _sample_symbols(self, rng: Random) -> str:
        roll = rng.random()
        if roll < 0.27:
            return rng.choice(rng.choice((_SYMBOLS, _SYMBOLS, string.digits, string.ascii_letters)))
        if roll < 0.55:
            return " ".join(_sample_number(rng) for _ in range(rng.randint(1, 2)))
        if roll < 0.7:
            return "".join(rng.choices(string.ascii_letters + string.digits * 2 + _SYMBOLS, k=rng.randint(2, 9)))
        if roll < 0.72:  # a masked password or a dotted line
            return rng.choice("•*.·_-") * rng.randint(3, 14)
        first, second = (self._sample_phrase(SOURCE_LOCALE, 5, rng) for _ in range(2))
        return first + rng.choice((*_JOINERS, "")) + rng.choice((second, second.capitalize(), f"({second})", "com"))


class _Pen:
    """Hinted glyphs resemble Windows and Linux; supersampled ones resemble macOS and scaled displays."""

    def __init__(self, font: FontFile, size: int, rng: Random) -> None:
        self._rng, self._size = rng, size
        self._scale = 1 if rng.random() < 0.5 else 3 if size < 15 else 2
        self._is_bilevel = self._scale == 1 and size > 11 and rng.random() < 0.06
        self._font = ImageFont.truetype(font.path, size * self._scale, layout_engine=ImageFont.Layout.BASIC)

    def draw_text(self, text: str) -> TextLine | None:
        rng, size = self._rng, self._size
        mask = self._draw_mask(text, decorated=True)
        left, _, width, _ = cv2.boundingRect((mask > 24).view(np.uint8))
        if not width:
            return None
        bearing = max(rng.uniform(0, 0.08) * size, (0.28 * size - width) / 2)
        baseline = _get_baseline(size)
        corners = left - bearing, baseline - _ASCENT * size, left + width + bearing, baseline + _DESCENT * size
        box = Box(*map(round, corners))
        if len(text) > 4 and text[1:].islower() and rng.random() < 0.025:  # upside-down text must not be read
            height, width = mask.shape
            mask, box = mask[::-1, ::-1], Box(width - box.x2, height - box.y2, width - box.x1, height - box.y1)
            text = re.sub(r"\S", ICON_CLASS, text)
        return create_line(_apply_colors(mask, rng), box, text)

    def draw_icon(self, character: str) -> TextLine | None:
        mask = self._draw_mask(character, decorated=False)
        left, top, width, height = cv2.boundingRect((mask > 24).view(np.uint8))
        box = expand_to_line_box(Box(left, top, left + width, top + height))
        return create_line(_apply_colors(mask, self._rng), box, ICON_CLASS) if min(width, height) > 4 else None

    def _draw_mask(self, text: str, decorated: bool) -> Pixels:
        rng, size, scale = self._rng, self._size, self._scale
        width, height = round((1.2 * len(text) + 3) * size), round(2.4 * size)
        image = Image.new("L", (width * scale, height * scale))
        draw = ImageDraw.Draw(image)
        draw.fontmode = "1" if self._is_bilevel else "L"
        x: float = size * scale + rng.randrange(scale)
        y, roll = _get_baseline(size) * scale, rng.random() if decorated else 1
        if roll < 0.04:  # letter spacing
            spacing = rng.uniform(-0.03, 0.12) * size * scale
            for character in text:
                draw.text((x, y), character, 255, self._font, anchor="ls")
                x += self._font.getlength(character) + spacing
        else:
            draw.text((x, y), text, 255, self._font, anchor="ls")
        if 0.04 <= roll < 0.16 and len(text) > 1 and "_" not in text:  # a link's underline, or a mnemonic's
            index = rng.choice((0, rng.randrange(len(text))))
            ends = (0, len(text)) if roll < 0.1 else (index, index + 1)
            left, right = (x + self._font.getlength(text[:end]) for end in ends)
            top, thickness = y + scale * max(1, round(rng.uniform(0.05, 0.2) * size)), max(1, size // 13) * scale
            draw.rectangle((left, top, max(left, right - 1), top + thickness - 1), 255)
        mask = np.asarray(image.reduce(scale))
        if rng.random() < 0.25:  # subpixel antialiasing, converted to gray
            spread = rng.uniform(0.08, 0.22)
            mask = np.asarray(cv2.filter2D(mask, -1, np.array([[spread, 1 - 2 * spread, spread]])), np.uint8)
        return mask


def _get_baseline(size: int) -> int:
    return round(1.5 * size)


def _apply_colors(mask: Pixels, rng: Random) -> Pixels:
    contrast = rng.uniform(45, 255) if rng.random() < 0.5 else rng.uniform(170, 255)
    dark = rng.uniform(0, 255 - contrast)
    levels = dark + contrast * np.linspace(0, 1, 256) ** rng.uniform(0.6, 1.3)
    gray = cv2.LUT(np.ascontiguousarray(mask), (levels if rng.random() < 0.35 else 255 - levels).astype(np.uint8))
    if rng.random() < 0.12:  # a gradient or a photograph behind the text
        texture = np.array([[rng.random() * 0.3 * contrast for _ in range(3)] for _ in range(3)], np.uint8)
        gray = cv2.subtract(gray, cv2.resize(texture, gray.shape[::-1]))
    return np.asarray(gray, np.uint8)


def _sample_number(rng: Random) -> str:
    choices = {"0": string.digits, "a": "abcdef", "A": string.ascii_uppercase}
    return "".join(rng.choice(choices.get(character, character)) for character in rng.choice(_NUMBER_PATTERNS))


def _list_letters(phrases: list[str]) -> list[str]:
    """Return the letters of `phrases`, without the ASCII ones if most letters are of another script."""
    counts = Counter("".join(phrases))
    letters = sorted(filter(str.isalpha, counts))
    non_latin = [letter for letter in letters if letter >= "\u0370"]
    return non_latin if 3 * sum(map(counts.__getitem__, non_latin)) > counts.total() else letters


def _shape_arabic(text: str) -> str:
    """Approximate joining with presentation forms, since Pillow's basic layout does no shaping."""
    return " ".join(
        "".join(
            _get_arabic_form(c, "FINAL" if i == len(word) else "MEDIAL" if i > 1 else "INITIAL") for i, c in letters
        )
        for word in text.split()
        for letters in [enumerate(word, 1)]
    )[::-1]


@cache
def _get_arabic_form(character: str, form: str) -> str:
    try:
        return unicodedata.lookup(f"{unicodedata.name(character, '')} {form} FORM")
    except KeyError:
        return _get_arabic_form(character, "FINAL") if form == "MEDIAL" else character
