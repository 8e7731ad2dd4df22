"""Launches or connects to the shared browser, and allocates one context per client."""

import asyncio
import os
import sys
from contextlib import suppress
from typing import Any
from urllib.request import getproxies

from playwright.async_api import Browser, Error, Playwright, async_playwright

from grounding import get_chromium_options
from gui_protocol.errors import ActionError
from gui_server.security.network_policy import NetworkPolicy
from gui_server.security.origins import Origin, parse_origin
from gui_server.settings import ServerSettings
from gui_server.surfaces.browser.request_guard import RequestGuard
from gui_server.surfaces.browser.running_browser import connect_running_browser
from gui_server.surfaces.browser.tabs.tab_manager import TabManager, get_page_options
from gui_server.surfaces.desktop.driver_selection import has_display


class BrowserLauncher:
    """With --profile or --cdp, the default context has the logins. One client at a time acquires it."""

    def __init__(self, settings: ServerSettings, policy: NetworkPolicy) -> None:
        self._guard = RequestGuard(policy)
        self._settings = settings
        self._headless = settings.headless or settings.virtual is not None or not has_display()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._default_tabs: TabManager | None = None
        self._is_default_acquired = False
        self._lock = asyncio.Lock()

    async def acquire_context(self) -> TabManager:
        async with self._lock:
            if self._browser is None or not self._browser.is_connected():
                await self.close()
                self._browser = await self._start_browser()
            if self._default_tabs and not self._is_default_acquired:
                self._is_default_acquired = True
                return self._default_tabs
            context = await self._browser.new_context(**self._context_options)
            tabs = await TabManager.create(
                self._browser, context, self._settings, self._guard, self._can_count_repaints
            )
            if self._default_tabs:
                tabs.add_notice("Another client is using the browser's profile, so this one has no logins.")
            return tabs

    def is_connected(self, tabs: TabManager) -> bool:
        return tabs.browser is self._browser and tabs.browser.is_connected()

    async def check_connection(self) -> None:
        """Detects a dead Playwright driver, after which `Browser.is_connected` still returns True."""
        if browser := self._browser:
            try:
                await (await asyncio.wait_for(browser.new_browser_cdp_session(), 2)).detach()
            except (Error, TimeoutError) as error:  # a remote browser may reject the session while connected
                if browser is self._browser and "has been closed" in str(error):
                    self._browser = None

    async def release_context(self, tabs: TabManager) -> None:
        if tabs is self._default_tabs:
            self._is_default_acquired = False
        else:
            with suppress(Error):
                await tabs.context.close()

    async def close(self) -> None:
        """With --cdp, disconnects and leaves the browser running."""
        if self._default_tabs and self._settings.profile:
            with suppress(Error):
                await self._default_tabs.context.close()  # flushes the profile to disk
        playwright, self._playwright, self._default_tabs, self._is_default_acquired = (
            self._playwright,
            None,
            None,
            False,
        )
        if playwright:
            await playwright.stop()

    @property
    def _context_options(self) -> dict[str, Any]:
        return get_page_options(self._settings) | {"accept_downloads": self._settings.files is not None}

    @property
    def _can_count_repaints(self) -> bool:
        """False for a headed browser, whose page changes without repaints while the window is hidden."""
        return self._settings.sight == "auto" and not self._settings.cdp and self._headless

    async def _start_browser(self) -> Browser:
        self._playwright = await async_playwright().start()
        browser = await (self._connect_browser if self._settings.cdp else self._launch_browser)(self._playwright)
        try:
            await self._guard.attach_browser(browser)
        except Error:
            message = "The browser does not allow its requests to be checked, so it was not used."
            raise ActionError("surface_unavailable", message) from None
        if browser.contexts:
            self._default_tabs = await TabManager.create(
                browser, browser.contexts[0], self._settings, self._guard, self._can_count_repaints
            )
        return browser

    async def _connect_browser(self, playwright: Playwright) -> Browser:
        if self._settings.cdp == "auto":
            return await connect_running_browser(playwright, keeps_defaults=self._settings.files is None)
        try:
            browser = await playwright.chromium.connect_over_cdp(self._settings.cdp or "", timeout=15_000)
        except Error:
            # Playwright's message repeats the URL, which may contain an API key.
            raise ActionError(
                "surface_unavailable", "No browser answers at the --cdp address. Ask the user to check it."
            ) from None
        if self._settings.files is None:
            # Playwright redirects all downloads, including the user's, to a temporary directory.
            with suppress(Error):
                session = await browser.new_browser_cdp_session()
                await session.send("Browser.setDownloadBehavior", {"behavior": "default"})
        return browser

    async def _launch_browser(self, playwright: Playwright) -> Browser:
        scale, profile = self._settings.scale, self._settings.profile
        # The flag makes captures use the device scale factor. The server closes the browser on SIGINT.
        flags = [f"--force-device-scale-factor={scale}"] * (scale != 1)
        if self._guard.policy.has_lists:  # for what interception misses: workers' WebSockets, and preconnections
            flags.append(f"--host-resolver-rules={self._guard.policy.build_resolver_rules(_list_proxies())}")
        options = get_chromium_options(playwright, flags)
        options |= {"headless": self._headless, "handle_sigint": False}
        try:
            if profile is None:
                return await playwright.chromium.launch(**options)
            profile.mkdir(0o700, parents=True, exist_ok=True)
            context = await playwright.chromium.launch_persistent_context(profile, **options, **self._context_options)
            assert context.browser
            return context.browser
        except (Error, OSError) as error:
            raise ActionError(
                "surface_unavailable", f"The browser did not start. {self._explain_launch_error(str(error))}"
            ) from error

    def _explain_launch_error(self, message: str) -> str:
        if "ProcessSingleton" in message or "already in use" in message or "existing browser session" in message:
            return "Another browser is using the --profile directory. Close it, or connect with --cdp."
        if sys.platform == "linux" and os.geteuid() != 0 and "sandbox" in message.lower():
            cause = "This system blocks the browser's sandbox; install Chromium or Chrome as a system package."
        else:
            cause = message.splitlines()[0]
        return f"{cause} Run `clicksight doctor`{'' if self._headless else ', or serve with --headless'}."


def _list_proxies() -> list[Origin]:
    """Returns the addresses of the system's proxies, which the browser must be able to resolve."""
    authorities = (url.rpartition("://")[2] for scheme, url in getproxies().items() if scheme != "no")
    return [origin for authority in authorities if (origin := parse_origin(f"http://{authority}"))]
