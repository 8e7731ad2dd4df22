"""One client's pages, which of them is active, and the notices about them."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from playwright.async_api import Browser, BrowserContext, Download, Error, Page, Request, Response

from grounding import quote_text
from gui_server.security.origins import Origin, parse_origin
from gui_server.settings import ServerSettings
from gui_server.surfaces.browser.request_guard import RequestGuard
from gui_server.surfaces.browser.tabs import file_transfer
from gui_server.surfaces.browser.tabs.dialogs import DialogManager
from gui_server.surfaces.browser.tabs.page_log import PageLog
from gui_server.surfaces.browser.tabs.pending_tabs import PendingTabs
from gui_server.surfaces.browser.tabs.tab import Tab

_SCRIPT_DIRECTORY = Path(__file__).parent.with_name("injected")
_MAX_NOTICE_COUNT = 10


class TabManager:
    def __init__(
        self,
        browser: Browser,
        context: BrowserContext,
        settings: ServerSettings,
        guard: RequestGuard,
        count_repaints: bool,
    ) -> None:
        self.browser = browser
        self.context = context
        self.guard = guard
        self.visited_origins = {origin for page in context.pages if (origin := parse_origin(page.url))}
        """Of the pages and frames whose content the client may have read."""
        self._notices: list[str] = []
        self.log = PageLog(context, is_recording=settings.tools == "developer")
        self.dialogs = DialogManager(
            lambda: browser.new_page(**get_page_options(settings)),
            settings.files,
            self.add_notice,
            self.log.begin_action,
        )
        self._settings = settings
        self._recent_pages: list[Page] = []  # the active page is last
        self._tabs: dict[Page, asyncio.Task[Tab]] = {}
        self._download_count = 0
        self._denied_origins: set[Origin] = set()
        self.unreported_crash: str | None = None
        """Set from a crash until its notice is drained. Input must not go to the tab that replaces the crashed one."""
        self._pending_tabs = PendingTabs(self.add_notice)
        self._count_repaints = count_repaints
        self._preexisting_pages = set(context.pages)
        for page in context.pages:
            self._add_page(page)
        context.on("page", self._add_page)
        context.on("response", self._record_visit)
        context.on("requestfailed", self._report_denial)
        context.on("dialog", self.dialogs.handle_dialog)
        context.on("dialogclosed", self.dialogs.handle_dialog_closed)

    @classmethod
    async def create(
        cls,
        browser: Browser,
        context: BrowserContext,
        settings: ServerSettings,
        guard: RequestGuard,
        count_repaints: bool,
    ) -> Self:
        scripts = ["hit_test.js", "activity_tracker.js"] * (settings.sight == "auto") + ["select_popup.js"]
        if not settings.cdp:  # the user's browser keeps its native prompts
            scripts.append("permission_prompts.js")
        for script in scripts:
            await context.add_init_script(path=_SCRIPT_DIRECTORY / script)
        if guard.policy.has_lists:
            source = (_SCRIPT_DIRECTORY / "socket_guard.js").read_text(encoding="utf-8").strip()
            await context.add_init_script(f"{source}({guard.policy.serialize_lists()})")
        tabs = cls(browser, context, settings, guard, count_repaints)
        if not settings.cdp:
            await context.expose_function("clicksightPrompted", lambda kind: tabs.dialogs.report_prompt(str(kind)))
        return tabs

    @property
    def active_page(self) -> Page | None:
        return self._recent_pages[-1] if self._recent_pages else None

    def add_notice(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.append(notice)

    def drain_notices(self) -> list[str]:
        notices, self._notices = self._notices[-_MAX_NOTICE_COUNT:], []
        self.unreported_crash = None
        return notices + self.log.drain_errors()

    async def get_active_tab(self) -> Tab:
        """Returns the open dialog's tab if there is one, else the active page's."""
        if tab := await self.dialogs.get_tab():
            return tab
        page = self.active_page or await self.context.new_page()
        if (attach_task := self._tabs[page]).done() and attach_task.exception():
            # Chromium rejects commands while a page moves to another process, so a failure is not final.
            self._tabs[page] = asyncio.create_task(self._attach_tab(page))
        return await asyncio.shield(self._tabs[page])

    async def activate_page(self, page: Page) -> None:
        self._recent_pages.remove(page)
        self._recent_pages.append(page)
        await page.bring_to_front()

    def is_loading(self) -> bool:
        attach_task = self._tabs.get(self.active_page) if self.active_page else None
        if attach_task is None or self.dialogs.opened.is_set():
            return False
        if self._download_count or self._pending_tabs.target_ids or not attach_task.done():
            return True
        return not attach_task.exception() and attach_task.result().is_loading()

    async def _attach_tab(self, page: Page) -> Tab:
        is_preexisting = page in self._preexisting_pages
        if is_preexisting:  # loaded without the init scripts, and possibly suspended or unresponsive
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(
                    page.evaluate((_SCRIPT_DIRECTORY / "select_popup.js").read_text(encoding="utf-8")), 1
                )
        tab = await Tab.attach_page(page, self.log.begin_action, self._count_repaints)
        await self._pending_tabs.watch_targets(tab.cdp)
        if is_preexisting:  # this renews the page's URL loaders, which were created before the guard was attached
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(tab.cdp.send("Fetch.enable", {"patterns": [{"urlPattern": "none:"}]}), 1)
        return tab

    def _record_visit(self, response: Response) -> None:
        if response.request.is_navigation_request() and (origin := parse_origin(response.url)):
            self.visited_origins.add(origin)

    def _report_denial(self, request: Request) -> None:
        """Reports an origin once, except for navigations, because a page may retry its requests."""
        if "ERR_BLOCKED_BY_CLIENT" in (request.failure or "") and (origin := parse_origin(request.url)):
            if request.is_navigation_request() or origin not in self._denied_origins:
                self.add_notice(
                    f"A request to {quote_text(str(origin))} was blocked: {self.guard.explain_denial(origin)}."
                )
            self._denied_origins.add(origin)

    def _add_page(self, page: Page) -> None:
        if self._recent_pages and page not in self._preexisting_pages:
            self.add_notice("A new tab opened, and is now active.")
        self._recent_pages.append(page)
        self._tabs[page] = asyncio.create_task(self._attach_tab(page))
        self.dialogs.watch_page(page)
        page.on("close", self._remove_page)
        page.on("crash", self._handle_crash)
        page.on("download", self._handle_download)

    def _remove_page(self, page: Page) -> None:
        if page is self.active_page:
            self.add_notice("The active tab closed.")
        self._recent_pages.remove(page)
        self._tabs.pop(page).add_done_callback(lambda task: task.exception())  # a short-lived popup fails to attach

    async def _handle_crash(self, page: Page) -> None:
        if page is self.active_page:
            self.unreported_crash = "The page crashed."
        self.add_notice("A tab crashed. `open` its address again.")
        with suppress(Error):
            await page.close()

    async def _handle_download(self, download: Download) -> None:
        if self._settings.cdp and not self._settings.files and self.context is self.browser.contexts[0]:
            self.add_notice(f"The browser is downloading {quote_text(download.suggested_filename)} to its own folder.")
            return
        self._download_count += 1
        try:
            self.add_notice(await file_transfer.save_download(download, self._settings.files))
        finally:
            self._download_count -= 1


def get_page_options(settings: ServerSettings) -> dict[str, Any]:
    width, height = settings.viewport
    return {"viewport": {"width": width, "height": height}, "device_scale_factor": settings.scale}
