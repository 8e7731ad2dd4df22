"""Blocking D-Bus calls, for the driver's thread."""

import asyncio
import os
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from dbus_fast import Message, MessageFlag, MessageType
from dbus_fast.aio import MessageBus
from dbus_fast.errors import AuthError, InvalidAddressError


class DBusCallError(ConnectionError):
    """The connection failed, or a call timed out or returned an error."""


def get_session_bus_address() -> str:
    runtime_directory = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    return os.environ.get("DBUS_SESSION_BUS_ADDRESS") or f"unix:path={runtime_directory}/bus"


class DBusClient:
    """Calls the methods of one object. Signals are dispatched only while a method of this class runs."""

    def __init__(self, address: str, service: str, path: str, timeout: float, auto_start: bool = False) -> None:
        self._service, self._path, self._timeout = service, path, timeout
        self._flags = MessageFlag.NONE if auto_start else MessageFlag.NO_AUTOSTART
        self._loop = asyncio.new_event_loop()

        async def connect_bus() -> MessageBus:
            return await MessageBus(address, negotiate_unix_fd=auto_start).connect()

        try:
            self.bus = self.run_coroutine(connect_bus(), timeout)
        except DBusCallError:
            self._loop.close()
            raise

    def call_method(self, method: str, signature: str = "", *body: Any) -> Message:
        """`method` includes its interface. Returns the reply."""
        interface, _, member = method.rpartition(".")
        return self.send_message(
            Message(self._service, self._path, interface, member, flags=self._flags, signature=signature, body=[*body])
        )

    def send_message(self, message: Message) -> Message:
        reply = self.run_coroutine(self.bus.call(message), self._timeout)
        if reply.message_type == MessageType.ERROR:
            raise DBusCallError(f"{message.member} returned {reply.error_name}")
        return reply

    def run_coroutine[T](self, coroutine: Coroutine[Any, Any, T], timeout: float) -> T:
        try:
            return self._loop.run_until_complete(asyncio.wait_for(coroutine, timeout))
        except (OSError, EOFError, AuthError, InvalidAddressError) as error:
            raise DBusCallError(type(error).__name__) from error

    def close(self) -> None:
        if not self._loop.is_closed():
            self.bus.disconnect()
            with suppress(DBusCallError):
                self.run_coroutine(self.bus.wait_for_disconnect(), self._timeout)  # type: ignore[no-untyped-call]
            self._loop.close()
