"""An element source that also knows the content beyond the viewport."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from grounding import Element, Word


class PageNode(NamedTuple):
    element: Element
    """Its box is relative to the viewport, and may be outside it."""
    node_id: str
    has_label: bool
    scroller_id: str | None
    """Identifies the scroll container. Boxes in different containers can overlap, because they are not clipped."""
    row_hash: int
    """Changes if the node is reused for another record."""
    alternative_names: tuple[str, ...] = ()
    """The accessible name, and the parts of a compound text such as a title with a description."""


class TableCell(NamedTuple):
    node_id: str
    """The node to operate: the cell's only content, or the cell itself."""
    row_id: str
    row_number: int | None
    """Counts body rows from 1. None if the table renders only some of its rows."""
    column_number: int
    headers: list[str]
    """The column's headers, outermost first."""
    texts: list[str]


@dataclass(frozen=True)
class PageSnapshot:
    nodes: list[PageNode] = field(default_factory=list)
    cells: list[TableCell] = field(default_factory=list)


@runtime_checkable
class PageSource(Protocol):
    async def read_page(self) -> PageSnapshot:
        """Returns the nodes that are visible, or that scrolling would expose."""

    async def scroll_to_node(self, node_id: str) -> None:
        """Scrolls a node of `read_page` into view, if it still exists."""

    async def read_words(self, node_id: str) -> list[Word]:
        """Returns the visible words of a visible text node, with boxes relative to the corner of the node's box."""

    async def read_row_hash(self, node_id: str) -> int | None:
        """Returns the node's current `PageNode.row_hash`, or None if the node is gone."""
