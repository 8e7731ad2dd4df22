"""The browser as a `Surface`."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Error, Page

from grounding import Box, Pixels, Point
from gui_server.security.url_policy import redact_url
from gui_server.settings import ServerSettings
from gui_server.surfaces.browser import input_events
from gui_server.surfaces.browser.devtools import BrowserDevTools
from gui_server.surfaces.browser.dom_source import DomSource
from gui_server.surfaces.browser.field_access import BrowserFieldAccess
from gui_server.surfaces.browser.idle_monitor import BrowserIdleMonitor
from gui_server.surfaces.browser.launcher import BrowserLauncher
from gui_server.surfaces.browser.navigation import BrowserNavigator
from gui_server.surfaces.browser.tab_runner import INPUT_TIMEOUT, QUERY_TIMEOUT, TabRunner
from gui_server.surfaces.browser.tabs.tab import Tab
from gui_server.surfaces.browser.tabs.tab_manager import TabManager
from gui_server.surfaces.interfaces import MouseButton, Window
from gui_server.surfaces.keys import Chord

_BASELINE_PIXEL_COUNT = 1920 * 1080


class BrowserSurface:
    name = "browser"
    application_launcher = None
    clipboard = None
    may_capture_cursor = False

    def __init__(self, settings: ServerSettings, launcher: BrowserLauncher) -> None:
        self._settings = settings
        self._runner = TabRunner(launcher)
        self._pointer = Point(0, 0)
        self.devtools = BrowserDevTools(self._runner)
        uses_dom = settings.sight == "auto"
        self.element_source = DomSource(self._runner) if uses_dom else None
        self.field_access = BrowserFieldAccess(self._runner)
        self.idle_monitor = BrowserIdleMonitor(self._runner, uses_dom)
        self.navigator = BrowserNavigator(self._runner, settings.schemes)

    @property
    def is_left_button_down(self) -> bool:
        return self._runner.is_left_button_down

    async def capture_pixels(self) -> Pixels:
        pixel_count = math.prod(self._settings.viewport) * self._settings.scale**2
        return await self._runner.run_query(
            Tab.capture_pixels, QUERY_TIMEOUT * max(1, pixel_count / _BASELINE_PIXEL_COUNT)
        )

    async def get_title(self) -> str:
        tabs = await self._runner.acquire_tabs()
        return str(await _describe_window(tabs.active_page, tabs)) if tabs.active_page else ""

    def drain_notices(self) -> list[str]:
        return self._runner.tabs.drain_notices() if self._runner.tabs else []

    async def list_monitors(self) -> list[Box]:
        return []

    async def get_pointer_position(self) -> Point:
        return self._pointer

    async def move_pointer(self, path: Sequence[Point]) -> None:
        self._pointer = path[-1]
        await self._runner.run_input(lambda tab: input_events.move_pointer(tab, path))

    async def set_left_button(self, down: bool) -> None:
        if down != self.is_left_button_down:
            self._runner.is_left_button_down = down
            await self._runner.run_input(lambda tab: input_events.set_left_button(tab, self._pointer, down))

    async def click_point(self, point: Point, button: MouseButton, count: int, modifiers: Sequence[str]) -> None:
        await self.set_left_button(False)
        self._pointer = point
        await self._runner.run_input(lambda tab: input_events.click_point(tab, point, button, count, modifiers))

    async def drag_path(self, path: Sequence[Point], modifiers: Sequence[str]) -> None:
        await self.set_left_button(False)
        self._pointer = path[-1]
        await self._runner.run_input(lambda tab: input_events.drag_path(tab, path, modifiers))

    async def scroll_wheel(self, point: Point | None, right: int, down: int, modifiers: Sequence[str] = ()) -> None:
        if point is None:
            height, width = (await self.capture_pixels()).shape[:2]
            point = Point(width // 2, height // 2)
        self._pointer = point
        await self._runner.run_input(lambda tab: input_events.scroll_wheel(tab, self._pointer, right, down, modifiers))

    async def check_text(self, text: str) -> None:
        """The browser accepts any text."""

    async def type_text(self, text: str) -> None:
        await self.field_access.type_text(text)

    async def press_chord(self, chord: Chord, seconds: float = 0) -> None:
        await self._runner.run_input(lambda tab: input_events.press_chord(tab, chord, seconds), INPUT_TIMEOUT + seconds)

    async def list_windows(self) -> list[Window]:
        tabs = await self._runner.acquire_tabs()
        return list(await asyncio.gather(*(_describe_window(page, tabs) for page in tabs.context.pages)))

    async def activate_window(self, window: Window) -> None:
        assert isinstance(window.handle, Page)
        await (await self._runner.acquire_tabs()).activate_page(window.handle)

    async def close_window(self, window: Window) -> None:
        assert isinstance(window.handle, Page)
        await window.handle.close()

    async def close(self) -> None:
        await self._runner.close(lambda: self.set_left_button(False))


async def _describe_window(page: Page, tabs: TabManager) -> Window:
    title = ""
    if not tabs.dialogs.opened.is_set():  # an open dialog blocks all calls to its page
        with suppress(Error, TimeoutError):
            title = await asyncio.wait_for(page.title(), 1)
    # While a page loads, Playwright returns its unredacted URL as the title.
    return Window(page, "" if page.url in title else title, page is tabs.active_page, address=redact_url(page.url))
