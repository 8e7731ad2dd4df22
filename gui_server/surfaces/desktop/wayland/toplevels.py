"""Windows through zwlr_foreign_toplevel_manager_v1, which reports no geometry."""

import itertools
import struct
from copy import replace
from functools import partial

from gui_server.surfaces.desktop.wayland.connection import Event, WaylandConnection
from gui_server.surfaces.interfaces import Window

_MANAGER = "zwlr_foreign_toplevel_manager_v1"
_TOPLEVEL = 0  # manager event
_TITLE, _STATE, _CLOSED = 0, 4, 6  # handle events
_ACTIVATE, _CLOSE = 4, 5  # handle requests
_ACTIVATED_STATE = 2
_HANDLES = itertools.count(1)  # object ids restart with each connection


class ToplevelList:
    def __init__(self, connection: WaylandConnection, seat: int) -> None:
        self._connection, self._seat = connection, seat
        self._windows: dict[int, Window] = {}  # by object id
        self.is_supported = bool(connection.list_globals(_MANAGER))
        if self.is_supported:
            connection.bind_global(_MANAGER, self._handle_manager_event)

    def list_windows(self) -> list[Window]:
        self._connection.wait_for_roundtrip()
        return list(self._windows.copy().values())

    def activate_window(self, window: Window) -> None:
        self._send_request(window, _ACTIVATE, self._seat)

    def close_window(self, window: Window) -> None:
        self._send_request(window, _CLOSE)

    def _send_request(self, window: Window, opcode: int, *arguments: int) -> None:
        for object_id, candidate in self._windows.copy().items():
            if candidate.handle == window.handle:
                self._connection.send_request(object_id, opcode, *arguments)
        self._connection.wait_for_roundtrip()

    def _handle_manager_event(self, event: Event) -> None:
        if event.opcode == _TOPLEVEL:
            object_id = event.read_int()
            self._windows[object_id] = Window(next(_HANDLES), "", False)
            self._connection.set_handler(object_id, partial(self._handle_toplevel_event, object_id))

    def _handle_toplevel_event(self, object_id: int, event: Event) -> None:
        if not (window := self._windows.get(object_id)):
            return
        if event.opcode == _TITLE:
            self._windows[object_id] = replace(window, title=event.read_string())
        elif event.opcode == _STATE:
            is_active = (_ACTIVATED_STATE,) in struct.iter_unpack("I", event.read_array())
            self._windows[object_id] = replace(window, active=is_active)
        elif event.opcode == _CLOSED:
            del self._windows[object_id]
