"""macOS: Quartz events for keys and the pointer, and System Events for windows."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import Quartz

from grounding import Box, Pixels, Point
from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.driver import DesktopDriver, HoldCallback
from gui_server.surfaces.desktop.input_watchdog import InputKind
from gui_server.surfaces.desktop.macos.input_source import InputSourceError, suspend_input_method
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout
from gui_server.surfaces.desktop.mss_capture import capture_monitors
from gui_server.surfaces.interfaces import MouseButton, Window
from gui_server.surfaces.keys import CONTROL_KEYS, load_key_codes

_FLAGS = {"shift": 1 << 17, "ctrl": 1 << 18, "alt": 1 << 19, "meta": 1 << 20}  # CGEventFlags
_NUMERIC_PAD_FLAG, _FUNCTION_FLAG = 1 << 21, 1 << 23
_FUNCTION_KEYS = (
    "home",
    "end",
    "pageup",
    "pagedown",
    "insert",
    "delete",
    "printscreen",
    *(f"f{n}" for n in range(1, 13)),
)
# The flags of the physical keys. System shortcuts, such as Control+arrow, do not match without them.
_KEY_FLAGS = dict.fromkeys(_FUNCTION_KEYS, _FUNCTION_FLAG) | dict.fromkeys(
    ("left", "right", "up", "down"), _FUNCTION_FLAG | _NUMERIC_PAD_FLAG
)
_BUTTONS: dict[MouseButton, tuple[int, int, int]] = {"left": (0, 1, 2), "right": (1, 3, 4), "middle": (2, 25, 26)}
"""The CGMouseButton, and the CGEventType of down and of up."""
_MOVED, _DRAGGED = 5, 6  # CGEventType
_EVENT_INTERVAL = 0.002  # seconds; the window server drops events that are posted faster


class MacDriver(DesktopDriver):
    def __init__(self) -> None:
        super().__init__()
        _request_permissions()
        self._flags = 0
        self._pending_position: Point | None = None

    def capture_screen(self, monitor: int | None) -> tuple[Pixels, MonitorLayout]:
        """Uses Quartz's geometry, because mss swaps the already swapped width and height of a rotated display."""
        rectangles = map(Quartz.CGDisplayBounds, Quartz.CGGetActiveDisplayList(32, None, None)[1])
        boxes = [
            Box(0, 0, int(r.size.width), int(r.size.height)).apply_offset(int(r.origin.x), int(r.origin.y))
            for r in rectangles
        ]
        return capture_monitors(monitor, boxes)

    def release_input(self, kind: InputKind, code: int) -> None:
        """`code` is a key code or a CGMouseButton."""
        if kind == "key":
            self._set_key(code, False)
        else:
            self.set_button(list(_BUTTONS)[code], False, 1)

    def get_pointer_position(self) -> Point:
        self._pending_position = None
        location = Quartz.CGEventGetLocation(Quartz.CGEventCreate(None))
        return Point(int(location.x), int(location.y))

    def move_pointer(self, point: Point) -> None:
        self._post_event(
            Quartz.CGEventCreateMouseEvent(None, _DRAGGED if self.is_left_button_down else _MOVED, tuple(point), 0)
        )
        self._pending_position = point  # CGEventGetLocation lags behind the posted event

    def set_button(self, button: MouseButton, down: bool, click_count: int) -> None:
        """A double click requires kCGMouseEventClickState, which pyautogui does not set."""
        button_code, *event_types = _BUTTONS[button]
        event = Quartz.CGEventCreateMouseEvent(
            None, event_types[not down], tuple(self._pending_position or self.get_pointer_position()), button_code
        )
        Quartz.CGEventSetIntegerValueField(event, Quartz.kCGMouseEventClickState, click_count)
        self._watchdog.mark_down("button", button_code)
        self._post_event(event)
        if not down:
            self._watchdog.mark_up("button", button_code)

    def scroll_wheel(self, right: int, down: int) -> None:
        self._post_event(
            Quartz.CGEventCreateScrollWheelEvent(None, Quartz.kCGScrollEventUnitPixel, 2, -100 * down, -100 * right)
        )

    def set_modifier(self, name: str, down: bool) -> None:
        self._flags = self._flags | _FLAGS[name] if down else self._flags & ~_FLAGS[name]
        code = load_key_codes()[name]["mac"]
        assert code is not None
        self._set_key(code, down)

    def press_key(self, modifiers: Sequence[str], key: str, hold_callback: HoldCallback | None = None) -> None:
        if key in load_key_codes():
            if (code := load_key_codes()[key]["mac"]) is None:
                raise ActionError("surface_error", f"macOS has no {key} key, so it was not pressed.")
            with self.hold_modifiers(modifiers):
                self._set_key(code, True, _KEY_FLAGS.get(key, 0))
                if hold_callback:
                    hold_callback()
                self._set_key(code, False, _KEY_FLAGS.get(key, 0))
        elif hold_callback:
            raise ActionError("surface_error", "On macOS only a named key, such as shift or left, can be held.")
        elif modifiers:
            # Key codes are positions, and on AZERTY the US code for A is Q. System Events uses the layout.
            _run_system_events("keystroke", key, *modifiers)
        else:
            self._post_text(key)

    def type_text(self, text: str) -> None:
        try:
            with suspend_input_method():
                self._post_text(text)
        except InputSourceError as error:
            message = "The input method could not be suspended. Ask the user to select a keyboard layout, such as ABC."
            raise ActionError("surface_error", message) from error

    def _post_text(self, text: str) -> None:
        for character in text:
            if character in CONTROL_KEYS:
                self.press_key((), CONTROL_KEYS[character])
                continue
            for down in (True, False):
                event = Quartz.CGEventCreateKeyboardEvent(None, 0, down)
                Quartz.CGEventKeyboardSetUnicodeString(event, len(character.encode("utf-16-le")) // 2, character)
                self._post_event(event)

    def list_windows(self) -> list[Window]:
        return [
            Window(info["kCGWindowNumber"], _format_title(info), index == 0, _get_window_box(info))
            for index, info in enumerate(_list_window_info())
        ]

    def activate_window(self, window: Window) -> None:
        self._send_window_command("raise", window)

    def close_window(self, window: Window) -> None:
        self._send_window_command("close", window)

    def _send_window_command(self, command: str, window: Window) -> None:
        for info in _list_window_info():
            if info["kCGWindowNumber"] == window.handle:
                _run_system_events(command, str(info["kCGWindowOwnerPID"]), *map(str, _get_window_box(info)[:2]))

    def _set_key(self, code: int, down: bool, key_flags: int = 0) -> None:
        self._watchdog.mark_down("key", code)
        self._post_event(Quartz.CGEventCreateKeyboardEvent(None, code, down), key_flags)
        if not down:
            self._watchdog.mark_up("key", code)

    def _post_event(self, event: Any, key_flags: int = 0) -> None:
        Quartz.CGEventSetFlags(event, self._flags | key_flags)
        Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
        time.sleep(_EVENT_INTERVAL)


def _request_permissions() -> None:
    """Each request prompts once. Without the permissions, macOS captures only the wallpaper and drops input."""
    permissions = {
        '"Screen & System Audio Recording"': Quartz.CGRequestScreenCaptureAccess(),
        '"Device Control and Data Access" ("Accessibility" before macOS 27)': Quartz.CGRequestPostEventAccess(),
    }
    if missing_panes := [pane for pane, is_granted in permissions.items() if not is_granted]:
        raise ActionError(
            "denied",
            "In System Settings > Privacy & Security, allow the program that starts clicksight under "
            f"{' and '.join(missing_panes)}. Then restart that program.",
        )


def _format_title(info: Any) -> str:
    return f"{info.get('kCGWindowOwnerName', '')}: {info.get('kCGWindowName') or ''}"


def _get_window_box(info: Any) -> Box:
    x, y, width, height = (int(info["kCGWindowBounds"][key]) for key in ("X", "Y", "Width", "Height"))
    return Box(x, y, x + width, y + height)


def _list_window_info() -> list[Any]:
    """Returns normal windows in front-to-back order."""
    options = Quartz.kCGWindowListOptionOnScreenOnly | Quartz.kCGWindowListExcludeDesktopElements
    return [w for w in Quartz.CGWindowListCopyWindowInfo(options, Quartz.kCGNullWindowID) if w["kCGWindowLayer"] == 0]


def _run_system_events(*arguments: str) -> None:
    script = Path(__file__).with_name("system_events.js")
    process = subprocess.run(["osascript", "-l", "JavaScript", script, *arguments], capture_output=True, text=True)
    if process.returncode:
        raise ActionError(
            "denied", f"System Events failed: {process.stderr.strip()} Allow it under Privacy & Security > Automation."
        )
