"""Walks through the pages, menus and dialogs of a real web application, and records each new state."""

import asyncio
import json
import mimetypes
import random
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, Error, Page, Route, async_playwright

from grounding.chromium import get_chromium_options
from grounding.errors import GroundingError
from grounding.geometry import Box
from grounding.image import Pixels, load_image
from grounding.synth.explorer.screen_state import Control, StateLabels, StateRecorder
from grounding.synth.explorer.shape_matching import find_foreground, find_frame, find_icon
from grounding.synth.explorer.web_apps import WebApp, load_web_app
from grounding.synth.recipe import Recipe
from grounding.synth.rendered_sample import RenderedSample

_HOST = "app.invalid"  # never resolved: every request is answered from the package's files, or aborted
_SCRIPTS = (Path(__file__).parents[1] / "web" / "labels.js", Path(__file__).with_name("dom_labels.js"))
_FONTS = ("", "", "Liberation Sans", "Open Sans", "Inter", "Roboto", "Lato", "Carlito")  # "" keeps the page's own
_SCALES = (1, 1, 1, 1, 1.25, 1.5, 2)
_PHONE_SCALES = (1.5, 2, 2, 3)
_PHONE_PROBABILITY = 0.2
_MIN_CHANGED_RATIO = 0.15  # of the viewport; a state with a smaller changed area repeats the previous one
_STATIC_STYLE = "*, ::before, ::after { transition: none !important; animation: none !important; caret-color: #0000 }"
_STEPS_PER_PAGE = 2
_STEPS_PER_SINGLE_PAGE = 8
_MAX_VISITS_PER_STATE = 3
_RENDER_DELAY_MS = 400
_VISIT_TIMEOUT = 120  # seconds


async def explore_web_app(name: str, recipe: Recipe, count: int, rng: random.Random) -> list[RenderedSample]:
    app, recorder = load_web_app(name), StateRecorder(name)
    async with async_playwright() as playwright:
        hinting = f"--font-render-hinting={rng.choice(('none', 'slight', 'full'))}"
        browser = await playwright.chromium.launch(**get_chromium_options(playwright, [hinting]))
        for _ in range(_MAX_VISITS_PER_STATE * count):
            with suppress(TimeoutError):  # `Page.evaluate` has no timeout of its own
                async with asyncio.timeout(_VISIT_TIMEOUT):
                    await _visit_page(browser, app, recipe, recorder, count, rng)
            if len(recorder.samples) == count:
                return recorder.samples
    raise GroundingError(f"{name} gave only {len(recorder.samples)} distinct states of the {count} requested.")


async def _visit_page(
    browser: Browser, app: WebApp, recipe: Recipe, recorder: StateRecorder, count: int, rng: random.Random
) -> None:
    async def serve_file(route: Route) -> None:
        url = urlsplit(route.request.url)
        path = unquote(url.netloc + url.path).removeprefix(f"{_HOST}/")
        if path in app.files:
            await route.fulfill(body=app.files[path], content_type=mimetypes.guess_file_type(path)[0])
        else:
            await route.abort()

    if app.is_phone_only or (len(app.page_paths) > 1 and rng.random() < _PHONE_PROBABILITY):
        scale, width, height = rng.choice(_PHONE_SCALES), rng.choice((360, 390, 412)), 780
    else:
        scale = rng.choice(_SCALES)
        width, height = round(rng.choice((1100, 1280, 1366, 1440)) / scale**0.4), round(800 / scale**0.6)
    async with await browser.new_context(
        viewport={"width": width, "height": height},
        device_scale_factor=scale,
        locale=rng.choice(recipe.locales).replace("_", "-"),
        color_scheme="dark" if rng.random() < 0.3 else "light",
        offline=True,
        accept_downloads=False,
        service_workers="block",
    ) as context:
        await context.route("**/*", serve_file)
        page = await context.new_page()
        with suppress(Error):  # a click navigated away from the page, or the page did not load in time
            await page.goto(f"http://{_HOST}/{rng.choice(app.page_paths)}")
            font = rng.choice(_FONTS)
            await page.add_style_tag(
                content=_STATIC_STYLE + (f"body {{ font-family: '{font}' !important }}" * bool(font))
            )
            source = "\n".join(path.read_text(encoding="utf-8") for path in _SCRIPTS)
            await page.evaluate(f"() => {{ {source}\nwindow.explorer = {{ readPageLabels, findClickTargets }} }}")
            for _ in range(_STEPS_PER_PAGE if len(app.page_paths) > 1 else _STEPS_PER_SINGLE_PAGE):
                await page.wait_for_timeout(_RENDER_DELAY_MS)
                await _record_page(page, recorder, scale)
                if len(recorder.samples) == count:
                    return
                await _perform_step(page, rng)


async def _perform_step(page: Page, rng: random.Random) -> None:
    can_scroll = await page.evaluate("scrollY + innerHeight + 200 < document.documentElement.scrollHeight")
    if can_scroll and rng.random() < 0.4:
        await page.evaluate("scrollBy({ top: 0.9 * innerHeight, behavior: 'instant' })")
    elif targets := await page.evaluate("explorer.findClickTargets()"):
        await page.mouse.click(*rng.choice(targets))


async def _record_page(page: Page, recorder: StateRecorder, scale: float) -> None:
    items = await page.evaluate("explorer.readPageLabels()")
    pixels = load_image(await page.screenshot())
    if items != await page.evaluate("explorer.readPageLabels()"):  # the page changed during the capture
        return
    viewport = Box(0, 0, pixels.shape[1], pixels.shape[0])
    changed_box = recorder.select_crop(pixels, viewport, scale)
    if changed_box and changed_box.area >= _MIN_CHANGED_RATIO * viewport.area:
        state = StateLabels()
        for item in json.loads(items):
            _label_item(state, item, pixels, scale)
        recorder.record_state(pixels, viewport, state, scale)


def _label_item(state: StateLabels, item: dict[str, Any], pixels: Pixels, scale: float) -> None:
    """Add the label of one item of `readPageLabels`, unless the pixels show nothing in its box."""
    kind, control = item["kind"], Control(**item.get("control", {}))
    box = Box(*(round(edge * scale) for edge in item["box"]))
    if kind == "container":
        state.add_container(item["containerKind"], box)
    elif kind == "ignored":
        state.ignored_boxes.append(box)
    elif kind in ("button", "field", "select") and not find_frame(pixels, box, scale):
        # The frame has the color of its surroundings, only an underline, or strongly rounded corners.
        state.ignored_boxes.append(box)
    else:
        drawn_box = find_icon(pixels, box.add_margin(1, 1), scale) if kind == "icon" else box
        if drawn_box and find_foreground(pixels, drawn_box.add_margin(2, 2), 10):
            state.add_label(kind, drawn_box, control, item["text"], item.get("checked"))
            if control.role and kind != "button":
                control_box = Box(*(round(edge * scale) for edge in item["controlBox"]))
                state.add_instruction("icon" if kind == "icon" else "text", control_box, control)
