"""Measures exact-match OCR accuracy on short Chinese and Japanese labels of buttons and links.

Usage: python run.py [WEIGHTS]   (writes results.json beside this file)
"""

import json
import random
import sys
from pathlib import Path
from statistics import fmean

from playwright.sync_api import sync_playwright

import grounding

EXPERIMENT_DIRECTORY = Path(__file__).parent
BUTTON_STYLES = [
    "",
    "",
    "background:#1a73e8;color:#fff;border:0;border-radius:6px;padding:8px 16px",
    "background:none;color:inherit;border:1px solid #999;border-radius:4px;padding:6px 14px",
    "background:none;border:0;color:#38f",
    "background:none;border:0;color:inherit",
]
BUTTON_BOXES_SCRIPT = """[...document.querySelectorAll('button')].map(e => e.getBoundingClientRect())
    .map(r => [r.left, r.top, r.right, r.bottom].map(v => Math.round(v * devicePixelRatio)))"""


def generate_page(labels: list[str], language: str, rng: random.Random) -> str:
    theme = rng.choice(["", "", "", "background:#202124;color:#eee"])
    layout = f"display:flex;flex-flow:{rng.choice(['row', 'column'])} wrap;align-items:start;height:330px"
    font = f"{rng.choice([400, 400, 700])} {rng.randint(12, 20)}px {rng.choice(['sans-serif'] * 3 + ['serif'])}"
    button_style = rng.choice(BUTTON_STYLES)
    buttons = "".join(f"<button style='font:{font};{button_style}'>{label}</button>" for label in labels)
    spacing = f"margin:{rng.randint(8, 60)}px;gap:{rng.randint(10, 30)}px"
    return f"<html lang={language}><body style='{layout};{spacing};{theme}'>{buttons}"


rng = random.Random(0)
outcomes: dict[str, list[bool]] = {}
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=grounding.find_chromium(playwright))
    for language, words in json.loads((EXPERIMENT_DIRECTORY / "labels.json").read_bytes()).items():
        for _ in range(80):
            labels = rng.sample(words.split(), rng.choice([1, 2, 4, 8]))
            scale = rng.choice([1, 1, 1, 1.5, 2])
            page = browser.new_page(viewport={"width": 900, "height": 400}, device_scale_factor=scale)
            page.set_content(generate_page(labels, language, rng))
            elements = grounding.parse(page.screenshot(), weights=next(iter(sys.argv[1:]), None)).elements
            for label, box in zip(labels, page.evaluate(BUTTON_BOXES_SCRIPT), strict=True):
                is_exact = any(e.text == label and grounding.Box(*box).contains_point(e.point) for e in elements)
                for group in (language, "one character" if len(label) == 1 else "longer"):
                    outcomes.setdefault(group, []).append(is_exact)
            page.close()

results = json.dumps(
    {name: {"of": len(flags), "share": round(fmean(flags), 3)} for name, flags in sorted(outcomes.items())}, indent=2
)
(EXPERIMENT_DIRECTORY / "results.json").write_text(results + "\n", encoding="utf-8")
print(results)
