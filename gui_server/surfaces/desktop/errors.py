"""Errors that the drivers share with the surface and with driver selection."""

from gui_protocol.errors import ActionError, Failure


class XwaylandError(Exception):
    """DISPLAY names Xwayland, whose root window does not show the desktop."""


class PartialInputError(ActionError):
    """Typing failed after `typed_count` characters."""

    def __init__(self, failure: Failure, typed_count: int) -> None:
        super().__init__(failure.code, failure.message)
        self.typed_count = typed_count
