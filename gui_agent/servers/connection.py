"""The connection to one MCP server. Each has its own task, so that they open concurrently and close in any order."""

import asyncio
import re
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import IO, Any, Literal
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from gui_agent.errors import AgentError
from gui_agent.servers.config import ServerEntry, is_secret_variable
from gui_protocol.redaction import SECRET_NAMES_META_KEY

type ToolSet = Literal["default", "minimal", "computer", "developer"]
_START_TIMEOUT = 60  # seconds, which npx may need to fetch a server
_MAX_PAGES = 1000
_MAX_EVENT_BYTES = 32 << 20


class Connection:
    client: Client

    def __init__(self, name: str, entry: ServerEntry) -> None:
        self.name, self.entry = name, entry
        self.tools: list[types.Tool] = []
        self.is_builtin = False
        self._close_requested = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def tool_set(self) -> ToolSet:
        """The `--tools` value of a built-in server."""
        if self.has_tool("evaluate"):
            return "developer"
        return "computer" if self.has_tool("computer") else "default" if self.has_tool("batch") else "minimal"

    @property
    def surfaces(self) -> tuple[str, ...]:
        """The surfaces of a built-in server. Only a server with both has a `surface` parameter."""
        parameters = {name for tool in self.tools for name in tool.input_schema.get("properties", {})}
        if "surface" in parameters:
            return "desktop", "browser"
        # A desktop has `open` only in the tool sets whose `screenshot` has `monitor`.
        return ("browser",) if self.has_tool("open") and "monitor" not in parameters else ("desktop",)

    @property
    def secret_names(self) -> set[str]:
        """The placeholders that a built-in server substitutes."""
        return {name for tool in self.tools for name in (tool.meta or {}).get(SECRET_NAMES_META_KEY, ())}

    def has_tool(self, name: str) -> bool:
        return any(tool.name == name for tool in self.tools)

    async def open_client(self) -> None:
        ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._run_client(ready))
        try:
            await asyncio.wait_for(ready, _START_TIMEOUT)
        except TimeoutError:
            raise AgentError(f"The server {self.name!r} did not answer within {_START_TIMEOUT} s.") from None
        finally:
            if ready.cancelled():
                self._task.cancel()

    async def close_client(self) -> None:
        self._close_requested.set()
        if self._task:
            await asyncio.wait([self._task])

    async def list_items(self, kind: str) -> list[Any]:
        """Returns all pages of `kind`: "tools", "resources", "resource_templates" or "prompts"."""
        if getattr(self.client.server_capabilities, kind.replace("_template", "")) is None:
            return []
        list_page: Callable[..., Awaitable[Any]] = getattr(self.client, f"list_{kind}")
        items, cursors = [], [None]
        while len(cursors) <= _MAX_PAGES:
            page = await list_page(cursor=cursors[-1])
            items += getattr(page, kind)
            if not page.next_cursor or page.next_cursor in cursors:
                break
            cursors.append(page.next_cursor)
        return items

    def format_error(self, error: BaseException) -> str:
        """Returns one line, without the URLs and secrets that libraries and servers echo."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return self._redact_secrets(str(error).partition("\n")[0] or type(error).__name__)

    async def _run_client(self, ready: asyncio.Future[None]) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                async with AsyncExitStack() as stack:
                    self.entry = self.entry.expand_variables()
                    self.client = await stack.enter_async_context(Client(await self._create_transport(stack, log)))
                    self.is_builtin = getattr(self.client.server_info, "name", "") == "clicksight"
                    self.tools = await self.list_items("tools")
                    ready.set_result(None)
                    await self._close_requested.wait()
            except Exception as error:  # a process, three transports and the protocol share no narrower base
                if not ready.done():  # after startup, each call reports the failure
                    log.seek(0)
                    last_log_line = self._redact_secrets("".join(log.read().strip().splitlines()[-1:]))[:300]
                    message = f"The server {self.name!r} did not start: {self.format_error(error)}. {last_log_line}"
                    ready.set_exception(AgentError(message.strip()))

    async def _create_transport(self, stack: AsyncExitStack, log: IO[str]) -> Any:
        entry = self.entry
        if entry.command:
            parameters = StdioServerParameters(command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd)
            return stdio_client(parameters, errlog=log)  # type: ignore[arg-type]
        assert entry.url
        if entry.type == "sse" or (not entry.type and urlsplit(entry.url).path.rstrip("/").endswith("/sse")):
            return sse_client(entry.url, entry.headers, sse_read_timeout=86_400, max_sse_event_size=_MAX_EVENT_BYTES)
        http_client = httpx2.AsyncClient(headers=entry.headers, timeout=httpx2.Timeout(30, read=None))
        await stack.enter_async_context(http_client)
        return streamable_http_client(entry.url, http_client=http_client, max_sse_event_size=_MAX_EVENT_BYTES)

    def _redact_secrets(self, text: str) -> str:
        secret_values = [*self.entry.headers.values(), *(v for k, v in self.entry.env.items() if is_secret_variable(k))]
        for secret in (word for value in secret_values for word in value.split() if len(word) > 7):
            text = text.replace(secret, "…")
        return re.sub(r"\w+://\S+", "…", text)
