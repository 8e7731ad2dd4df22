"""What the two Wayland drivers share. System coordinates are the compositor's logical coordinates."""

from abc import abstractmethod
from collections.abc import Sequence

from grounding import Box, Point
from gui_server.surfaces.desktop.driver import ClipboardCommands, DesktopDriver

BUTTON_CODES = {"left": 0x110, "right": 0x111, "middle": 0x112}  # evdev
DEVICE_DELAY = 0.1  # seconds for programs to bind the seat's first keyboard or pointer
KEY_INTERVAL = 0.004  # seconds; the compositor disconnects a program whose event queue overflows
PASTE_HINT = "Set the text with `clipboard` (the user enables it with --clipboard), and paste it."
_VERTICAL_AXIS, _HORIZONTAL_AXIS = 0, 1


def has_supplementary_character(text: str) -> bool:
    """On Wayland, Chromium and Electron truncate the character of a key event to 16 bits."""
    return max(text, default="") > "\uffff"


class WaylandDriver(DesktopDriver):
    clipboard_commands = ClipboardCommands(
        "wl-paste --no-newline --type text", "wl-copy --type text/plain;charset=utf-8", "wl-clipboard"
    )

    def __init__(self) -> None:
        super().__init__()
        self._pointer_position: Point | None = None

    def get_pointer_position(self) -> Point:
        """Wayland does not report the position, so this is the last one that was sent."""
        return self._pointer_position or self._list_monitors()[0].center

    def move_pointer(self, point: Point) -> None:
        self._send_motion(point)
        self._pointer_position = point

    def scroll_wheel(self, right: int, down: int) -> None:
        self.move_pointer(self.get_pointer_position())  # the user may have moved the pointer
        for axis, notch_count in ((_VERTICAL_AXIS, down), (_HORIZONTAL_AXIS, right)):
            for _ in range(abs(notch_count)):
                self._send_notch(axis, 1 if notch_count > 0 else -1)

    @abstractmethod
    def _list_monitors(self) -> Sequence[Box]: ...

    @abstractmethod
    def _send_motion(self, point: Point) -> None: ...

    @abstractmethod
    def _send_notch(self, axis: int, direction: int) -> None: ...
