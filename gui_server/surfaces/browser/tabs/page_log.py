"""Records each page's console messages and requests, and the errors that an action causes."""

import itertools
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from playwright.async_api import BrowserContext, ConsoleMessage, Error, Page, Request, Response, WebError

from grounding import quote_text
from gui_server.security.credentials import mask_credentials
from gui_server.security.url_policy import redact_url
from gui_server.surfaces.browser.tabs.tab import TRACKED_RESOURCE_TYPES
from gui_server.surfaces.devtools import ConsoleEntry, RequestSummary

MAX_ENTRY_COUNT = 500  # console messages, and requests, of one tab
_MAX_MESSAGE_LENGTH = 2000
_MAX_URL_LENGTH = 500
_MAX_NOTICE_LENGTH = 200
_UNREPORTED_FAILURES = ("net::ERR_ABORTED", "net::ERR_BLOCKED_BY_CLIENT")  # cancelled by the page; blocked by policy


@dataclass
class LoggedRequest:
    number: int
    request: Request
    response: Response | None = None
    is_finished: bool = False

    def build_summary(self) -> RequestSummary:
        request, status = self.request, self.response.status if self.response else 0
        outcome = str(status) if status >= 400 else request.failure or str(status or "pending")
        url = truncate_text(mask_credentials(request.url), _MAX_URL_LENGTH)
        is_failed = status >= 400 or request.failure not in (None, "net::ERR_ABORTED")
        return RequestSummary(self.number, request.method, url, request.resource_type, outcome, is_failed)


@dataclass
class TabBuffers:
    console: deque[ConsoleEntry] = field(default_factory=lambda: deque(maxlen=MAX_ENTRY_COUNT))
    requests: dict[Request, LoggedRequest] = field(default_factory=dict)


class PageLog:
    """An action lasts from `begin_action` until `drain_errors`. Without `is_recording`, the buffers stay empty."""

    def __init__(self, context: BrowserContext, is_recording: bool) -> None:
        self._buffers: dict[Page, TabBuffers] = {}
        self._request_numbers = itertools.count(1)
        self._is_action_running = False
        self._action_requests: deque[Request] = deque(maxlen=MAX_ENTRY_COUNT)
        self._first_error, self._error_count = "", 0
        self._is_recording = is_recording
        context.on("request", self._handle_request)
        context.on("response", self._handle_response)
        context.on("requestfailed", self._handle_failure)
        context.on("weberror", self._handle_exception)
        if is_recording:
            context.on("requestfinished", self._handle_finish)
            context.on("console", self._handle_message)

    def begin_action(self) -> None:
        self._is_action_running = True

    def drain_errors(self) -> list[str]:
        """Returns at most one line. A request that fails after its action has ended is reported by a later call."""
        error, count = self._first_error, self._error_count
        self._is_action_running, self._first_error, self._error_count = False, "", 0
        return [error + f" (and {count - 1} more)" * (count > 1)] if count else []

    def get_buffers(self, page: Page | None) -> TabBuffers:
        if page is None or page.is_closed():
            return TabBuffers()
        if page not in self._buffers:
            self._buffers[page] = TabBuffers()
            page.once("close", self._remove_buffers)
        return self._buffers[page]

    def _remove_buffers(self, page: Page) -> None:
        del self._buffers[page]

    def _get_requests(self, request: Request) -> dict[Request, LoggedRequest]:
        if self._is_recording:
            with suppress(Error):  # the request of a service worker, or the first of a popup, has no page
                return self.get_buffers(request.frame.page).requests
        return {}

    def _handle_request(self, request: Request) -> None:
        if self._is_action_running and request.resource_type in TRACKED_RESOURCE_TYPES:
            self._action_requests.append(request)
        requests = self._get_requests(request)
        requests[request] = LoggedRequest(next(self._request_numbers), request)
        if len(requests) > MAX_ENTRY_COUNT:
            del requests[next(iter(requests))]

    def _handle_response(self, response: Response) -> None:
        if logged := self._get_requests(response.request).get(response.request):
            logged.response = response
        if response.status >= 400:
            self._report_request(response.request, str(response.status))

    def _handle_finish(self, request: Request) -> None:
        if logged := self._get_requests(request).get(request):
            logged.is_finished = True

    def _handle_failure(self, request: Request) -> None:
        if not (failure := request.failure or "").startswith(_UNREPORTED_FAILURES):
            self._report_request(request, failure)

    def _report_request(self, request: Request, outcome: str) -> None:
        if request in self._action_requests:
            self._action_requests.remove(request)
            self._add_error(
                f"Request failed with {outcome}: {quote_text(f'{request.method} {redact_url(request.url)}')}"
            )

    def _handle_exception(self, event: WebError) -> None:
        error = event.error
        text = f"{error.name}: {error.message}" if error.name else error.message
        if self._is_action_running:
            self._add_error(
                f"Uncaught exception: {quote_text(truncate_text(mask_credentials(text), _MAX_NOTICE_LENGTH))}"
            )
        if self._is_recording:
            self._add_entry(event.page, "exception", error.stack or text)

    def _handle_message(self, message: ConsoleMessage) -> None:
        location = message.location
        source = f"{redact_url(location['url'])}:{location['lineNumber'] + 1}" if location["url"] else ""
        self._add_entry(message.page, message.type, message.text, source)

    def _add_entry(self, page: Page | None, level: str, text: str, source: str = "") -> None:
        text = truncate_text(mask_credentials(text[: 2 * _MAX_MESSAGE_LENGTH]), _MAX_MESSAGE_LENGTH)
        self.get_buffers(page).console.append(ConsoleEntry(level, text, source))

    def _add_error(self, line: str) -> None:
        self._first_error, self._error_count = self._first_error or line, self._error_count + 1


def truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[:max_length] + "…"
