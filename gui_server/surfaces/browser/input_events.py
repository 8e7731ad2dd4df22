"""Pointer and key events for a tab. Every function except `set_left_button` releases what it pressed."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from playwright.async_api import Error

from grounding import Point
from gui_protocol.errors import ActionError
from gui_server.surfaces.browser.tabs.tab import Tab
from gui_server.surfaces.interfaces import MouseButton
from gui_server.surfaces.keys import Chord, load_key_codes

_WHEEL_NOTCH_PIXELS = 100  # CSS pixels
_CHECK_TIMEOUT = 0.25  # seconds


@asynccontextmanager
async def _hold_modifiers(tab: Tab, modifiers: Sequence[str]) -> AsyncIterator[None]:
    async with AsyncExitStack() as key_releases:
        for name in modifiers:
            key_releases.push_async_callback(tab.page.keyboard.up, load_key_codes()[name]["web"])
            await tab.page.keyboard.down(load_key_codes()[name]["web"])
        yield


@asynccontextmanager
async def _check_hit_test(tab: Tab) -> AsyncIterator[None]:
    if not tab.is_hit_test_armed:
        yield
        return
    tab.is_hit_test_armed = False
    is_blocked = asyncio.create_task(tab.is_press_blocked())
    try:
        yield
        # A timeout means that the page is handling the press, so it was not blocked.
        with suppress(Error, TimeoutError):
            if await asyncio.wait_for(is_blocked, _CHECK_TIMEOUT):
                raise ActionError(
                    "stale_target",
                    "Another element is under the pointer, so the press was blocked. Take a `screenshot`.",
                )
    finally:
        is_blocked.cancel()


async def move_pointer(tab: Tab, path: Sequence[Point]) -> None:
    for point in path if len(path) == 1 else (*path, path[-1]):  # a drop needs a second move over its target
        await tab.page.mouse.move(*tab.convert_to_css(point))


async def set_left_button(tab: Tab, point: Point, down: bool) -> None:
    await move_pointer(tab, [point])
    await (tab.page.mouse.down() if down else tab.page.mouse.up())


async def click_point(tab: Tab, point: Point, button: MouseButton, count: int, modifiers: Sequence[str]) -> None:
    async with _hold_modifiers(tab, modifiers), _check_hit_test(tab):
        await tab.page.mouse.click(*tab.convert_to_css(point), button=button, click_count=count)


async def drag_path(tab: Tab, path: Sequence[Point], modifiers: Sequence[str]) -> None:
    async with _hold_modifiers(tab, modifiers):
        try:
            async with _check_hit_test(tab):
                await set_left_button(tab, path[0], True)
            await move_pointer(tab, path[1:])
        finally:
            await tab.page.mouse.up()


async def scroll_wheel(tab: Tab, point: Point, right: int, down: int, modifiers: Sequence[str]) -> None:
    await move_pointer(tab, [point])
    async with _hold_modifiers(tab, modifiers):
        await tab.page.mouse.wheel(right * _WHEEL_NOTCH_PIXELS, down * _WHEEL_NOTCH_PIXELS)
    tab.last_wheel_time = time.monotonic()


async def press_chord(tab: Tab, chord: Chord, seconds: float) -> None:
    cancelled = tab.cancelled
    # Playwright does not apply a held shift to a key that is named by its character.
    character = chord.key.upper() if chord.key.isascii() and "shift" in chord.modifiers else chord.key
    key = load_key_codes()[chord.key]["web"] if chord.key in load_key_codes() else character
    async with _hold_modifiers(tab, chord.modifiers):
        await _set_key(tab, key, True, chord.modifiers)
        if seconds:
            with suppress(TimeoutError):
                await asyncio.wait_for(cancelled.wait(), seconds)
        await _set_key(tab, key, False, chord.modifiers)


async def type_keys(tab: Tab, text: str) -> None:
    """Sends each character of `text` as a key, so a newline is Enter and a tab is Tab."""
    cancelled = tab.cancelled
    for chunk in re.findall(r"[ -~]{1,50}|.", text, re.DOTALL):
        if cancelled.is_set():
            return
        if chunk == "\t":
            await tab.page.keyboard.press("Tab")
        elif chunk.isascii():
            await tab.page.keyboard.type(chunk)
        else:
            await _set_key(tab, chunk, True)
            await _set_key(tab, chunk, False)


async def _set_key(tab: Tab, key: str, down: bool, modifiers: Sequence[str] = ()) -> None:
    if key.isascii():
        await (tab.page.keyboard.down(key) if down else tab.page.keyboard.up(key))
        return
    # Playwright sends no key events for characters outside the US layout, and a canvas receives only key events.
    modifier_mask = sum(1 << bit for bit, name in enumerate(("alt", "ctrl", "meta", "shift")) if name in modifiers)
    event_fields = {"type": "keyDown", "text": "" if modifier_mask & 7 else key} if down else {"type": "keyUp"}
    await tab.cdp.send("Input.dispatchKeyEvent", {"key": key, "modifiers": modifier_mask} | event_fields)
