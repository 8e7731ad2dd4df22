"""Navigates the active tab to a URL or through its history."""

import asyncio
import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error
from playwright.async_api import TimeoutError as NavigationTimeout

from gui_protocol.errors import ActionError
from gui_protocol.navigation import HISTORY_STEPS
from gui_protocol.results import Postcondition
from gui_server.security.origins import parse_origin
from gui_server.security.url_policy import validate_url
from gui_server.surfaces.browser.error_mapping import UNRESPONSIVE_MESSAGE, format_cause
from gui_server.surfaces.browser.tab_runner import QUERY_TIMEOUT, TabRunner
from gui_server.surfaces.browser.tabs.tab import Tab

_COMMIT_TIMEOUT = 20.0  # seconds
_CONTENT_TIMEOUT = 8.0
_LOAD_STATE_EXPRESSION = """[
  document.readyState === 'complete',
  window[Symbol.for('clicksight.countPendingRequests')]?.() ?? 0,
  [...document.querySelectorAll('[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])')]
    .some(element => element.checkVisibility({ visibilityProperty: true, opacityProperty: true })),
  (document.body?.textContent.length ?? 0) < 100000 && (document.body?.innerText.trim().length ?? 0) < 40,
  performance.getEntriesByType('navigation')[0]?.responseStatus ?? 0,
]"""


@dataclass
class BrowserNavigator:
    runner: TabRunner
    allowed_schemes: Collection[str]
    user_hosts: Collection[str] | None = None

    async def open_url(self, url: str) -> None:
        step = url.strip().lower()
        valid_url = None if step in HISTORY_STEPS else validate_url(url, self.allowed_schemes)
        tabs = await self.runner.acquire_tabs()
        if valid_url and (origin := parse_origin(valid_url.removeprefix("view-source:"))):
            await tabs.guard.authorize_open(origin, tabs.visited_origins, self.user_hosts)
        if tabs.dialogs.opened.is_set():
            raise ActionError("busy", "A dialog is waiting. Take a `screenshot`, and answer it first.")
        timeout = _COMMIT_TIMEOUT + QUERY_TIMEOUT
        await self.runner.run_input(lambda tab: _navigate_tab(tab, valid_url, step), timeout, is_navigation=True)

    async def wait_for_content(self) -> Postcondition:
        """Waits only while a request is pending and the page looks unfinished, because a long poll never ends."""
        deadline = time.monotonic() + _CONTENT_TIMEOUT
        while True:
            match await self.runner.run_query(lambda tab: tab.evaluate_script(_LOAD_STATE_EXPRESSION)):
                case [bool(is_loaded), int(request_count), bool(is_busy), bool(is_empty), int(status)]:
                    if not (request_count and (is_busy or is_empty)) or time.monotonic() >= deadline:
                        break
                case _:
                    return Postcondition("not_checkable")
            await asyncio.sleep(0.1)
        if not is_loaded or request_count or is_busy:
            return Postcondition("not_checkable", "the page is still loading")
        return Postcondition("confirmed", f"the server answered with HTTP {status}" if status >= 400 else "")


async def _navigate_tab(tab: Tab, url: str | None, history_step: str) -> None:
    page, options = tab.page, {"wait_until": "commit", "timeout": _COMMIT_TIMEOUT * 1000}
    history_steps: dict[str, Any] = {"back": page.go_back, "forward": page.go_forward, "reload": page.reload}
    try:
        if not url and history_step != "reload":
            history = await tab.cdp.send("Page.getNavigationHistory")
            if not 0 <= history["currentIndex"] + (1 if history_step == "forward" else -1) < len(history["entries"]):
                raise ActionError("invalid_argument", f"The tab's history has no page to go {history_step} to.")
        await (page.goto(url, **options) if url else history_steps[history_step](**options))  # type: ignore[arg-type]
    except NavigationTimeout:
        try:
            await tab.cdp.send("Page.stopLoading")
        except Error:  # the current page hangs and blocks the navigation
            raise ActionError("timeout", UNRESPONSIVE_MESSAGE) from None
        raise ActionError(
            "timeout", f"The site did not respond within {_COMMIT_TIMEOUT:g} s. Check `url`, or retry."
        ) from None
    except Error as error:
        if "has been closed" in error.message:
            raise
        # These errors mean a download or a dialog, which the result reports.
        if not re.search("Download is starting|ERR_ABORTED|ERR_INVALID_AUTH_CREDENTIALS", error.message):
            raise ActionError("surface_error", f"The page did not open: {format_cause(error)}. Check `url`.") from None
