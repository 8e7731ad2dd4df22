"""`FieldAccess`: the part of a surface through which `type` inspects and reads back its target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class FieldState:
    node_id: str
    """As in `SourceNode.node_id`."""
    kind: Literal["line", "area", "picker", "slider", "choice", "opaque", "other"]
    """A "line" or an "area" accepts one or several lines of text, and a "picker" a date, time or color. A "choice" is
    a select. An "opaque" element, such as a canvas, may accept text that cannot be read. An "other" is not editable."""
    value: str | None = None
    """The whole value, unmasked, or None if it cannot be read."""
    selected_text: str = ""
    is_secret: bool = False
    is_cell: bool = False
    """A spreadsheet cell that is not being edited. Tab and newline move to another cell."""
    is_partial: bool = False
    """`value` may be only the rendered part, as in a code editor."""
    options: Sequence[str] = ()
    """The enabled options of a "choice" that `assign_value` can select."""
    constraint: str = ""
    """What the field accepts, such as "holds at most 5 characters"."""
    frame_urls: Sequence[str] = ()
    """The URLs of its frame and of that frame's ancestors, from the browser and not from page script."""


class FieldAccess(Protocol):
    async def read_field(self, node_id: str | None = None) -> FieldState | None:
        """Returns the state of `node_id`, or by default of the focused element, and makes it the current field.

        Returns None if the state is unknown.
        """

    async def read_typed_value(self) -> str | None:
        """Returns the value of the current field, followed by those of any fields to which typing moved the focus."""

    async def set_selection(self, extent: Literal["all", "end"]) -> bool:
        """Selects all of the current field, or moves the caret to its end. Returns False if keys must do it."""

    async def assign_value(self, value: str, keep_selected: bool = False) -> bool:
        """Focuses the current "picker", "slider" or "choice" and sets it. Returns False if input events must set it.

        With `keep_selected`, a select of several options keeps those that are selected.
        """

    async def reveal_option(self, name: str) -> bool:
        """Scrolls the option `name` of an open list into view. Returns False if no such option is known."""
