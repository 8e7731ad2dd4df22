"""Routes tool, resource and prompt requests to several servers."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, Self

from mcp import MCPError
from pydantic import TypeAdapter

from gui_agent.errors import AgentError
from gui_agent.servers.config import ServerEntry, create_default_server_entry
from gui_agent.servers.connection import Connection, ToolSet
from gui_agent.servers.consent import is_read_only, needs_consent
from gui_agent.servers.content import ToolOutcome, convert_blocks
from gui_agent.servers.tool_catalog import Route, build_catalog, make_unique_name
from gui_protocol.results import RESULT_META_KEY, USER_HOSTS_META_KEY, CallResult, ScreenState
from model_clients import Call, Tool, User

type ApprovalCallback = Callable[[Call], Awaitable[bool]]
_RESULT_REQUEST: Any = {RESULT_META_KEY: True}
_HOST_PATTERN = re.compile(
    r"(?:\[[\da-f:.]+\]|(?<=//)[\w.-]*\w|[\w-]+(?:\.[\w-]+)+|localhost|[\w-]+(?=:\d))(?::\d+)?", re.I
)
_CALL_RESULT, _SCREEN_STATE = TypeAdapter(CallResult), TypeAdapter(ScreenState)


class Toolbox:
    """Open it with `async with`.

    `servers` defaults to the built-in server on the browser. `fallback` also starts unless one of them is built-in.
    A call that needs consent runs if `yes` is True or `approve` returns True.
    """

    def __init__(
        self,
        servers: Mapping[str, ServerEntry] | None = None,
        fallback: ServerEntry | None = None,
        yes: bool = False,
        approve: ApprovalCallback | None = None,
    ) -> None:
        self._entries = dict(servers) if servers is not None else {"clicksight": create_default_server_entry()}
        self._fallback, self._is_preapproved, self._approve = fallback, yes, approve
        self._connections: list[Connection] = []
        self.routes: dict[str, Route] = {}
        """By the tool name that the model uses."""
        self.servers: dict[str, Connection] = {}
        self.failures: list[str] = []
        """A line for each server that did not start."""
        self.tools: list[Tool] = []
        self._call_meta: Any = dict(_RESULT_REQUEST)

    async def __aenter__(self) -> Self:
        try:
            await asyncio.gather(*(self._open_server(name, entry) for name, entry in self._entries.items()))
            if self._fallback and not any(server.is_builtin for server in self.servers.values()):
                await self._open_server(make_unique_name("clicksight", self._entries), self._fallback)
            if self.failures and not self.servers:
                raise AgentError(" ".join(self.failures))
        except BaseException:
            await self.__aexit__()
            raise
        self.servers = {server.name: server for server in self._connections if server.name in self.servers}
        self.routes, self.tools = build_catalog(self.servers.values())
        return self

    async def __aexit__(self, *error: object) -> None:
        await asyncio.gather(*(server.close_client() for server in self._connections))

    @property
    def instructions(self) -> str:
        return "\n\n".join(filter(None, (server.client.instructions for server in self.servers.values())))

    @property
    def tool_set(self) -> ToolSet | None:
        """The `--tools` value of the first built-in server."""
        return next((server.tool_set for server in self.servers.values() if server.is_builtin), None)

    def add_user_message(self, text: str) -> None:
        """After a public page, a built-in server then opens only the private addresses that such a message names."""
        self._call_meta[USER_HOSTS_META_KEY] = sorted(
            {*self._call_meta.get(USER_HOSTS_META_KEY, ()), *_HOST_PATTERN.findall(text)}
        )

    def is_read_only(self, call: Call) -> bool:
        return call.name not in self.routes or is_read_only(self.routes[call.name].tool)

    async def authorize_call(self, call: Call) -> str | None:
        """Returns why `call` is invalid or denied, or None if it may run. Requests approval if needed."""
        if call.problem:
            return call.problem
        if not any(tool.name == call.name for tool in self.tools):
            return f"There is no such tool. Use one of: {', '.join(tool.name for tool in self.tools)}."
        route = self.routes.get(call.name)
        if (
            self._is_preapproved
            or not route
            or not needs_consent(*route, call)
            or (self._approve and await self._approve(call))
        ):
            return None
        return "The user did not allow this, so it was not done. Do not try another way; ask them."

    async def call_tool(self, call: Call, on_progress: Callable[[str], None] = lambda text: None) -> ToolOutcome:
        """Executes `call` without `authorize_call`. Every failure is returned with `is_error` set."""

        async def report_progress(progress: float, total: float | None, message: str | None) -> None:
            fraction = f"{progress:g} of {total:g}" if total else ""
            on_progress(f"{fraction} {message or ''}".strip() or f"{progress:g}")

        if call.name not in self.routes:
            return await self._call_resource_tool(call)
        server, tool = self.routes[call.name]
        try:
            meta = self._call_meta if server.is_builtin else None
            response = await server.client.call_tool(
                tool.name, call.arguments, progress_callback=report_progress, meta=meta
            )
            result_json = (response.meta or {}).get(RESULT_META_KEY) if server.is_builtin else None
            result = _CALL_RESULT.validate_python(result_json) if result_json else None
        except Exception as error:  # the server may have exited, or sent an invalid response
            return ToolOutcome(call, f"The server {server.name!r} failed: {server.format_error(error)}", is_error=True)
        text, images = convert_blocks(response.content)
        if not text and response.structured_content is not None:
            text = json.dumps(response.structured_content, ensure_ascii=False)
        return ToolOutcome(call, text, images, response.is_error, result)

    async def list_items(self, *kinds: str) -> list[str]:
        """Returns a line for each item of `kinds`: "resources", "resource_templates" or "prompts"."""
        lines = []
        for server in self.servers.values():
            for kind in kinds:
                with suppress(MCPError):  # the server has exited, or does not implement that list
                    for item in await server.list_items(kind):
                        key = getattr(item, "uri", None) or getattr(item, "uri_template", item.name)
                        arguments = "".join(
                            f" {argument.name}=…" for argument in getattr(item, "arguments", None) or ()
                        )
                        lines.append(f"{server.name} {key}{arguments}: {item.description or item.name}")
        return lines

    async def read_resource(self, server: str, uri: str) -> User:
        resource = await self._send_request(server, lambda client: client.read_resource(uri, cache_mode="bypass"))
        return User(*convert_blocks(resource.contents))

    async def read_last_screen(self, server: str) -> ScreenState | None:
        """Returns the screen that the built-in `server` last reported, without a new observation."""
        resource = await self._send_request(
            server,
            lambda client: client.read_resource("clicksight://elements", meta=_RESULT_REQUEST, cache_mode="bypass"),
        )
        screen_json = (resource.meta or {}).get(RESULT_META_KEY)
        return _SCREEN_STATE.validate_python(screen_json) if screen_json else None

    async def get_prompt(self, server: str, name: str, arguments: dict[str, str] | None = None) -> User:
        prompt = await self._send_request(server, lambda client: client.get_prompt(name, arguments))
        return User(*convert_blocks(message.content for message in prompt.messages))

    async def _send_request(self, name: str, request: Callable[[Any], Awaitable[Any]]) -> Any:
        if name not in self.servers:
            raise AgentError(f"There is no server {name!r}. The servers are: {', '.join(self.servers)}.")
        try:
            return await request(self.servers[name].client)
        except Exception as error:  # as in `call_tool`
            raise AgentError(f"The server {name!r} failed: {self.servers[name].format_error(error)}") from error

    async def _call_resource_tool(self, call: Call) -> ToolOutcome:
        if not call.arguments.get("uri"):
            return ToolOutcome(
                call, "\n".join(await self.list_items("resources", "resource_templates")) or "There are none."
            )
        try:
            resource = await self.read_resource(str(call.arguments.get("server")), str(call.arguments["uri"]))
        except AgentError as error:
            return ToolOutcome(call, str(error), is_error=True)
        return ToolOutcome(call, resource.text, resource.pictures)

    async def _open_server(self, name: str, entry: ServerEntry) -> None:
        self._connections.append(server := Connection(name, entry))
        try:
            await server.open_client()
        except AgentError as error:
            self.failures.append(str(error))
        else:
            self.servers[name] = server
