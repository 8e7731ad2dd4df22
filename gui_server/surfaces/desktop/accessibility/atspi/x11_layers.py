"""The stacking order of X11's top-level windows, including the menus that the window manager does not manage."""

from contextlib import suppress
from typing import Any

from Xlib import X
from Xlib.display import Display
from Xlib.error import XError

from grounding import Box
from gui_server.surfaces.desktop.accessibility.tree import Layer

_MIN_SIZE = 8  # pixels; toolkits map smaller windows to hold grabs and selections


class X11Stack:
    """Has its own connection, so that it never waits for a gesture. Not thread-safe."""

    def __init__(self) -> None:
        self._display = Display()
        self._root = self._display.screen().root

    def get_bus_address(self) -> str:
        """Returns the address that the accessibility bus published on this display, or ""."""
        return self._get_text(self._root, "AT_SPI_BUS")

    def list_layers(self) -> list[Layer]:
        active_handle = int((self._get_property(self._root, "_NET_ACTIVE_WINDOW") or [0])[0])
        clients = {}
        for handle in self._get_property(self._root, "_NET_CLIENT_LIST") or ():
            with suppress(XError):  # the window was destroyed
                frame = client = self._display.create_resource_object("window", handle)
                while (parent := frame.query_tree().parent) != self._root:
                    frame = parent
                clients[frame.id] = client
        layers = []
        for frame in reversed(self._root.query_tree().children):
            with suppress(XError):
                attributes = frame.get_attributes()
                if attributes.map_state == X.IsViewable and attributes.win_class == X.InputOutput:
                    client = clients.get(frame.id, frame)
                    layers.append(self._read_layer(frame, client, active_handle, bool(attributes.override_redirect)))
        return [layer for layer in layers if min(layer.box.width, layer.box.height) >= _MIN_SIZE]

    def close(self) -> None:
        self._display.close()

    def _read_layer(self, frame: Any, client: Any, active_handle: int, is_popup: bool) -> Layer:
        box, client_box = self._get_box(frame), self._get_box(client)
        left, right, top, bottom = self._get_property(client, "_GTK_FRAME_EXTENTS") or (0, 0, 0, 0)  # the shadow
        process_ids = self._get_property(client, "_NET_WM_PID")
        types = self._get_property(client, "_NET_WM_WINDOW_TYPE") or ()
        return Layer(
            client.id,
            "" if is_popup else self._get_text(client, "_NET_WM_NAME") or self._get_text(client, "WM_NAME"),
            Box(box.x1 + left, box.y1 + top, box.x2 - right, box.y2 - bottom),
            client_box,
            int(process_ids[0]) if process_ids else None,
            client.id == active_handle,
            is_popup,
            self._display.get_atom("_NET_WM_WINDOW_TYPE_TOOLTIP") in types,
        )

    def _get_box(self, window: Any) -> Box:
        size, origin = window.get_geometry(), self._root.translate_coords(window, 0, 0)
        return Box(0, 0, size.width, size.height).apply_offset(origin.x, origin.y)

    def _get_text(self, window: Any, name: str) -> str:
        value = self._get_property(window, name) or ""
        return value if isinstance(value, str) else bytes(value).decode(errors="replace")

    def _get_property(self, window: Any, name: str) -> Any:
        reply = window.get_property(self._display.get_atom(name), X.AnyPropertyType, 0, 4096)
        return reply and reply.value
