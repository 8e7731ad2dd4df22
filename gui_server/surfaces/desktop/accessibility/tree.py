"""`AccessibilityTree`: what each platform implements. Every box is in system coordinates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from grounding import Box, Point, Word
from gui_server.surfaces.desktop.accessibility.roles import Role

type State = Literal[
    "disabled", "checked", "selected", "expanded", "focused", "editable", "multiline", "invalid", "modal", "secret",
    "numeric",
]  # fmt: skip

MAX_CHILD_COUNT = 1000
"""Of a node with more children, only the visible ones are read, or vision parses it."""
MAX_NODE_COUNT = 6000
"""The limit for one read of one process."""
MAX_DEPTH = 80
MAX_TEXT_LENGTH = 200_000


class TreeError(Exception):
    """The accessibility service is unreachable, or the node does not exist or lacks the requested interface."""


@dataclass(frozen=True)
class TreeNode:
    node_id: str
    role: Role
    box: Box
    name: str = ""
    description: str = ""
    value: str | None = None
    placeholder: str = ""
    states: frozenset[State] = frozenset()
    label_id: str | None = None
    """The node that labels this one."""
    words: Sequence[Word] | None = None
    """The visible words of a text area, or None if vision must read them."""
    children: Sequence[TreeNode] = ()

    def map_coordinates(self, transform: Callable[[Point], Point]) -> TreeNode:
        return replace(
            self,
            box=self.box.map_corners(transform),
            words=self.words and [Word(word.text, word.box.map_corners(transform)) for word in self.words],
            children=[child.map_coordinates(transform) for child in self.children],
        )

    def walk_nodes(self) -> Iterator[TreeNode]:
        """Yields this node and its descendants, parents first."""
        stack: list[TreeNode] = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)


def find_focused_node(nodes: Iterable[TreeNode]) -> TreeNode | None:
    """`nodes` has parents first. A container or a tab may report the focus too, so a field or cell is preferred."""
    focused = [node for node in nodes if "focused" in node.states]
    return min(reversed(focused), key=lambda node: (node.role != "field", node.role != "cell"), default=None)


@dataclass(frozen=True)
class Layer:
    """A top-level window of the window system. Menus and tooltips are layers too."""

    handle: int
    title: str
    box: Box
    client_box: Box
    """`box` without the window manager's title bar and borders."""
    process_id: int | None = None
    is_active: bool = False
    is_popup: bool = False
    is_tooltip: bool = False


class TextState(NamedTuple):
    value: str
    selected_text: str = ""


class PixelProbe(Protocol):
    def has_changed(self, box: Box) -> bool:
        """Returns True if a pixel in `box` changed since the last complete read of this process."""

    def is_blank(self, box: Box) -> bool:
        """Returns True if `box` has one color."""


class AccessibilityTree(Protocol):
    """Any method may raise TreeError. A method that queries a hung program may not return, so callers set a timeout."""

    async def list_layers(self) -> list[Layer]:
        """Returns the visible layers, topmost first. Queries only the window system."""

    async def read_roots(self, process_id: int, layers: Sequence[Layer], probe: PixelProbe) -> list[TreeNode]:
        """Returns the showing nodes of `layers`, which belong to `process_id`. Empty if the process has no tree."""

    def get_event_count(self) -> int | None:
        """Returns how many events the programs that were read have sent, or None if events are not received."""

    def get_reply_time(self, process_id: int) -> float:
        """Returns the `time.monotonic()` of the process's last reply, or 0."""

    async def ping_process(self, process_id: int) -> None:
        """Returns when the process's event loop has answered a request."""

    async def read_text(self, node_id: str) -> TextState: ...

    async def select_text(self, node_id: str) -> bool:
        """Selects all of a field's text. Returns False if that failed, or if keys must do it."""

    async def set_number(self, node_id: str, value: float) -> None:
        """Sets a slider."""

    async def close(self) -> None: ...
