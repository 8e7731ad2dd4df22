"""Compositors with the wlroots protocols, such as sway: virtual input devices, and grim for capture."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from functools import partial
from itertools import groupby

import cv2
import numpy as np

from grounding import Box, Pixels, Point
from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.driver import HoldCallback
from gui_server.surfaces.desktop.errors import PartialInputError
from gui_server.surfaces.desktop.input_method import suspend_input_method
from gui_server.surfaces.desktop.input_watchdog import InputKind
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout, compute_union, select_bounds
from gui_server.surfaces.desktop.wayland.connection import Event, WaylandConnection
from gui_server.surfaces.desktop.wayland.driver import (
    BUTTON_CODES,
    DEVICE_DELAY,
    WaylandDriver,
    has_supplementary_character,
)
from gui_server.surfaces.desktop.wayland.text_input import TextInput
from gui_server.surfaces.desktop.wayland.toplevels import ToplevelList
from gui_server.surfaces.desktop.wayland.virtual_keyboard import KEYBOARD_MANAGER, VirtualKeyboard
from gui_server.surfaces.interfaces import MouseButton, Window
from gui_server.surfaces.keys import CONTROL_KEYS

_POINTER_MANAGER, _OUTPUT_MANAGER = "zwlr_virtual_pointer_manager_v1", "zxdg_output_manager_v1"
_CREATE_POINTER = 0
_MOTION_ABSOLUTE, _BUTTON, _FRAME, _AXIS_SOURCE, _AXIS_DISCRETE = 1, 2, 4, 5, 7
_WHEEL_SOURCE, _NOTCH_DISTANCE = 0, 15 * 256  # the distance is 24.8 fixed-point
_GET_XDG_OUTPUT = 1
_LOGICAL_POSITION, _LOGICAL_SIZE = 0, 1
_CAPTURE_TIMEOUT = 10.0  # seconds


def has_wlroots_protocols(connection: WaylandConnection) -> bool:
    return all(map(connection.list_globals, (_POINTER_MANAGER, KEYBOARD_MANAGER, _OUTPUT_MANAGER)))


class WlrootsDriver(WaylandDriver):
    """The compositor releases the keys of a client that disconnects, but not its buttons."""

    may_capture_cursor = True  # without a hardware cursor plane, as in a virtual machine

    def __init__(self, connection: WaylandConnection) -> None:
        super().__init__()
        self.compositor_process_id = connection.compositor_process_id
        self._connection = connection
        seat, pointer_manager = connection.bind_global("wl_seat"), connection.bind_global(_POINTER_MANAGER)
        self._pointer = connection.create_object()
        connection.send_request(pointer_manager, _CREATE_POINTER, seat, self._pointer)
        self._keyboard = VirtualKeyboard(connection, seat)
        self._text_input = TextInput(connection, seat)
        self._toplevels = ToplevelList(connection, seat)
        self.can_list_windows = self._toplevels.is_supported
        self._output_manager = connection.bind_global(_OUTPUT_MANAGER)
        self._output_geometry: dict[int, dict[int, tuple[int, int]]] = {}  # by global name, then by event opcode
        connection.wait_for_roundtrip()
        time.sleep(DEVICE_DELAY)

    def close(self) -> None:
        super().close()
        self._connection.close()

    def capture_screen(self, monitor: int | None) -> tuple[Pixels, MonitorLayout]:
        if not shutil.which("grim"):
            message = "Capture on this compositor needs grim. On Debian or Ubuntu: sudo apt-get install grim"
            raise ActionError("surface_unavailable", message)
        monitors = self._list_monitors()
        bounds = select_bounds(monitors, monitor)
        command = ["grim", "-t", "ppm", "-g", f"{bounds.x1},{bounds.y1} {bounds.width}x{bounds.height}", "-"]
        process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CAPTURE_TIMEOUT)
        if process.returncode:
            raise ActionError("surface_error", f"grim failed: {process.stderr.decode(errors='replace').strip()}")
        pixels = np.asarray(cv2.imdecode(np.frombuffer(process.stdout, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
        return pixels, MonitorLayout(bounds, (pixels.shape[1], pixels.shape[0]), tuple(monitors))

    def set_button(self, button: MouseButton, down: bool, click_count: int) -> None:
        if down:
            self._watchdog.mark_down("button", BUTTON_CODES[button])
            self._send_pointer_event(_BUTTON, BUTTON_CODES[button], True)
        else:
            self.release_input("button", BUTTON_CODES[button])

    def release_input(self, kind: InputKind, code: int) -> None:
        self._send_pointer_event(_BUTTON, code, False)
        self._watchdog.mark_up(kind, code)

    def set_modifier(self, name: str, down: bool) -> None:
        self._keyboard.set_modifier(name, down)

    def press_key(self, modifiers: Sequence[str], key: str, hold_callback: HoldCallback | None = None) -> None:
        if not has_supplementary_character(key):
            with self.hold_modifiers(modifiers):
                self._keyboard.send_keys([key], hold_callback)
        elif modifiers or hold_callback:
            raise ActionError("invalid_argument", "On Wayland, a key above U+FFFF cannot be held or have modifiers.")
        else:
            self._text_input.commit_text(key)

    def check_text(self, text: str) -> None:
        if has_supplementary_character(text):
            self._text_input.check_field()

    def type_text(self, text: str) -> None:
        """Text between control keys is committed as a whole if it needs to be, which keeps an emoji sequence intact."""
        typed_count = 0
        with suspend_input_method():
            for segment in ("".join(group) for _, group in groupby(text, CONTROL_KEYS.__contains__)):
                try:
                    if has_supplementary_character(segment):
                        self._text_input.commit_text(segment)
                    else:
                        self._keyboard.send_keys(segment)
                except ActionError as error:
                    raise PartialInputError(error.failure, typed_count) from error
                typed_count += len(segment)

    def list_windows(self) -> list[Window]:
        return self._toplevels.list_windows()

    def activate_window(self, window: Window) -> None:
        self._toplevels.activate_window(window)

    def close_window(self, window: Window) -> None:
        self._toplevels.close_window(window)

    def _list_monitors(self) -> list[Box]:
        names = self._connection.list_globals("wl_output")
        for name in names:
            if name not in self._output_geometry:
                self._output_geometry[name] = {}
                output = self._connection.bind_global("wl_output", name=name)
                xdg_output = self._connection.create_object(partial(self._handle_output_event, name))
                self._connection.send_request(self._output_manager, _GET_XDG_OUTPUT, xdg_output, output)
        self._connection.wait_for_roundtrip()
        if not names:
            raise ActionError("surface_unavailable", "The compositor has no enabled monitor.")
        geometries = (self._output_geometry[name] for name in names)
        return [Box(0, 0, *values[_LOGICAL_SIZE]).apply_offset(*values[_LOGICAL_POSITION]) for values in geometries]

    def _handle_output_event(self, name: int, event: Event) -> None:
        if event.opcode in (_LOGICAL_POSITION, _LOGICAL_SIZE):
            self._output_geometry[name][event.opcode] = event.read_int(signed=True), event.read_int(signed=True)

    def _send_motion(self, point: Point) -> None:
        """Sends a position just inside the pixel, as a fraction of the union of all monitors."""
        union = compute_union(self._list_monitors())
        x, y = 4 * (point.x - union.x1) + 1, 4 * (point.y - union.y1) + 1
        self._send_pointer_event(_MOTION_ABSOLUTE, x, y, 4 * union.width, 4 * union.height)

    def _send_notch(self, axis: int, direction: int) -> None:
        self._connection.send_request(self._pointer, _AXIS_SOURCE, _WHEEL_SOURCE)
        self._send_pointer_event(_AXIS_DISCRETE, axis, direction * _NOTCH_DISTANCE, direction)

    def _send_pointer_event(self, opcode: int, *arguments: int) -> None:
        self._connection.send_request(self._pointer, opcode, time.monotonic_ns() // 1_000_000, *arguments)
        self._connection.send_request(self._pointer, _FRAME)
        self._connection.wait_for_roundtrip()
