"""Measures the character error rate of a whole parse on button labels, in fonts and phrases held out from training.

Usage: python run.py [FONT_DIRECTORY [WEIGHTS]]   (writes results.json beside this file)
The labels need the Debian packages dia, easytag, file-roller, gedit, homebank, mousepad and planner.
"""

import base64
import html
import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright
from rapidfuzz.distance import Levenshtein

import grounding
from grounding.training.text_recipe import load_fonts, load_phrases, read_text_recipe

EXPERIMENT_DIRECTORY = Path(__file__).parent
CATALOGS = ["dia", "file-roller", "gedit", "homebank", "mousepad", "planner", "easytag"]
CLEAR_SANS, MONONOKI = "clear-sans/ClearSans-Regular.ttf", "mononoki/mononoki-Regular.ttf"
CYRILLIC_FONTS = ["paratype/PTS55F.ttf", "paratype/PTF55F.ttf", CLEAR_SANS, "charis/CharisSIL-Regular.ttf", MONONOKI]
FONTS = {
    "en": CYRILLIC_FONTS,
    "ru": CYRILLIC_FONTS,
    "el": [CLEAR_SANS, "clear-sans/ClearSans-Bold.ttf", MONONOKI],
    "ko": ["nanum/NanumBarunGothic.ttf", "unfonts-core/UnDotum.ttf", "unfonts-core/UnBatang.ttf"],
}
PAGE_COUNT, LABELS_PER_PAGE = 15, 24
BUTTON_STYLES = ["", "background:#1a73e8;color:#fff;border:0;padding:8px 16px", "background:none;border:0"]
BUTTON_BOXES_SCRIPT = """[...document.querySelectorAll('button')].map(e => e.getBoundingClientRect())
    .map(r => [r.left, r.top, r.right, r.bottom].map(v => Math.round(v * devicePixelRatio)))"""

type Page = tuple[str, bytes, list[str], list[list[int]]]  # locale, screenshot, labels, boxes


def list_labels(locale: str) -> list[str]:
    recipe = read_text_recipe(EXPERIMENT_DIRECTORY.parents[1] / "datasets/text.toml")
    phrases = set(load_phrases(recipe.model_copy(update={"catalogs": CATALOGS}), locale))
    phrases -= set(load_phrases(recipe, locale))
    return sorted(p for p in phrases if 2 <= len(p) <= 22 and p.isascii() == (locale == "en") and p[0].isalpha())


def render_pages(font_directory: Path) -> Iterator[Page]:
    rng = random.Random(0)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=grounding.find_chromium(playwright))
        for locale, font_names in FONTS.items():
            all_labels = list_labels(locale)
            for index in range(PAGE_COUNT):
                (font,) = load_fonts(font_directory, font_names[index % len(font_names)])
                labels = rng.sample([p for p in all_labels if font.glyph_names.keys() >= set(p)], LABELS_PER_PAGE)
                source = f"url(data:font/ttf;base64,{base64.b64encode(font.path.read_bytes()).decode()})"
                style = f"font:{rng.randint(12, 18)}px unseen;margin:10px 16px;{rng.choice(BUTTON_STYLES)}"
                scale = rng.choice([1, 1, 1.5, 2])
                page = browser.new_page(viewport={"width": 900, "height": 560}, device_scale_factor=scale)
                page.set_content(
                    f"<style>@font-face {{font-family:unseen;src:{source}}} button {{{style}}}</style>"
                    + "".join(f"<button>{html.escape(label)}</button>" for label in labels)
                )
                page.evaluate("document.fonts.ready")
                yield locale, page.screenshot(), labels, page.evaluate(BUTTON_BOXES_SCRIPT)
                page.close()


def read_labels(pages: Iterator[Page], weights: str | None) -> dict[str, list[tuple[str, str]]]:
    """Return each locale's (expected, actual) texts. Spaces count; an ellipsis is read as three dots."""
    pairs = defaultdict(list)
    for locale, image, labels, boxes in pages:
        elements = grounding.parse(image, weights=weights).elements
        for label, box in zip(labels, boxes, strict=True):
            texts = [e.text for e in elements if e.text and grounding.Box(*box).contains_point(e.point)]
            pairs[locale].append((label.replace("…", "..."), " ".join(texts)))
    return pairs


def summarize_pairs(pairs: list[tuple[str, str]]) -> dict[str, float]:
    errors = [Levenshtein.distance(*pair) for pair in pairs]
    error_rate = sum(errors) / sum(len(expected) for expected, _ in pairs)
    return {"of": len(pairs), "character_errors": round(error_rate, 4), "exact": round(errors.count(0) / len(pairs), 3)}


if __name__ == "__main__":
    directory, weights = (sys.argv[1:2] or ["/usr/share/fonts/truetype"])[0], next(iter(sys.argv[2:]), None)
    outcomes = read_labels(render_pages(Path(directory)), weights)
    results = json.dumps({locale: summarize_pairs(pairs) for locale, pairs in outcomes.items()}, indent=2)
    (EXPERIMENT_DIRECTORY / "results.json").write_text(results + "\n", encoding="utf-8")
    print(results)
