"""Serves one JSON request per connection, until it is stopped, signalled or idle."""

import asyncio
import json
import secrets
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

type RequestHandler = Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]
_MAX_REQUEST_BYTES = 16_000_000
_RELEASE_TIMEOUT = 10  # seconds


class Daemon:
    def __init__(self, handle_request: RequestHandler, token: str, idle_timeout: float) -> None:
        self._handle_request, self._token, self._idle_timeout = handle_request, token, idle_timeout
        self._stop_requested, self._released = asyncio.Event(), asyncio.Event()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._active_tasks: set[asyncio.Task[Any]] = set()

    async def serve_until_stopped(
        self, listener: socket.socket, release_resources: Callable[[], Awaitable[None]]
    ) -> None:
        if sys.platform != "win32":
            for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(signal_number, self._stop_requested.set)
        server = await asyncio.start_server(self._serve_connection, sock=listener, limit=_MAX_REQUEST_BYTES)
        self._restart_idle_timer()
        await self._stop_requested.wait()
        server.close()
        for task in self._active_tasks:
            task.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_RELEASE_TIMEOUT):
                await release_resources()
        self._released.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), 1)  # for the response to `stop_serving`

    async def stop_serving(self) -> None:
        """Returns after the resources have been released."""
        self._stop_requested.set()
        await self._released.wait()

    @contextmanager
    def suspend_idle_timer(self) -> Iterator[None]:
        """Marks the current task as activity. A stop cancels it."""
        task = asyncio.current_task()
        assert task
        self._active_tasks.add(task)
        self._restart_idle_timer()
        try:
            yield
        finally:
            self._active_tasks.remove(task)
            self._restart_idle_timer()

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if not self._active_tasks:
            self._idle_timer = asyncio.get_running_loop().call_later(self._idle_timeout, self._stop_requested.set)

    async def _serve_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError):
            if (request := await self._read_request(reader)) is None:
                return
            response_task = asyncio.ensure_future(self._handle_request(request))
            disconnect_task = asyncio.create_task(_wait_for_disconnect(reader))
            disconnect_task.add_done_callback(lambda _: response_task.cancel())  # so that Ctrl-C stops the input
            await asyncio.wait([response_task])
            disconnect_task.cancel()
            if not response_task.cancelled():
                writer.write(json.dumps(response_task.result()).encode() + b"\n")
                await writer.drain()

    async def _read_request(self, reader: asyncio.StreamReader) -> dict[str, Any] | None:
        """Returns None unless the line is a JSON object with the right `token`."""
        with suppress(ValueError, TypeError, KeyError):
            request: dict[str, Any] = json.loads(await reader.readline())
            return request if secrets.compare_digest(request["token"], self._token) else None
        return None


async def _wait_for_disconnect(reader: asyncio.StreamReader) -> None:
    with suppress(ConnectionError):
        await reader.read(1)
