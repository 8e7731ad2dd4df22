"""Text input through zwp_input_method_v2, for characters that key events cannot deliver to every program."""

import queue
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.wayland.connection import WaylandConnection
from gui_server.surfaces.desktop.wayland.driver import PASTE_HINT

_MANAGER = "zwp_input_method_manager_v2"
_GET_INPUT_METHOD = 0
_COMMIT_STRING, _COMMIT, _DESTROY = 0, 3, 6  # requests
_ACTIVATE, _DEACTIVATE, _DONE, _UNAVAILABLE = 0, 1, 5, 6  # events
_ACTIVATION_TIMEOUT = 5.0  # seconds
_IDLE_INTERVAL = 0.05  # seconds without an event, after which the field's state counts as final


class TextInput:
    """Is the seat's input method for the duration of one call.

    A program answers a new input method after it has read all earlier key events. That keeps the text in order,
    although GTK queues key events and inserts committed text at once.
    """

    def __init__(self, connection: WaylandConnection, seat: int) -> None:
        self._connection, self._seat = connection, seat
        self._manager = connection.bind_global(_MANAGER) if connection.list_globals(_MANAGER) else None

    def check_field(self) -> None:
        """Raises the error that `commit_text` would raise, and sends no text."""
        with self._activate_input_method():
            pass

    def commit_text(self, text: str) -> None:
        """The protocol limits `text` to 4,000 bytes."""
        with self._activate_input_method() as (input_method, serial):
            self._connection.send_request(input_method, _COMMIT_STRING, text)
            self._connection.send_request(input_method, _COMMIT, serial)

    @contextmanager
    def _activate_input_method(self) -> Iterator[tuple[int, int]]:
        """Yields the object id and the serial for a commit."""
        if self._manager is None:
            raise _create_error("the compositor lacks it")
        opcodes = queue.SimpleQueue[int]()
        input_method = self._connection.create_object(lambda event: opcodes.put(event.opcode))
        self._connection.send_request(self._manager, _GET_INPUT_METHOD, self._seat, input_method)
        try:
            yield input_method, _wait_for_activation(opcodes)
        finally:
            self._connection.send_request(input_method, _DESTROY)
            self._connection.wait_for_roundtrip()


def _wait_for_activation(opcodes: queue.SimpleQueue[int]) -> int:
    """Returns the number of `done` events."""
    deadline = time.monotonic() + _ACTIVATION_TIMEOUT
    is_active, done_count = False, 0
    with suppress(queue.Empty):
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            opcode = opcodes.get(timeout=_IDLE_INTERVAL if is_active else remaining_seconds)
            if opcode == _UNAVAILABLE:
                raise _create_error("another input method is using it")
            is_active = opcode == _ACTIVATE or (is_active and opcode != _DEACTIVATE)
            done_count += opcode == _DONE
    if not is_active:
        raise _create_error(f"no focused field enabled it within {_ACTIVATION_TIMEOUT:g} s")
    return done_count


def _create_error(cause: str) -> ActionError:
    message = f"A character above U+FFFF, such as an emoji, needs the input method protocol, and {cause}."
    return ActionError("invalid_argument", f"{message} {PASTE_HINT}")
