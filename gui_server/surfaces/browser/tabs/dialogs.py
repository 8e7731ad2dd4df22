"""Renders native dialogs, which screenshots omit, as a page that the usual tools can read and operate."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib import parse

from playwright.async_api import Dialog, Error, FileChooser, Page, Response

from grounding import quote_text
from gui_server.surfaces.browser.tabs.file_transfer import NO_DIRECTORY_MESSAGE, list_upload_files
from gui_server.surfaces.browser.tabs.tab import Tab

type DialogResponse = list[str] | None  # None means Cancel
_PROMPT_NOTICES = {
    "print": "The page asked to print, which cannot be done from here.",
    "location": "The page asked for the location, which only the user can allow.",
    "camera": "The page asked for the camera or the microphone, which only the user can allow.",
    "notifications": "The page asked to send notifications, which only the user can allow.",
}


@dataclass
class _PendingDialog:
    source: Dialog | FileChooser | Response
    page: Page | None
    view_data: dict[str, Any]
    send_response: Callable[[DialogResponse], Awaitable[None]]
    closed: asyncio.Event = field(default_factory=asyncio.Event)


class DialogManager:
    def __init__(
        self,
        create_page: Callable[[], Awaitable[Page]],
        files_directory: Path | None,
        add_notice: Callable[[str], None],
        on_action: Callable[[], None],
    ) -> None:
        self.opened = asyncio.Event()
        """Set while a dialog is open."""
        self._create_page = create_page
        self._files_directory = files_directory
        self._add_notice = add_notice
        self._on_action = on_action
        self._pending: list[_PendingDialog] = []
        self._display_lock = asyncio.Lock()
        self._tab: Tab | None = None

    def watch_page(self, page: Page) -> None:
        page.on("filechooser", self._handle_file_chooser)
        page.on("response", self._handle_auth_challenge)
        page.on("close", lambda _: self._close_matching(lambda pending_dialog: pending_dialog.page is page))

    def report_prompt(self, prompt_kind: str) -> None:
        if prompt_kind in _PROMPT_NOTICES:
            self._add_notice(_PROMPT_NOTICES[prompt_kind])

    def handle_dialog_closed(self, dialog: Dialog) -> None:
        """In a headed browser, the user may close the native dialog."""
        self._close_matching(lambda pending_dialog: pending_dialog.source is dialog)

    async def get_tab(self) -> Tab | None:
        """Returns the tab that displays the open dialog, once it is rendered."""
        while self._pending and self._tab is None:
            await asyncio.sleep(0.01)
        return self._tab

    async def handle_dialog(self, dialog: Dialog) -> None:
        async def send_response(response: DialogResponse) -> None:
            await (dialog.dismiss() if response is None else dialog.accept(response[0]))

        message = "Leave this page? Changes may not be saved." if dialog.type == "beforeunload" else dialog.message
        self._add_notice(f"A dialog ({dialog.type}) is waiting for an answer: {quote_text(message[:300])}")
        view_data = {"kind": dialog.type, "message": message, "text": dialog.default_value, "files": []}
        await self._run_dialog(_PendingDialog(dialog, dialog.page, view_data, send_response))

    async def _handle_file_chooser(self, chooser: FileChooser) -> None:
        choices = list_upload_files(self._files_directory)

        async def send_response(response: DialogResponse) -> None:
            if response:
                await chooser.set_files([choices[name] for name in response])

        empty_message = "The --files directory is empty." if self._files_directory else NO_DIRECTORY_MESSAGE
        message = "Choose what to upload." if choices else empty_message
        self._add_notice("A file chooser is waiting for an answer.")
        view_data = {"kind": "file", "message": message, "files": list(choices), "multiple": chooser.is_multiple()}
        await self._run_dialog(_PendingDialog(chooser, chooser.page, view_data, send_response))

    async def _handle_auth_challenge(self, challenge: Response) -> None:
        """Shows a login dialog for a top-level HTTP 401 with Basic or Digest authentication."""
        if challenge.status != 401 or not challenge.request.is_navigation_request() or challenge.frame.parent_frame:
            return
        if not challenge.headers.get("www-authenticate", "").lower().startswith(("basic", "digest")):
            return
        page, url = challenge.frame.page, parse.urlsplit(challenge.url)
        host = url.netloc.rpartition("@")[2]

        async def send_response(response: DialogResponse) -> None:
            if response:  # Chromium caches the credentials, and a page whose URL contains them cannot make requests
                for netloc in ("{}:{}@".format(*(parse.quote(part, "") for part in response)) + host, host):
                    await page.goto(url._replace(netloc=netloc).geturl(), wait_until="commit")

        self._add_notice("A sign-in dialog is waiting for an answer.")
        view_data = {"kind": "login", "message": f"Sign in to {host}", "files": []}
        await self._run_dialog(_PendingDialog(challenge, page, view_data, send_response))

    def _close_matching(self, predicate: Callable[[_PendingDialog], bool]) -> None:
        for pending_dialog in self._pending:
            if predicate(pending_dialog):
                pending_dialog.closed.set()

    async def _run_dialog(self, pending_dialog: _PendingDialog) -> None:
        self._pending.append(pending_dialog)
        self.opened.set()
        async with self._display_lock:
            page, response = None, None
            with suppress(Error):  # the browser or the dialog's page closed, which counts as Cancel
                page = await self._create_page()
                response = await self._show_dialog(page, pending_dialog)
            self._tab = None
            self._pending.remove(pending_dialog)
            if not self._pending:
                self.opened.clear()
            with suppress(Error):
                await pending_dialog.send_response(response)
            if page:
                with suppress(Error):
                    await page.close()

    async def _show_dialog(self, page: Page, pending_dialog: _PendingDialog) -> DialogResponse:
        await page.set_content(
            Path(__file__).parents[1].joinpath("injected", "dialog.html").read_text(encoding="utf-8")
        )
        await page.evaluate("data => showDialog(data)", pending_dialog.view_data)
        tab = await Tab.attach_page(page, self._on_action)
        await tab.capture_pixels()
        self._tab = tab
        result_task = asyncio.create_task(page.evaluate("dialogResponse"))
        closed = asyncio.create_task(pending_dialog.closed.wait())
        done, unfinished = await asyncio.wait([result_task, closed], return_when=asyncio.FIRST_COMPLETED)
        for task in unfinished:
            task.cancel()
        result: DialogResponse = result_task.result() if result_task in done else None
        return result
