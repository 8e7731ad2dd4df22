"""Runs calls on the active tab. A page can open a dialog, navigate or hang, so every call has a timeout."""

import asyncio
import itertools
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from gui_protocol.errors import ActionError
from gui_server.surfaces.browser.error_mapping import UNRESPONSIVE_MESSAGE, convert_browser_error
from gui_server.surfaces.browser.launcher import BrowserLauncher
from gui_server.surfaces.browser.tabs.tab import Tab
from gui_server.surfaces.browser.tabs.tab_manager import TabManager

QUERY_TIMEOUT = 5.0  # seconds
INPUT_TIMEOUT = 3 * QUERY_TIMEOUT
type TabCall[T] = Callable[[Tab], Coroutine[Any, Any, T]]


class TabRunner:
    def __init__(self, launcher: BrowserLauncher) -> None:
        self.tabs: TabManager | None = None
        self.is_left_button_down = False
        self._launcher = launcher
        self._startup: asyncio.Task[TabManager] | None = None
        self._last_input: tuple[asyncio.Task[None], asyncio.Event] | None = None  # the task and its cancel event

    async def acquire_tabs(self) -> TabManager:
        """Starts the browser on first use, and again after it has closed."""
        if self.tabs and self._launcher.is_connected(self.tabs):
            return self.tabs
        if self._startup is None or self._startup.done():
            self._startup = asyncio.create_task(self._start_context())
        return await asyncio.shield(self._startup)  # cancellation must not leave a partly started browser

    async def run_input(self, call: TabCall[None], timeout: float = INPUT_TIMEOUT, is_navigation: bool = False) -> None:
        """Runs `call` once, and returns early if it opens a dialog. After an unreported crash, only navigates."""
        await self._wait_for_cancelled_input()
        tabs = await self.acquire_tabs()
        try:
            tab = await tabs.get_active_tab()
        except Error as error:
            await self._launcher.check_connection()
            raise convert_browser_error("surface_unavailable", error, "No input was sent. Retry.") from None
        if is_navigation:
            tabs.unreported_crash = None
        if tabs.unreported_crash:
            raise ActionError("surface_unavailable", f"{tabs.unreported_crash} No input was sent.")
        tab.begin_action()
        task = asyncio.create_task(call(tab))
        self._last_input = task, tab.cancelled
        try:
            await _wait_for_task_or_dialog(tabs, task, timeout)
        except asyncio.CancelledError:
            tab.cancelled.set()
            raise
        except TimeoutError:
            tab.cancelled.set()
            raise ActionError("timeout", UNRESPONSIVE_MESSAGE) from None
        except Error as error:
            await self._launcher.check_connection()
            if tabs.unreported_crash or "crashed" in error.message:
                raise ActionError("surface_error", "The page crashed during the input.") from None
            if not self._launcher.is_connected(tabs) or not tab.page.is_closed():  # input may close its own tab
                raise convert_browser_error("surface_error", error, "Take a `screenshot`.") from None

    async def run_query[T](self, call: TabCall[T], timeout: float = QUERY_TIMEOUT) -> T:
        """Retries `call` if the page navigates, closes or opens a dialog.

        Chromium also rejects a capture before the page's first frame, which can take seconds.
        """
        last_error = ActionError("timeout", UNRESPONSIVE_MESSAGE)
        timeout_count = 0
        deadline = time.monotonic() + 2 * timeout
        for attempt in itertools.count():
            if attempt >= 8 and time.monotonic() >= deadline:
                break
            tabs = await self.acquire_tabs()
            try:
                tab = await tabs.get_active_tab()
                task = asyncio.create_task(call(tab))
                if await _wait_for_task_or_dialog(tabs, task, timeout):
                    return task.result()
            except Error as error:
                last_error = convert_browser_error("surface_error", error, "Retry, or `open` the page again.")
                await self._launcher.check_connection()
                await asyncio.sleep(0.05 * min(attempt, 5))
            except TimeoutError:
                if (timeout_count := timeout_count + 1) > 1:
                    raise ActionError("timeout", UNRESPONSIVE_MESSAGE) from None
                if tab.is_loading():  # Chromium queues calls until the navigation commits
                    await tab.cdp.send("Page.stopLoading")
                    tabs.add_notice("The navigation timed out, so loading was stopped.")
        raise last_error

    async def close(self, release_button: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Cancels pending input, calls `release_button` and releases the browser context."""
        if self._last_input:
            self._last_input[1].set()
        with suppress(ActionError):
            await self._wait_for_cancelled_input()
            if self._startup:
                tabs = await self._startup
                await release_button()
                await self._launcher.release_context(tabs)

    async def _start_context(self) -> TabManager:
        try:
            tabs = await self._launcher.acquire_context()
        except Error as error:
            await self._launcher.check_connection()
            raise convert_browser_error("surface_unavailable", error, "Retry.") from None
        if self.tabs:
            tabs.unreported_crash = "The browser had closed."
            tabs.add_notice("The browser had closed, and its pages are gone.")
        self.tabs, self.is_left_button_down = tabs, False
        return tabs

    async def _wait_for_cancelled_input(self) -> None:
        """A cancelled input task still has to release its keys."""
        last_input, self._last_input = self._last_input, None
        if last_input and last_input[1].is_set():
            await asyncio.wait([last_input[0]], timeout=QUERY_TIMEOUT)


async def _wait_for_task_or_dialog[T](tabs: TabManager, task: asyncio.Task[T], timeout: float) -> bool:
    """Returns False if a dialog opened before `task` finished. Never cancels `task`, so that it releases its keys."""
    task.add_done_callback(lambda task: task.cancelled() or task.exception())
    interruptions = [] if tabs.dialogs.opened.is_set() else [asyncio.create_task(tabs.dialogs.opened.wait())]
    try:
        done, _ = await asyncio.wait([task, *interruptions], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for interruption in interruptions:
            interruption.cancel()
    if not done:
        raise TimeoutError
    if task.done():
        task.result()
    return task.done()
