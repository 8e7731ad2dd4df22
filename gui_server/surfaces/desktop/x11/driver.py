"""X11: the connection, the pointer through XTEST, and windows through the window manager's EWMH hints."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from Xlib import X
from Xlib.display import Display
from Xlib.error import DisplayError, XError
from Xlib.ext.xtest import fake_input
from Xlib.protocol.event import ClientMessage

from grounding import Box, Point
from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.driver import ClipboardCommands, DesktopDriver, HoldCallback
from gui_server.surfaces.desktop.errors import XwaylandError
from gui_server.surfaces.desktop.input_method import suspend_input_method
from gui_server.surfaces.desktop.input_watchdog import InputKind
from gui_server.surfaces.desktop.x11.keyboard import Keyboard, get_keysym
from gui_server.surfaces.desktop.x11.ping import ping_focused_window
from gui_server.surfaces.interfaces import MouseButton, Window

_PAGER_SOURCE = 2  # EWMH source indication of a user action, exempt from focus stealing prevention
_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_WHEEL_BUTTONS = (4, 5, 6, 7)  # up, down, left, right


class X11Driver(DesktopDriver):
    clipboard_commands = ClipboardCommands(
        "xclip -selection clipboard -out -target UTF8_STRING", "xclip -selection clipboard", "xclip"
    )

    def __init__(self) -> None:
        super().__init__()
        # Xlib requires an authority file, even if the server needs no authorization.
        if not Path(os.environ.setdefault("XAUTHORITY", str(Path.home() / ".Xauthority"))).exists():
            os.environ["XAUTHORITY"] = os.devnull
        try:
            with redirect_stdout(sys.stderr):
                self._display = Display()
        except (DisplayError, OSError) as error:
            raise ActionError(
                "surface_unavailable", f"{error}. Check DISPLAY and XAUTHORITY in this server's `env`."
            ) from error
        self._root = self._display.screen().root
        if self._is_xwayland():
            self._display.close()
            raise XwaylandError
        self._keyboard = Keyboard(self._display, self._watchdog)

    def close(self) -> None:
        super().close()
        self._keyboard.close()

    def release_input(self, kind: InputKind, code: int) -> None:
        fake_input(self._display, X.KeyRelease if kind == "key" else X.ButtonRelease, code)
        self._display.sync()

    def get_pointer_position(self) -> Point:
        pointer = self._root.query_pointer()
        return Point(pointer.root_x, pointer.root_y)

    def move_pointer(self, point: Point) -> None:
        fake_input(self._display, X.MotionNotify, x=point.x, y=point.y)
        self._display.sync()

    def set_button(self, button: MouseButton, down: bool, click_count: int) -> None:
        self._send_button(_BUTTONS[button], [down])

    def scroll_wheel(self, right: int, down: int) -> None:
        for button_code, notches in zip(_WHEEL_BUTTONS, (-down, down, -right, right), strict=True):
            self._send_button(button_code, [True, False] * notches)

    def set_modifier(self, name: str, down: bool) -> None:
        self._keyboard.set_modifier(name, down)

    def press_key(self, modifiers: Sequence[str], key: str, hold_callback: HoldCallback | None = None) -> None:
        self._keyboard.send_keysyms([get_keysym(key)], modifiers, hold_callback)

    def type_text(self, text: str) -> None:
        with suspend_input_method(lambda: ping_focused_window(self._display)):
            self._keyboard.send_keysyms([get_keysym(character) for character in text])

    def list_windows(self) -> list[Window]:
        windows, active_handle = [], self._get_active_handle()
        splash_type = self._display.get_atom("_NET_WM_WINDOW_TYPE_SPLASH")
        for handle in self._get_property(self._root, "_NET_CLIENT_LIST") or ():
            with suppress(XError):  # the window was destroyed
                window = self._get_window(handle)
                if splash_type in (self._get_property(window, "_NET_WM_WINDOW_TYPE") or ()):
                    continue
                title = self._get_property(window, "_NET_WM_NAME") or self._get_property(window, "WM_NAME") or ""
                text = title if isinstance(title, str) else bytes(title).decode(errors="replace")
                frame_id = window.query_tree().parent.id  # the server reuses the ids of a program that exited
                box = self._get_frame_box(window)
                windows.append(Window(handle, text, handle == active_handle, box, creation_id=frame_id))
        return windows

    def has_window_manager(self) -> bool:
        return self._get_property(self._root, "_NET_CLIENT_LIST") is not None

    def has_active_window(self) -> bool:
        return bool(self._get_active_handle())

    def activate_window(self, window: Window) -> None:
        self._send_ewmh_request(window, "_NET_ACTIVE_WINDOW", _PAGER_SOURCE, X.CurrentTime)

    def close_window(self, window: Window) -> None:
        self._send_ewmh_request(window, "_NET_CLOSE_WINDOW", X.CurrentTime, _PAGER_SOURCE)

    def _is_xwayland(self) -> bool:
        """Before version 23.1, Xwayland has no extension of its own, and names its outputs XWAYLAND0 and so on."""
        extensions = self._display.list_extensions()
        outputs = self._root.xrandr_get_screen_resources_current().outputs if "RANDR" in extensions else ()
        output_names = (self._display.xrandr_get_output_info(output, X.CurrentTime).name for output in outputs)
        return any(name.startswith("XWAYLAND") for name in (*extensions, *output_names))

    def _send_button(self, button_code: int, states: Sequence[bool]) -> None:
        """Inverts the pointer mapping, which the server applies to XTEST events too."""
        if states:
            physical_code = list(self._display.get_pointer_mapping()).index(button_code) + 1
            self._watchdog.mark_down("button", physical_code)
            for down in states:
                fake_input(self._display, X.ButtonPress if down else X.ButtonRelease, physical_code)
            self._display.sync()
            if not states[-1]:
                self._watchdog.mark_up("button", physical_code)

    def _get_frame_box(self, window: Any) -> Box:
        """Includes the title bar and borders."""
        size, origin = window.get_geometry(), self._root.translate_coords(window, 0, 0)
        left, right, top, bottom = self._get_property(window, "_NET_FRAME_EXTENTS") or (0, 0, 0, 0)
        return Box(-left, -top, size.width + right, size.height + bottom).apply_offset(origin.x, origin.y)

    def _get_active_handle(self) -> int:
        return int((self._get_property(self._root, "_NET_ACTIVE_WINDOW") or [0])[0])

    def _get_window(self, handle: object) -> Any:
        return self._display.create_resource_object("window", handle)

    def _get_property(self, window: Any, name: str) -> Any:
        reply = window.get_property(self._display.get_atom(name), X.AnyPropertyType, 0, 4096)
        return reply and reply.value

    def _send_ewmh_request(self, window: Window, name: str, *data: int) -> None:
        message_type = self._display.get_atom(name)
        message = ClientMessage(
            window=self._get_window(window.handle), client_type=message_type, data=(32, [*data, 0, 0, 0])
        )
        self._root.send_event(message, event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self._display.sync()
