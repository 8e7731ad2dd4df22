"""Windows: SendInput for keys, buttons and the wheel; pyautogui for moving the pointer, and for windows."""

import ctypes
import struct
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from ctypes import byref, c_int32, c_size_t, c_uint16, c_uint32, wintypes
from typing import Any

from grounding import Box, Point
from gui_protocol.errors import ActionError, Failure
from gui_server.surfaces.desktop.driver import DesktopDriver, HoldCallback
from gui_server.surfaces.desktop.errors import PartialInputError
from gui_server.surfaces.desktop.input_watchdog import InputKind
from gui_server.surfaces.desktop.mss_capture import capture_monitors
from gui_server.surfaces.desktop.windows.integrity import IntegrityChecker
from gui_server.surfaces.interfaces import MouseButton, Window
from gui_server.surfaces.keys import CONTROL_KEYS, load_key_codes

_EXTENDED_KEY, _KEY_UP, _UNICODE = 0x1, 0x2, 0x4
_WHEEL, _HORIZONTAL_WHEEL, _NOTCH = 0x0800, 0x1000, 120
_BUTTONS = {"left": 0x02, "right": 0x08, "middle": 0x20}  # the down flag; the up flag is twice its value
_SM_SWAPBUTTON, _DWMWA_CLOAKED = 23, 14
# Windows 11 Notepad replaces faster Unicode events with repeats of a later character.
_CHARACTER_INTERVAL = 0.02  # seconds
# Without the extended flag, these are the number pad's keys, and Num Lock changes what they do.
_EXTENDED_KEY_CODES = {*range(0x21, 0x29), 0x2C, 0x2D, 0x2E, 0x5B, 0x5D, 0x90, *range(0xAD, 0xB4)}


class _MouseInput(ctypes.Structure):
    _fields_ = (
        ("dx", c_int32),
        ("dy", c_int32),
        ("data", c_int32),
        ("flags", c_uint32),
        ("time", c_uint32),
        ("extra", c_size_t),
    )


class _KeyboardInput(ctypes.Structure):
    _fields_ = (("code", c_uint16), ("scan", c_uint16), ("flags", c_uint32), ("time", c_uint32), ("extra", c_size_t))


class _Event(ctypes.Union):
    _fields_ = (("mouse", _MouseInput), ("key", _KeyboardInput))


class Input(ctypes.Structure):
    """winuser.h's INPUT."""

    _fields_ = (("type", c_uint32), ("event", _Event))


def _build_key_input(code: int, down: bool, scan: int = 0, flags: int = 0) -> Input:
    flags |= (0 if down else _KEY_UP) | (_EXTENDED_KEY if code in _EXTENDED_KEY_CODES else 0)
    return Input(1, _Event(key=_KeyboardInput(code, scan, flags)))


def build_text_inputs(text: str) -> list[Input]:
    """Encodes UTF-16 code units independently of the layout. Programs accept Enter and Tab only as virtual keys."""
    inputs = []
    for character in text:
        if character in CONTROL_KEYS:
            inputs += [
                _build_key_input(load_key_codes()[CONTROL_KEYS[character]]["windows"], down) for down in (True, False)
            ]
        else:
            units = [unit for (unit,) in struct.iter_unpack("<H", character.encode("utf-16-le"))]
            inputs += [_build_key_input(0, down, unit, _UNICODE) for down in (True, False) for unit in units]
    return inputs


