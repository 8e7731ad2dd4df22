"""Runs the server until its client disconnects or a signal arrives, then releases all resources."""

import asyncio
import logging
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Any

from mcp.server.stdio import stdio_server

from gui_server.mcp_server.client_registry import ClientRegistry
from gui_server.mcp_server.handlers import build_server
from gui_server.settings import ServerSettings, Transport


class _RedactingFormatter(logging.Formatter):
    """Logs only an exception's type and frames, because its message can quote typed text."""

    def formatException(self, info: Any) -> str:
        return "".join(traceback.format_tb(info[2])) + str(info[0].__name__)


def run_server(
    settings: ServerSettings, transport: Transport = "stdio", host: str = "127.0.0.1", port: int = 8765
) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_RedactingFormatter("%(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    asyncio.run(_serve_until_stopped(ClientRegistry(settings), transport, host, port))


async def _serve_until_stopped(registry: ClientRegistry, transport: Transport, host: str, port: int) -> None:
    if transport == "stdio":
        server_task = asyncio.create_task(_serve_stdio(registry))
    else:
        from gui_server.mcp_server.http_app import serve_http

        server_task = asyncio.create_task(serve_http(registry, transport, host, port))
    stop_event = asyncio.Event()
    if sys.platform != "win32":  # where Ctrl-C cancels this task instead
        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal_number == signal.SIGHUP and signal.getsignal(signal_number) == signal.SIG_IGN:
                continue  # under nohup
            asyncio.get_running_loop().add_signal_handler(signal_number, stop_event.set)
    try:
        await asyncio.wait([server_task, asyncio.create_task(stop_event.wait())], return_when=asyncio.FIRST_COMPLETED)
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(registry.close(), 5)
    if not server_task.done():
        os._exit(0)  # a thread blocked on stdin would block a normal exit
    server_task.result()


async def _serve_stdio(registry: ClientRegistry) -> None:
    server = build_server(registry.pool, lambda context: registry.acquire_session("stdio"))
    try:
        async with stdio_server() as streams:
            # The SDK redirects descriptor 1 to stderr, but buffered output could be flushed after it is restored.
            sys.stdout = sys.stderr
            await server.run(streams[0], streams[1], server.create_initialization_options())
    except* BrokenPipeError:
        pass  # the client disconnected before the response
