"""Implements `DevTools` for the active tab."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error

from grounding import quote_text
from gui_protocol.errors import ActionError
from gui_server.security.credentials import mask_body, mask_credentials, mask_headers
from gui_server.surfaces.browser.tab_runner import QUERY_TIMEOUT, TabRunner
from gui_server.surfaces.browser.tabs.page_log import MAX_ENTRY_COUNT, LoggedRequest, TabBuffers, truncate_text
from gui_server.surfaces.browser.tabs.tab import Tab
from gui_server.surfaces.devtools import ConsoleEntry, RequestDetails, RequestSummary

_MAX_VALUE_LENGTH = 12_000  # characters of a body or a value
_MAX_BODY_BYTES = 5_000_000
_EVALUATION_TIMEOUT = 10.0  # seconds
_OBJECT_GROUP = "clicksight-evaluate"
_SERIALIZE_FUNCTION = """async function (maxLength) {
  const value = await (typeof this === 'function' ? this() : this);
  const convert = (_, item) => item instanceof Element ? item.outerHTML
    : [Map, Set, NodeList, HTMLCollection].some(type => item instanceof type) ? [...item]
    : item instanceof Error || typeof item === 'bigint' ? String(item) : item;
  try { return (JSON.stringify(value, convert) ?? 'undefined').slice(0, maxLength); } catch { return String(value); }
}"""


@dataclass(frozen=True)
class BrowserDevTools:
    runner: TabRunner

    async def list_console_entries(self) -> list[ConsoleEntry]:
        return list((await self._get_buffers()).console)

    async def list_requests(self) -> list[RequestSummary]:
        return [logged.build_summary() for logged in (await self._get_buffers()).requests.values()]

    async def read_request(self, number: int) -> RequestDetails:
        logged = next((r for r in (await self._get_buffers()).requests.values() if r.number == number), None)
        if logged is None:
            message = f"request={number} is not among the last {MAX_ENTRY_COUNT} requests of the active tab."
            raise ActionError("invalid_argument", message)
        request, response = logged.request, logged.response
        request_headers, response_headers = request.headers, response.headers if response else {}
        response_body = "(not available)"
        with suppress(Error, TimeoutError):  # Chromium discards bodies when the page navigates
            async with asyncio.timeout(QUERY_TIMEOUT):
                if response:
                    request_headers, response_headers = await request.all_headers(), await response.all_headers()
                response_body = await _read_response_body(logged)
        return RequestDetails(
            logged.build_summary(),
            mask_headers(request_headers),
            _decode_body(request.post_data_buffer or b""),
            mask_headers(response_headers),
            response_body,
        )

    async def evaluate_expression(self, expression: str) -> str:
        """Runs as input, because a query is retried and `expression` may have side effects."""
        if (await self.runner.acquire_tabs()).dialogs.opened.is_set():
            raise ActionError("busy", "A dialog is waiting. Take a `screenshot`, and answer it first.")
        value = "(no value: the page opened a dialog or closed)"

        async def run_expression(tab: Tab) -> None:
            nonlocal value
            try:
                value = await asyncio.wait_for(_evaluate_in_tab(tab, expression), _EVALUATION_TIMEOUT)
            except TimeoutError:
                await tab.cdp.send("Runtime.terminateExecution")
                raise ActionError("timeout", f"`expression` did not finish within {_EVALUATION_TIMEOUT:g} s.") from None

        await self.runner.run_input(run_expression, _EVALUATION_TIMEOUT + QUERY_TIMEOUT)
        return truncate_text(mask_credentials(value), _MAX_VALUE_LENGTH)

    async def _get_buffers(self) -> TabBuffers:
        tabs = await self.runner.acquire_tabs()
        return tabs.log.get_buffers(tabs.active_page)


async def _read_response_body(logged: LoggedRequest) -> str:
    if not (logged.response and logged.is_finished):
        return "(not received)"
    if (size := (await logged.request.sizes())["responseBodySize"]) > _MAX_BODY_BYTES:
        return f"({size} bytes)"
    return _decode_body(await logged.response.body())


def _decode_body(body: bytes) -> str:
    if len(body) > _MAX_BODY_BYTES or b"\0" in body:
        return f"({len(body)} bytes)"
    return truncate_text(mask_body(body.decode(errors="replace")), _MAX_VALUE_LENGTH)


async def _evaluate_in_tab(tab: Tab, expression: str) -> str:
    """Evaluates as the console does, with top-level `await`. Awaits a promise, and calls a function."""
    options = {"expression": expression, "replMode": True, "awaitPromise": True, "objectGroup": _OBJECT_GROUP}
    result = _check_result(await tab.cdp.send("Runtime.evaluate", options))
    if "value" in result:
        return json.dumps(result["value"], ensure_ascii=False)
    if result["type"] not in ("object", "function"):
        return str(result.get("description", result["type"]))
    call = {"objectId": result["objectId"], "functionDeclaration": _SERIALIZE_FUNCTION, "awaitPromise": True}
    response = await tab.cdp.send("Runtime.callFunctionOn", call | {"arguments": [{"value": 2 * _MAX_VALUE_LENGTH}]})
    await tab.cdp.send("Runtime.releaseObjectGroup", {"objectGroup": _OBJECT_GROUP})
    return str(_check_result(response).get("value"))


def _check_result(response: dict[str, Any]) -> dict[str, Any]:
    if details := response.get("exceptionDetails"):
        exception = details.get("exception", {})
        text = mask_credentials(str(exception.get("description") or exception.get("value") or details["text"]))
        raise ActionError("surface_error", f"`expression` threw {quote_text(truncate_text(text, 500))}.")
    return dict(response["result"])
