"""GNOME and KDE: input through the RemoteDesktop portal, and capture through its PipeWire streams."""

import time
from collections.abc import Sequence

import cv2
import numpy as np

from grounding import Box, Pixels, Point
from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.driver import HoldCallback
from gui_server.surfaces.desktop.input_method import suspend_input_method
from gui_server.surfaces.desktop.input_watchdog import InputKind
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout, select_bounds
from gui_server.surfaces.desktop.wayland.driver import (
    BUTTON_CODES,
    DEVICE_DELAY,
    KEY_INTERVAL,
    PASTE_HINT,
    WaylandDriver,
    has_supplementary_character,
)
from gui_server.surfaces.desktop.wayland.pipewire_capture import capture_frame
from gui_server.surfaces.desktop.wayland.portal_session import PortalSession
from gui_server.surfaces.desktop.wayland.seat_keymap import read_keysyms
from gui_server.surfaces.interfaces import MouseButton, Window
from gui_server.surfaces.keys import CONTROL_KEYS, load_key_codes

_VOID_KEYSYM = 0xFFFFFF
_NO_WINDOWS_MESSAGE = "The desktop portal has no access to windows. Click the window, or use the desktop's shortcuts."


class PortalDriver(WaylandDriver):
    can_list_windows = False

    def __init__(self) -> None:
        super().__init__()
        self._session = PortalSession()
        # Mutter creates each device at its first event. On a seat without devices, programs would miss that event.
        self._session.send_event("NotifyPointerMotion", "dd", 0.0, 0.0)
        self._send_keystroke(_VOID_KEYSYM)
        time.sleep(DEVICE_DELAY)

    def close(self) -> None:
        super().close()
        self._session.close()

    def capture_screen(self, monitor: int | None) -> tuple[Pixels, MonitorLayout]:
        """Scales all monitors to the highest pixel density among them."""
        monitors, streams = self._list_monitors(), self._session.streams
        bounds = select_bounds(monitors, monitor)
        frames = [
            (stream.box, capture_frame(self._session.open_pipewire_remote(), stream.node_id))
            for stream in (streams[monitor - 1 : monitor] if monitor else streams)
        ]
        scale = max(frame.shape[1] / box.width for box, frame in frames)
        layout = MonitorLayout(bounds, (round(bounds.width * scale), round(bounds.height * scale)), tuple(monitors))
        pixels = np.zeros((layout.size[1], layout.size[0], 3), np.uint8)
        for box, frame in frames:
            region = layout.map_box_to_pixels(box)
            pixels[region.slices] = cv2.resize(frame, (region.width, region.height))
        return pixels, layout

    def set_button(self, button: MouseButton, down: bool, click_count: int) -> None:
        self._session.send_event("NotifyPointerButton", "iu", BUTTON_CODES[button], int(down))

    def release_input(self, kind: InputKind, code: int) -> None:
        """Nothing is reported to the watchdog, because the session's input is released when the session ends."""

    def set_modifier(self, name: str, down: bool) -> None:
        self._send_keysym(load_key_codes()[name]["x11"], down)

    def press_key(self, modifiers: Sequence[str], key: str, hold_callback: HoldCallback | None = None) -> None:
        (keysym,) = _find_keysyms([key])
        with self.hold_modifiers(modifiers):
            self._send_keystroke(keysym, hold_callback)

    def check_text(self, text: str) -> None:
        _find_keysyms(text)

    def type_text(self, text: str) -> None:
        keysyms = _find_keysyms(text)
        with suspend_input_method():
            for keysym in keysyms:
                self._send_keystroke(keysym)

    def list_windows(self) -> list[Window]:
        """Returns a placeholder, because an empty list would mean that no window is open."""
        return [Window("portal", "Desktop (its windows cannot be listed)", True)]

    def activate_window(self, window: Window) -> None:
        raise ActionError("denied", _NO_WINDOWS_MESSAGE)

    def close_window(self, window: Window) -> None:
        raise ActionError("denied", _NO_WINDOWS_MESSAGE)

    def _list_monitors(self) -> list[Box]:
        return [stream.box for stream in self._session.streams]

    def _send_motion(self, point: Point) -> None:
        for node_id, box in self._session.streams:
            if box.contains_point(point):
                x, y = float(point.x - box.x1), float(point.y - box.y1)
                self._session.send_event("NotifyPointerMotionAbsolute", "udd", node_id, x, y)
                return

    def _send_notch(self, axis: int, direction: int) -> None:
        self._session.send_event("NotifyPointerAxisDiscrete", "ui", axis, direction)

    def _send_keystroke(self, keysym: int, hold_callback: HoldCallback | None = None) -> None:
        self._send_keysym(keysym, True)
        if hold_callback:
            hold_callback()
        self._send_keysym(keysym, False)
        time.sleep(KEY_INTERVAL)

    def _send_keysym(self, keysym: int, down: bool) -> None:
        self._session.send_event("NotifyKeyboardKeysym", "iu", keysym, int(down))


def _find_keysyms(keys: Sequence[str]) -> list[int]:
    """Fails before any input, because the compositor silently drops a keysym that its keymap lacks."""
    if any(map(has_supplementary_character, keys)):
        message = "The desktop portal cannot deliver a character above U+FFFF, such as an emoji."
        raise ActionError("invalid_argument", f"{message} {PASTE_HINT}")
    keysyms = read_keysyms() | {name: codes["x11"] for name, codes in load_key_codes().items()}
    try:
        return [keysyms[CONTROL_KEYS.get(key, key)] for key in keys]
    except KeyError:
        raise ActionError(
            "invalid_argument",
            f"The desktop portal sends only characters of the keyboard layout, and the layout lacks one. {PASTE_HINT}",
        ) from None