class WindowsDriver(DesktopDriver):
    def __init__(self) -> None:
        super().__init__()
        capture_monitors()  # the first DPI awareness request wins: mss's is per-monitor, pyautogui's is not
        # MouseInfo, which pyautogui imports if it can, exits the process when tkinter is missing.
        sys.modules.setdefault("mouseinfo", None)  # type: ignore[arg-type]
        import pyautogui
        import pygetwindow

        pyautogui.PAUSE = 0
        pyautogui.FAILSAFE = False  # it raises with keys still down, so the surface checks the corners itself
        self._pyautogui, self._window_error = pyautogui, pygetwindow.PyGetWindowException
        # A separate handle, so that these argtypes do not affect pyautogui.
        self._user32: Any = ctypes.WinDLL("user32")  # type: ignore[attr-defined]
        self._user32.VkKeyScanExW.argtypes = (ctypes.c_wchar, ctypes.c_void_p)
        self._user32.VkKeyScanExW.restype = ctypes.c_short
        self._user32.GetKeyboardLayout.restype = ctypes.c_void_p
        self._dwmapi: Any = ctypes.WinDLL("dwmapi")  # type: ignore[attr-defined]
        self._integrity = IntegrityChecker()

    def release_input(self, kind: InputKind, code: int) -> None:
        """`code` is a virtual key code, or a button's down flag."""
        if kind == "key":
            self._send_inputs([self._build_scan_code_input(code, False)])
        else:
            self._send_inputs([Input(0, _Event(mouse=_MouseInput(flags=2 * code)))])
        self._watchdog.mark_up(kind, code)

    def get_pointer_position(self) -> Point:
        return Point(*self._pyautogui.position())

    def move_pointer(self, point: Point) -> None:
        self._pyautogui.moveTo(*point)

    def set_button(self, button: MouseButton, down: bool, click_count: int) -> None:
        """Uses SendInput, because pyautogui does not report a blocked click."""
        swaps = {"left": "right", "right": "left"} if self._user32.GetSystemMetrics(_SM_SWAPBUTTON) else {}
        flag = _BUTTONS[swaps.get(button, button)]
        if down:
            self._check_integrity(self._get_pointer_window())
            self._watchdog.mark_down("button", flag)
            self._send_inputs([Input(0, _Event(mouse=_MouseInput(flags=flag)))])
        else:
            self.release_input("button", flag)

    def scroll_wheel(self, right: int, down: int) -> None:
        """Uses SendInput, because pyautogui's `hscroll` scrolls vertically on Windows."""
        self._check_integrity(self._get_pointer_window())
        wheel_deltas = ((_WHEEL, -down), (_HORIZONTAL_WHEEL, right))
        self._send_inputs(
            [Input(0, _Event(mouse=_MouseInput(0, 0, n * _NOTCH, flags))) for flags, n in wheel_deltas if n]
        )

    def set_modifier(self, name: str, down: bool) -> None:
        self._set_key(load_key_codes()[name]["windows"], down)

    def press_key(self, modifiers: Sequence[str], key: str, hold_callback: HoldCallback | None = None) -> None:
        if key in load_key_codes():
            code = load_key_codes()[key]["windows"]
        elif not modifiers and not hold_callback:
            self.type_text(key)
            return
        else:
            code, required_modifiers = self._find_virtual_key(key)
            modifiers = list(dict.fromkeys([*modifiers, *required_modifiers]))
        with self.hold_modifiers(modifiers):
            self._set_key(code, True)
            if hold_callback:
                hold_callback()
            self._set_key(code, False)

    def type_text(self, text: str) -> None:
        for index, character in enumerate(text):
            try:
                self._check_integrity(self._user32.GetForegroundWindow())
                self._send_inputs(build_text_inputs(character))
            except ActionError as error:
                raise PartialInputError(Failure("surface_error" if index else "denied", str(error)), index) from error
            time.sleep(_CHARACTER_INTERVAL)

    def list_windows(self) -> list[Window]:
        windows = []
        for w in self._pyautogui.getAllWindows():
            with suppress(self._window_error):
                windows += [Window(w._hWnd, w.title, w.isActive, Box(w.left, w.top, w.right, w.bottom))]
        return [window for window in windows if window.title and not self._is_cloaked(window.handle)]

    def activate_window(self, window: Window) -> None:
        if self._user32.IsIconic(window.handle):
            self._pyautogui.Window(window.handle).restore()
        # Only the process that sent the last input may change the foreground window.
        self._send_inputs([Input(0, _Event(mouse=_MouseInput()))])
        if not self._user32.SetForegroundWindow(window.handle):
            raise ActionError("denied", "SetForegroundWindow was denied. Click the window in the taskbar.")

    def close_window(self, window: Window) -> None:
        self._check_integrity(window.handle)
        self._pyautogui.Window(window.handle).close()

    def _set_key(self, code: int, down: bool) -> None:
        if down:
            self._check_integrity(self._user32.GetForegroundWindow())
            self._watchdog.mark_down("key", code)
            self._send_inputs([self._build_scan_code_input(code, True)])
        else:
            self.release_input("key", code)

    def _get_pointer_window(self) -> object:
        return self._user32.WindowFromPoint(wintypes.POINT(*self.get_pointer_position()))

    def _check_integrity(self, handle: object) -> None:
        process_id = c_uint32()
        self._user32.GetWindowThreadProcessId(handle, byref(process_id))
        if process_id and self._integrity.is_higher(process_id.value):
            raise ActionError(
                "denied",
                "The window's program runs as administrator or as another user, so Windows would drop the input. "
                "Ask the user to operate it, or to start it normally.",
            )

    def _is_cloaked(self, handle: object) -> bool:
        """A suspended Store app and a window on another virtual desktop are visible, but cloaked."""
        cloak_flags = c_uint32()
        self._dwmapi.DwmGetWindowAttribute(handle, _DWMWA_CLOAKED, byref(cloak_flags), ctypes.sizeof(cloak_flags))
        return bool(cloak_flags)

    def _find_virtual_key(self, character: str) -> tuple[int, list[str]]:
        """Returns the virtual key code and modifiers of `character` in the foreground window's layout."""
        if character.isascii() and character.isalnum():
            return ord(character.upper()), []  # shortcuts use these codes on every layout
        thread = self._user32.GetWindowThreadProcessId(self._user32.GetForegroundWindow(), None)
        layout = self._user32.GetKeyboardLayout(thread)
        scan_result = self._user32.VkKeyScanExW(character, layout) if ord(character) <= 0xFFFF else -1
        if scan_result == -1:
            raise ActionError(
                "surface_error", f"The keyboard layout has no key for {character!r}. Use another shortcut."
            )
        return scan_result & 0xFF, [
            name for bit, name in enumerate(("shift", "ctrl", "alt")) if scan_result >> 8 >> bit & 1
        ]

    def _build_scan_code_input(self, code: int, down: bool) -> Input:
        return _build_key_input(code, down, self._user32.MapVirtualKeyW(code, 0))

    def _send_inputs(self, inputs: list[Input]) -> None:
        if self._user32.SendInput(len(inputs), (Input * len(inputs))(*inputs), ctypes.sizeof(Input)) != len(inputs):
            raise ActionError("denied", "Windows blocked the input. The screen may be locked.")
