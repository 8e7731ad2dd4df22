"""Maps each client to its own `Session`."""

import asyncio
import time
from collections.abc import Hashable
from functools import partial
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER

from gui_protocol.errors import ActionError
from gui_server.mcp_server.stateless_clients import StatelessClient, StatelessClients
from gui_server.runtime.session import Session
from gui_server.runtime.surface_pool import SurfacePool
from gui_server.settings import ServerSettings

RequestContext = ServerRequestContext[Any]
MAX_CLIENTS = 32
_CLIENT_KEY = "clicksight.client"
_NAMING_ADVICE = "Add `?client=NAME` to the server's URL to identify a client."
_IDLE_TIMEOUT = 30 * 60  # seconds after which a connectionless client can be evicted


class ClientRegistry:
    def __init__(self, settings: ServerSettings) -> None:
        self.pool = SurfacePool(settings)
        self._sessions: dict[Hashable, Session] = {}
        self._stateless = StatelessClients()
        self._connectionless_keys: set[Hashable] = set()

    async def identify_request(self, ctx: RequestContext, call_next: CallNext) -> HandlerResult:
        """A middleware, because the ids of all requests identify a client, including those that need no session."""
        request, params = ctx.request, ctx.session.client_params
        if request and not request.query_params.get("client") and not ctx.session._connection.session_id:
            client_info = params.client_info.model_dump_json() if params else ""
            request.scope[_CLIENT_KEY] = self._stateless.identify_client(request, client_info, ctx.request_id)
        return await call_next(ctx)

    async def acquire_request_session(self, context: RequestContext) -> Session:
        """Identifies a Streamable HTTP client by `?client=`, or else by its MCP session id.

        Protocol 2026-07-28 has no sessions, so `identify_request` has identified its unnamed clients.
        """
        assert context.request
        name = context.request.query_params.get("client")
        connection = context.session._connection  # the SDK has no public hook for disconnection
        if name or not connection.session_id:
            key: Hashable = ("named", name) if name else context.request.scope.get(_CLIENT_KEY)
            if key is None:
                raise ActionError("busy", f"Several clients of this server cannot be told apart. {_NAMING_ADVICE}")
            session = await self.acquire_session(key)
            if key not in self._connectionless_keys and isinstance(key, StatelessClient) and key.may_be_duplicate:
                session.notices.append(f"This call counts as a new client, which has its own pages. {_NAMING_ADVICE}")
            self._connectionless_keys.add(key)
            return session
        key = context.request.headers[MCP_SESSION_ID_HEADER]
        if key not in self._sessions:
            connection.exit_stack.push_async_callback(partial(self.close_session, key))
        return await self.acquire_session(key)

    async def acquire_session(self, key: Hashable) -> Session:
        if key not in self._sessions and len(self._sessions) >= MAX_CLIENTS:
            for idle_key in list(self._connectionless_keys):
                if (
                    idle_key in self._sessions
                    and time.monotonic() - self._sessions[idle_key].last_used_at > _IDLE_TIMEOUT
                ):
                    await self.close_session(idle_key)
            # A client that cannot be recognized again leaves a session at each call, and must not fill the server.
            if len(self._sessions) >= MAX_CLIENTS and (unused := next(filter(_is_single_use, self._sessions), None)):
                await self.close_session(unused)
        if key not in self._sessions:
            if len(self._sessions) >= MAX_CLIENTS:
                raise ActionError(
                    "busy", f"This server already has {MAX_CLIENTS} clients. Close one, or start another server."
                )
            self._sessions[key] = Session(self.pool)
        return self._sessions[key]

    async def close_session(self, key: Hashable) -> None:
        self._connectionless_keys.discard(key)
        if session := self._sessions.pop(key, None):
            await asyncio.shield(session.close())

    async def close(self) -> None:
        if close_tasks := [asyncio.create_task(self.close_session(key)) for key in self._sessions]:
            await asyncio.wait(close_tasks, timeout=2)  # a page may hang
        await self.pool.close()


def _is_single_use(key: Hashable) -> bool:
    return isinstance(key, StatelessClient) and not key.returns_cookie and len(key.request_ids) <= 1
