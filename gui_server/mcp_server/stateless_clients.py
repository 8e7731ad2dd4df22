"""Tells apart the unnamed clients of the protocol that has no sessions."""

import secrets
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MAX_TRACKED_CLIENTS = 1024
_MAX_TRACKED_IDS = 256
_MAX_ID_GAP = 16  # requests that arrive out of order, or that a client numbered and did not send
_TOKEN_KEY = "clicksight.cookie_token"


@dataclass(eq=False)
class StatelessClient:
    fingerprint: Hashable
    """Its `clientInfo`, User-Agent and IP address."""
    port: int | None
    may_be_duplicate: bool
    """An earlier client has the same fingerprint and returns no cookie, so the two may be one."""
    returns_cookie: bool = False
    request_ids: deque[int] = field(default_factory=lambda: deque(maxlen=_MAX_TRACKED_IDS))

    def measure_id_gap(self, request_id: int) -> int | None:
        """Returns how far `request_id` is from this client's next id, or None if this client cannot have sent it."""
        if not self.request_ids or request_id in self.request_ids or request_id < self.request_ids[0]:
            return None
        gap = abs(request_id - max(self.request_ids) - 1)
        return gap if gap <= _MAX_ID_GAP else None


class CookieMiddleware:
    """Gives a cookie to each request that has none."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _get_cookie_name(scope) in Request(scope).cookies:
            return await self._app(scope, receive, send)
        scope[_TOKEN_KEY] = secrets.token_urlsafe(16)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{_get_cookie_name(scope)}={scope[_TOKEN_KEY]}; Path=/; HttpOnly; SameSite=Strict"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        return await self._app(scope, receive, send_with_cookie)


class StatelessClients:
    def __init__(self) -> None:
        self._by_token: dict[str, StatelessClient] = {}

    def identify_client(
        self, request: Request, client_info: str, request_id: int | str | None
    ) -> StatelessClient | None:
        """Uses the cookie, else the sequence of request ids, else the connection. Returns None if they are ambiguous.

        A request that continues none of them is from a new client.
        """
        host, port = request.client or (None, None)
        fingerprint = client_info, request.headers.get("user-agent"), host
        cookie = request.cookies.get(_get_cookie_name(request.scope))
        token = cookie or request.scope[_TOKEN_KEY]
        client = self._by_token.pop(token, None)
        if not (client or cookie):
            candidates = self._find_candidates(fingerprint, port, request_id)
            if len(candidates) > 1:
                return None
            client = candidates[0] if candidates else None
        client = self._by_token[token] = client or StatelessClient(
            fingerprint, port, bool(self._list_cookieless(fingerprint))
        )
        client.port, client.returns_cookie = port, bool(cookie)
        if isinstance(request_id, int):
            client.request_ids.append(request_id)
        if len(self._by_token) > _MAX_TRACKED_CLIENTS:
            del self._by_token[next(iter(self._by_token))]
        return client

    def _list_cookieless(self, fingerprint: Hashable) -> set[StatelessClient]:
        return {c for c in self._by_token.values() if c.fingerprint == fingerprint and not c.returns_cookie}

    def _find_candidates(self, fingerprint: Hashable, port: int | None, request_id: object) -> list[StatelessClient]:
        clients = self._list_cookieless(fingerprint)
        on_connection = [client for client in clients if client.port == port]
        if not isinstance(request_id, int):
            return on_connection
        gaps = {client: gap for client in clients if (gap := client.measure_id_gap(request_id)) is not None}
        if not gaps:  # two clients can share a connection pool, and the second one starts its ids again
            return [c for c in on_connection if set(c.request_ids) == {request_id} or request_id not in c.request_ids]
        nearest = [client for client, gap in gaps.items() if gap == min(gaps.values())]
        return [client for client in nearest if client in on_connection] or nearest


def _get_cookie_name(scope: Scope) -> str:
    """Includes the port, because cookies are shared by all ports of a host."""
    return f"clicksight_{scope['server'][1]}"
