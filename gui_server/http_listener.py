"""Serves an HTTP app behind a bearer token and checks of Host and Origin."""

import ipaddress
import os
import secrets
import socket
import sys

import uvicorn
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from gui_protocol.errors import ActionError

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")


class _AccessMiddleware:
    """Checks Host, Origin and the bearer token for every route."""

    def __init__(self, app: ASGIApp, token: str | None, host_names: list[str]) -> None:
        self._app = app
        self._token = token and token.encode()
        hosts = [host_name + port for host_name in host_names for port in ("", ":*")]
        self._security = TransportSecurityMiddleware(
            TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts])
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        denial = await self._check_request(Request(scope)) if scope["type"] == "http" else None
        await (denial or self._app)(scope, receive, send)

    async def _check_request(self, request: Request) -> Response | None:
        if denial := await self._security.validate_request(request):
            return denial
        if not self._token:
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode("latin-1"), self._token):
            return None
        return PlainTextResponse("Send the header `Authorization: Bearer TOKEN`.", 401, {"WWW-Authenticate": "Bearer"})


async def serve_app(app: ASGIApp, host: str, port: int, path: str, allow_anonymous_loopback: bool = False) -> None:
    """With `allow_anonymous_loopback`, a loopback address requires no token."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ActionError(
            "invalid_argument", f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    token = None if allow_anonymous_loopback and ipaddress.ip_address(address).is_loopback else _get_or_create_token()
    host_name = f"[{host}]" if ":" in host else host
    print(f"Listening on http://{host_name}:{port}{path}", file=sys.stderr, flush=True)
    host_names = [*_LOOPBACK_HOSTS, host_name, *os.environ.get("CLICKSIGHT_HOSTS", "").replace(",", " ").split()]
    config = uvicorn.Config(
        _AccessMiddleware(app, token, host_names), log_config=None, ws="none", timeout_graceful_shutdown=1
    )
    await uvicorn.Server(config).serve([listener])


def _get_or_create_token() -> str:
    if not (token := os.environ.get("CLICKSIGHT_TOKEN", "").strip()):
        token = secrets.token_urlsafe(32)
        print(f"Bearer token: {token}", file=sys.stderr)
    return token
