"""A client of the Wayland wire protocol. No Python binding has the virtual keyboard protocol without a build step."""

import os
import socket
import struct
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gui_protocol.errors import ActionError

_DISPLAY_ID = 1
_SYNC, _GET_REGISTRY = 0, 1  # wl_display requests
_DELETE_ID = 1  # wl_display event
_BIND = _GLOBAL = 0  # wl_registry request and event
_ROUNDTRIP_TIMEOUT = 10.0  # seconds


class Event:
    """Each `read_` method consumes the next argument."""

    def __init__(self, opcode: int, payload: bytes) -> None:
        self.opcode, self._payload = opcode, payload

    def read_int(self, signed: bool = False) -> int:
        value, self._payload = struct.unpack_from("i" if signed else "I", self._payload)[0], self._payload[4:]
        return int(value)

    def read_array(self) -> bytes:
        size = self.read_int()
        value, self._payload = self._payload[:size], self._payload[size + -size % 4 :]
        return value

    def read_string(self) -> str:
        return self.read_array()[:-1].decode(errors="replace")


type EventHandler = Callable[[Event], object]


class WaylandConnection:
    """Handlers run on a reader thread, because the compositor disconnects a client that leaves events unread."""

    def __init__(self) -> None:
        runtime_directory = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
        path = Path(runtime_directory, os.environ.get("WAYLAND_DISPLAY") or "wayland-0")
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(str(path))
        except OSError as error:
            self._socket.close()
            raise ActionError(
                "surface_unavailable",
                f"No Wayland compositor at {path}. Check WAYLAND_DISPLAY and XDG_RUNTIME_DIR in this server's `env`.",
            ) from error
        credentials = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        self.compositor_process_id: int = struct.unpack("3i", credentials)[0]
        self.received_descriptors: deque[int] = deque()
        self._globals: dict[int, str] = {}
        self._handlers: dict[int, EventHandler] = {_DISPLAY_ID: self._handle_display_event}
        self._next_id, self._free_ids = 2, list[int]()
        self._sync_event, self._is_closed = threading.Event(), False
        threading.Thread(target=self._dispatch_events, name="wayland", daemon=True).start()
        self._registry = self.create_object(self._handle_registry_event)
        self.send_request(_DISPLAY_ID, _GET_REGISTRY, self._registry)
        self.wait_for_roundtrip()

    def list_globals(self, interface: str) -> list[int]:
        return [name for name, value in self._globals.copy().items() if value == interface]

    def bind_global(self, interface: str, handler: EventHandler | None = None, name: int | None = None) -> int:
        """Binds version 1 of the global `name`, by default the first that has `interface`."""
        object_id = self.create_object(handler)
        self.send_request(self._registry, _BIND, name or self.list_globals(interface)[0], interface, 1, object_id)
        return object_id

    def create_object(self, handler: EventHandler | None = None) -> int:
        """Returns an id, which the next request must create."""
        if self._free_ids:
            object_id = self._free_ids.pop()
        else:
            object_id, self._next_id = self._next_id, self._next_id + 1
        self.set_handler(object_id, handler or (lambda event: None))
        return object_id

    def set_handler(self, object_id: int, handler: EventHandler) -> None:
        self._handlers[object_id] = handler

    def send_request(self, object_id: int, opcode: int, *arguments: int | str, descriptor: int | None = None) -> None:
        payload = b"".join(map(_encode_argument, arguments))
        message = struct.pack("II", object_id, (8 + len(payload)) << 16 | opcode) + payload
        if descriptor is None:
            self._socket.sendall(message)
        else:
            socket.send_fds(self._socket, [message], [descriptor])

    def wait_for_roundtrip(self) -> None:
        """Returns when the compositor has processed every request, and their events have been handled."""
        self._sync_event = sync_event = threading.Event()
        self.send_request(_DISPLAY_ID, _SYNC, self.create_object(lambda event: sync_event.set()))
        if self._is_closed or not sync_event.wait(_ROUNDTRIP_TIMEOUT) or self._is_closed:
            raise ConnectionError("The compositor closed the connection, or did not reply.")

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _dispatch_events(self) -> None:
        buffer = b""
        with self._socket, suppress(OSError):
            while (received := socket.recv_fds(self._socket, 65536, 28))[0]:
                buffer += received[0]
                self.received_descriptors.extend(received[1])
                while len(buffer) >= 8 and len(buffer) >= (header := struct.unpack_from("II", buffer))[1] >> 16:
                    size = header[1] >> 16
                    if handler := self._handlers.get(header[0]):
                        handler(Event(header[1] & 0xFFFF, buffer[8:size]))
                    buffer = buffer[size:]
        self._is_closed = True
        self._sync_event.set()

    def _handle_display_event(self, event: Event) -> None:
        """The compositor closes the connection after the other event, a protocol error."""
        if event.opcode == _DELETE_ID:
            self._free_ids.append(event.read_int())

    def _handle_registry_event(self, event: Event) -> None:
        name = event.read_int()
        if event.opcode == _GLOBAL:
            self._globals[name] = event.read_string()
        else:
            self._globals.pop(name, None)


def _encode_argument(argument: int | str) -> bytes:
    if isinstance(argument, int):
        return struct.pack("I", argument & 0xFFFFFFFF)
    data = argument.encode() + b"\0"
    return struct.pack("I", len(data)) + data + bytes(-len(data) % 4)
