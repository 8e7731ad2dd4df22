"""`DesktopDriver`: the operating system's capture, input and window operations."""

import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, Protocol

from grounding import Pixels, Point
from gui_server.surfaces.desktop.input_watchdog import InputKind, InputWatchdog
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout
from gui_server.surfaces.desktop.mss_capture import capture_monitors
from gui_server.surfaces.interfaces import MouseButton, Window

type HoldCallback = Callable[[], object]
"""Blocks until a held key must be released."""


class ClipboardCommands(NamedTuple):
    read: str
    write: str
    package: str
    """The Debian package that has both commands."""


class DriverCaller(Protocol):
    """Runs `operation` on the driver's thread."""

    def __call__[T](self, operation: Callable[[DesktopDriver], T], /) -> Awaitable[T]: ...


class DesktopDriver(ABC):
    """Points and boxes are in system coordinates. Only `set_left_button` returns with a button down."""

    can_list_windows = True
    may_capture_cursor = False
    clipboard_commands: ClipboardCommands | None = None
    """None if pyperclip has a native implementation."""

    def __init__(self) -> None:
        self.is_left_button_down = False
        self._watchdog = InputWatchdog()

    def capture_screen(self, monitor: int | None) -> tuple[Pixels, MonitorLayout]:
        return capture_monitors(monitor)

    def click_point(self, point: Point, button: MouseButton, count: int) -> None:
        self.set_left_button(False)
        self.move_pointer(point)
        for click_count in range(1, count + 1):
            time.sleep(0.01 * (click_count > 1))  # Chromium merges presses with equal timestamps
            for down in (True, False):
                self.set_button(button, down, click_count)

    def set_left_button(self, down: bool) -> None:
        if down != self.is_left_button_down:
            self.is_left_button_down = False  # also if `set_button` raises
            self.set_button("left", down, 1)
            self.is_left_button_down = down

    def move_along_path(self, path: Sequence[Point]) -> None:
        for point in path:
            self.move_pointer(point)
            time.sleep(0.01 * self.is_left_button_down)  # toolkits coalesce simultaneous motion events

    def drag_path(self, path: Sequence[Point]) -> None:
        self.set_left_button(False)
        self.move_pointer(path[0])
        self.set_left_button(True)
        try:
            self.move_along_path(path[1:])
        finally:
            self.set_left_button(False)

    @contextmanager
    def hold_modifiers(self, modifiers: Sequence[str]) -> Iterator[None]:
        with ExitStack() as stack:
            for name in modifiers:
                self.set_modifier(name, True)
                stack.callback(self.set_modifier, name, False)
            yield

    def check_text(self, text: str) -> None:  # noqa: B027
        """Raises ActionError if `type_text` cannot deliver all of `text`. Sends no input."""

    def close(self) -> None:
        """Restores the input state."""
        self.set_left_button(False)
        self._watchdog.close()

    @abstractmethod
    def release_input(self, kind: InputKind, code: int) -> None:
        """Releases an input that a killed process reported to its watchdog. `code` is specific to the driver."""

    @abstractmethod
    def get_pointer_position(self) -> Point: ...

    @abstractmethod
    def move_pointer(self, point: Point) -> None: ...

    @abstractmethod
    def set_button(self, button: MouseButton, down: bool, click_count: int) -> None:
        """`button` is logical, so a left-handed mapping is applied. `click_count` is 1-based within a multi-click."""

    @abstractmethod
    def scroll_wheel(self, right: int, down: int) -> None: ...

    @abstractmethod
    def set_modifier(self, name: str, down: bool) -> None: ...

    @abstractmethod
    def press_key(self, modifiers: Sequence[str], key: str, hold_callback: HoldCallback | None = None) -> None:
        """`key` is a key name or one character."""

    @abstractmethod
    def type_text(self, text: str) -> None: ...

    @abstractmethod
    def list_windows(self) -> list[Window]: ...

    @abstractmethod
    def activate_window(self, window: Window) -> None: ...

    @abstractmethod
    def close_window(self, window: Window) -> None: ...
