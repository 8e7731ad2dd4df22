"""MCP over Streamable HTTP and SSE."""

from mcp import types
from mcp.server.sse import SseServerTransport
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.types import Receive, Scope, Send

from gui_server.http_listener import serve_app
from gui_server.mcp_server.client_registry import ClientRegistry, RequestContext
from gui_server.mcp_server.handlers import build_server
from gui_server.mcp_server.stateless_clients import CookieMiddleware
from gui_server.settings import Transport


async def serve_http(registry: ClientRegistry, transport: Transport, host: str, port: int) -> None:
    app, path = (
        (_create_sse_app(registry), "/sse") if transport == "sse" else (_create_streamable_app(registry), "/mcp")
    )
    await serve_app(app, host, port, path)


def _create_streamable_app(registry: ClientRegistry) -> Starlette:
    server = build_server(registry.pool, registry.acquire_request_session)

    async def handle_discover(context: RequestContext, params: types.RequestParams | None) -> types.DiscoverResult:
        """Offers a client without `?client=` only protocol versions with sessions, which identify it."""
        client_name = context.request and context.request.query_params.get("client")
        return types.DiscoverResult(
            supported_versions=list(MODERN_PROTOCOL_VERSIONS if client_name else HANDSHAKE_PROTOCOL_VERSIONS),
            capabilities=server.get_capabilities(protocol_version=context.protocol_version),
            instructions=server.instructions,
        )

    server.add_request_handler("server/discover", types.RequestParams, handle_discover)
    no_security = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # http_listener checks this
    server.middleware.append(registry.identify_request)
    app = server.streamable_http_app(transport_security=no_security)
    app.add_middleware(CookieMiddleware)
    return app


def _create_sse_app(registry: ClientRegistry) -> Starlette:
    sse = SseServerTransport("/messages/")

    class SseEndpoint:
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            key = object()
            server = build_server(registry.pool, lambda context: registry.acquire_session(key))
            try:
                async with sse.connect_sse(scope, receive, send) as streams:
                    await server.run(streams[0], streams[1], server.create_initialization_options())
            finally:
                await registry.close_session(key)

    return Starlette(
        routes=[Route("/sse", SseEndpoint(), methods=["GET"]), Mount("/messages/", sse.handle_post_message)]
    )
