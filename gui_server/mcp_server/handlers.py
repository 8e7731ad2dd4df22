"""Handles MCP requests for tools, resources and the prompt."""

import asyncio
import base64
import logging
import time
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server

from gui_protocol.errors import ActionError
from gui_protocol.redaction import SECRET_NAMES_META_KEY
from gui_protocol.results import RESULT_META_KEY, USER_HOSTS_META_KEY, serialize_result
from gui_server.actions.registry import get_argument_models, parse_call
from gui_server.formatting import format_result, format_screen
from gui_server.mcp_server.client_registry import RequestContext
from gui_server.mcp_server.schemas import build_tool_list
from gui_server.runtime.session import Session
from gui_server.runtime.surface_pool import SurfacePool

type SessionGetter = Callable[[RequestContext], Awaitable[Session]]
_logger = logging.getLogger(__name__)
_PROGRESS_INTERVAL = 0.5  # seconds
_SCREENSHOT_URI, _ELEMENTS_URI = "clicksight://screenshot", "clicksight://elements"
_RESOURCES = [
    types.Resource(uri=_SCREENSHOT_URI, name="screenshot", description="The screen as it was last reported."),
    types.Resource(
        uri=_ELEMENTS_URI, name="elements", description="Its elements, one per line.", mime_type="text/plain"
    ),
]
_PROMPT = types.Prompt(
    name="operate",
    description="Do a task on the screen by observing and acting in turn.",
    arguments=[types.PromptArgument(name="task", description="What should be done.")],
)


class _Handlers:
    def __init__(self, pool: SurfacePool, get_session: SessionGetter) -> None:
        self._pool, self._get_session = pool, get_session
        file_name = "computer.md" if pool.settings.tools == "computer" else "instructions.md"
        self.instructions = Path(__file__).with_name(file_name).read_text(encoding="utf-8")
        self.instructions += pool.secrets.format_instructions()

    async def list_tools(self, context: RequestContext, params: object) -> types.ListToolsResult:
        self._pool.start_preload()
        tools, secrets = build_tool_list(self._pool.settings), self._pool.secrets
        for tool in tools:
            if secrets.bindings and tool.name in ("type", "computer"):  # some hosts ignore the server's instructions
                tool.description = f"{tool.description} {secrets.format_instructions()}"
                tool.meta = {SECRET_NAMES_META_KEY: list(secrets.bindings)}
        return types.ListToolsResult(tools=tools)

    async def call_tool(self, context: RequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in (tools := get_argument_models(self._pool.settings)):
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool. Use one of: {', '.join(tools)}.")
        try:
            return await self._execute_call(context, params)
        except ActionError as error:
            text = str(error)
        except Exception as error:
            _logger.exception("%s failed", params.name)
            text = f"`{params.name}` hit an internal {type(error).__name__}. Take a `screenshot` to see what was done."
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)

    async def _execute_call(self, context: RequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        session = await self._get_session(context)
        if isinstance(user_hosts := (params.meta or {}).get(USER_HOSTS_META_KEY), list):
            session.user_hosts = list(map(str, user_hosts))
        steps = parse_call(params.name, params.arguments or {}, self._pool.settings)
        progress_task = asyncio.create_task(_report_progress(context, session, params.name))
        try:
            result = await session.execute_steps(steps)
        finally:
            progress_task.cancel()
        content: list[types.ContentBlock] = [types.TextContent(text=format_result(steps, result))]
        if image := result.screen and result.screen.image:
            content.append(types.ImageContent(data=base64.b64encode(image.data).decode(), mime_type=image.mime_type))
        return types.CallToolResult(content=content, is_error=bool(result.failure), _meta=_build_meta(params, result))

    async def list_resources(self, context: RequestContext, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=_RESOURCES)

    async def read_resource(
        self, context: RequestContext, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri not in (_SCREENSHOT_URI, _ELEMENTS_URI):
            raise MCPError(types.INVALID_PARAMS, f"The resources are {_SCREENSHOT_URI} and {_ELEMENTS_URI}.")
        try:
            session = await self._get_session(context)
            screen = await session.get_last_screen("plain" if params.uri == _SCREENSHOT_URI else "none")
        except ActionError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        contents: types.BlobResourceContents | types.TextResourceContents
        if image := screen.image:
            blob = base64.b64encode(image.data).decode()
            contents = types.BlobResourceContents(uri=params.uri, blob=blob, mime_type=image.mime_type)
        else:
            text = "\n".join(format_screen(screen))
            contents = types.TextResourceContents(uri=params.uri, text=text, mime_type="text/plain")
        return types.ReadResourceResult(contents=[contents], _meta=_build_meta(params, screen))

    async def list_prompts(self, context: RequestContext, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_PROMPT])

    async def get_prompt(self, context: RequestContext, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name != _PROMPT.name:
            raise MCPError(types.INVALID_PARAMS, f"The only prompt is {_PROMPT.name!r}.")
        task = (params.arguments or {}).get("task")
        text = self.instructions + (f"\nDo this, and check the screen before you call it done: {task}" if task else "")
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])


async def _report_progress(context: RequestContext, session: Session, tool: str) -> None:
    start = time.monotonic()
    while True:
        await asyncio.sleep(_PROGRESS_INTERVAL)
        seconds = time.monotonic() - start
        await context.session.report_progress(seconds, None, f"{session.activity or tool}, {seconds:.0f} s")


def _build_meta(params: types.RequestParams, result: object) -> dict[str, Any] | None:
    """Uses `_meta`, because some hosts drop the image of a result that has `structuredContent`."""
    return {RESULT_META_KEY: serialize_result(result)} if RESULT_META_KEY in (params.meta or {}) else None


def build_server(pool: SurfacePool, get_session: SessionGetter) -> Server[Any]:
    """Uses the SDK's low-level server, because the high-level one rewrites string arguments and logs error texts."""
    handlers = _Handlers(pool, get_session)
    return Server(
        "clicksight",
        version=version("clicksight"),
        instructions=handlers.instructions,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )
