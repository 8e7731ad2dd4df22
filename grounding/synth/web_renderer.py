"""Renders random screens in Chromium. The scripts in web/ draw them and read their labels."""

import base64
import json
import random
from pathlib import Path
from typing import Any

from playwright.async_api import async_playwright

from grounding.chromium import get_chromium_options
from grounding.errors import GroundingError
from grounding.language.concepts import load_concepts
from grounding.language.embeddings import list_english_words
from grounding.synth.icons import Icon, load_icon_set
from grounding.synth.instructions import generate_instructions
from grounding.synth.npm_packages import read_package_file
from grounding.synth.recipe import Recipe
from grounding.synth.rendered_sample import RenderedSample

_WEB_DIRECTORY = Path(__file__).with_name("web")
_SCRIPTS = ("random", "words", "theme", "images", "widgets", "blocks", "document", "lines", "scenes", "labels")
_CONCEPT_ICON_COUNT, _OTHER_ICON_COUNT = 350, 250  # per icon set, resampled for each shard
_SCALES = (1, 1, 1, 1, 1, 1.25, 1.5, 1.5, 2, 2, 2, 3)
_SIZES = ((1280, 800), (1024, 768), (1366, 768), (1200, 900))
_TEXT_RENDERING = (
    ["--font-render-hinting=none", "--disable-lcd-text"],
    ["--font-render-hinting=full", "--enable-lcd-text"],
    ["--font-render-hinting=slight"],
)
_NO_ANIMATION_CSS = "*, ::before, ::after { transition: none !important; animation: none !important; }"


async def render_pages(recipe: Recipe, count: int, rng: random.Random) -> list[RenderedSample]:
    assets = json.dumps(_build_assets(recipe, rng))
    samples = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(**get_chromium_options(playwright, rng.choice(_TEXT_RENDERING)))
        page = await browser.new_page(no_viewport=True, offline=True)
        await page.set_content(f"<!doctype html><style>{_NO_ANIMATION_CSS}</style><body>")
        await page.evaluate("json => { window.assets = JSON.parse(json) }", assets)
        for script in _SCRIPTS:
            await page.add_script_tag(path=_WEB_DIRECTORY / f"{script}.js")
        cdp = await page.context.new_cdp_session(page)
        for scene in rng.choices(list(recipe.scenes), list(recipe.scenes.values()), k=count):
            width, height, scale = _sample_viewport(scene, rng)
            metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
            # Chromium reuses a font rasterized for another scale until a garbage collection, whose timing varies.
            await cdp.send("HeapProfiler.collectGarbage")
            await cdp.send("Emulation.setDeviceMetricsOverride", metrics)
            result = await page.evaluate("args => renderScene(...args)", [scene, rng.getrandbits(32)])
            labels, containers = json.loads(result)
            png = base64.b64decode((await cdp.send("Page.captureScreenshot", {"optimizeForSpeed": True}))["data"])
            size = (width * scale, height * scale)
            instructions = [] if scene in ("icons", "lines") else generate_instructions(labels, size, rng)
            samples.append(RenderedSample(png, scene, scale, labels, instructions, containers=containers))
    return samples


def _sample_viewport(scene: str, rng: random.Random) -> tuple[int, int, float]:
    if scene == "phone":
        return rng.choice((360, 392, 412)), 640, rng.choice((2, 2, 2.5, 3))
    scale = rng.choice(_SCALES)
    # A higher scale gets a smaller viewport, so that all images have a similar pixel count.
    width, height = (round(side / scale**0.7 / 4) * 4 for side in rng.choice(_SIZES))
    return (width // 8 * 4 if scene == "icons" else width), height, scale


def _build_assets(recipe: Recipe, rng: random.Random) -> dict[str, Any]:
    def sample_icons(source: str) -> list[Icon]:
        groups = ([icon for icon in load_icon_set(source) if icon["has_concept"] == flag] for flag in (True, False))
        sizes = (_CONCEPT_ICON_COUNT, _OTHER_ICON_COUNT)
        return [icon for group, n in zip(groups, sizes, strict=True) for icon in rng.sample(group, min(n, len(group)))]

    definitions = json.loads((_WEB_DIRECTORY / "frameworks.json").read_bytes())
    if unknown := set(recipe.frameworks) - set(definitions):
        raise GroundingError(f"There is no framework {min(unknown)!r}. Choose from: {', '.join(definitions)}.")
    frameworks = [definitions[name] for name in recipe.frameworks]
    static_assets: dict[str, Any] = json.loads((_WEB_DIRECTORY / "assets.json").read_bytes())
    icon_sources = {"line": recipe.line_icons, "color": recipe.colour_icons}
    return static_assets | {
        "fonts": dict.fromkeys(static_assets["fonts"], recipe.fonts) if recipe.fonts else static_assets["fonts"],
        "dictionary": list_english_words() if "lines" in recipe.scenes else [],
        "icons": {style: list(map(sample_icons, sources)) for style, sources in icon_sources.items()},
        "frameworks": [entry | {"css": read_package_file(entry["package"], entry["file"])} for entry in frameworks],
        "hanzi": {"hans": _decode_hanzi("gb2312", 0xB0, 0xD6), "hant": _decode_hanzi("big5", 0xA4, 0xC5)},
        "terms": {
            "english": [phrase for concept in load_concepts().values() for phrase in concept.english[:3]],
            "chinese": [phrase for concept in load_concepts().values() for phrase in concept.chinese],
        },
    }


def _decode_hanzi(encoding: str, first_row: int, last_row: int) -> str:
    """Return the common Chinese characters, which GB2312 and Big5 each store in one contiguous range of rows."""
    rows = range(first_row, last_row + 1)
    return "".join(bytes((row, cell)).decode(encoding) for row in rows for cell in range(0xA1, 0xFF))
