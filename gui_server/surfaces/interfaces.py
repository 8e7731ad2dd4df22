"""`Surface` and its optional parts. Every point and box is in the native pixels of `capture_pixels`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, runtime_checkable

from grounding import Box, Element, Point, quote_text
from gui_protocol.results import Postcondition, ScrollPosition
from gui_server.surfaces.fields import FieldAccess
from gui_server.surfaces.keys import Chord

if TYPE_CHECKING:
    from grounding import Pixels

MouseButton = Literal["left", "right", "middle"]


class SourceNode(NamedTuple):
    element: Element
    node_id: str
    """Constant for as long as the element source considers this the same object."""
    has_label: bool = True
    role: str = ""
    """Either "heading" or "columnheader" for a node inside one."""
    may_draw_label: bool = False
    """The source has no name for it, or only a description, so a label drawn inside its box takes precedence."""
    is_named_by_tooltip: bool = False
    """A text that labels only this input takes precedence."""


@dataclass(frozen=True)
class SourceWindow:
    """A visible desktop window, menu or tooltip."""

    handle: object
    title: str
    box: Box
    client_box: Box
    """`box` without the title bar and borders."""
    is_active: bool = False
    is_popup: bool = False
    is_tooltip: bool = False
    is_blocked: bool = False
    """A modal dialog of its program is open, so all of its elements are disabled."""

    @property
    def is_menu(self) -> bool:
        return self.is_popup and not self.is_tooltip


@dataclass(frozen=True)
class SourceSnapshot:
    nodes: list[SourceNode] = field(default_factory=list)
    uncovered_regions: list[Box] = field(default_factory=list)
    """Regions that the source does not describe, which vision must parse."""
    scroll_position: ScrollPosition | None = None
    """None if nothing scrolls."""
    windows: Sequence[SourceWindow] = ()
    """Topmost first. Empty in the browser."""
    empty_cells: Sequence[SourceNode] = ()
    """Visible spreadsheet cells that are targets by their address, but are not listed."""
    covered_names: Mapping[str, str] = field(default_factory=dict)
    """For the casefolded name of each control that another window hides, the title of that window."""


@dataclass(frozen=True)
class Window:
    handle: object = field(repr=False)
    title: str
    active: bool
    box: Box | None = field(default=None, repr=False)
    """Set for a desktop window."""
    address: str | None = None
    """The URL of a browser tab."""
    creation_id: int = field(default=0, repr=False)
    """Distinguishes windows that had the same `handle` at different times."""

    def __str__(self) -> str:
        return " ".join(quote_text(text[:200]) for text in (self.title, self.address) if text is not None)


class ElementSource(Protocol):
    """Exact element data, such as the DOM."""

    async def read_elements(self) -> SourceSnapshot | None:
        """Returns the visible, unoccluded nodes, or None if vision must parse the whole screen."""

    async def read_text(self) -> list[str]:
        """Returns all lines of text, inside the viewport or not."""

    async def arm_hit_test(self, node_id: str) -> bool:
        """Returns True if the next click or drag will be blocked with an ActionError unless it hits `node_id`."""


@runtime_checkable
class PopupSource(Protocol):
    async def list_popup_boxes(self) -> list[Box]:
        """Returns the boxes of the open menus and tooltips, without querying any program."""


class IdleMonitor(Protocol):
    async def get_idle_capture(self) -> Pixels | None:
        """Returns the last capture, possibly outdated but of the right size, if the surface has no pending work."""

    def is_loading(self) -> bool:
        """Returns True while a request that the last action started is pending."""


class Navigator(Protocol):
    user_hosts: Collection[str] | None
    """The hosts in the user's messages, if the client reports them."""

    async def open_url(self, url: str) -> None: ...

    async def wait_for_content(self) -> Postcondition:
        """Waits for the content of the opened page, for a bounded time, and returns whether it has arrived."""


class ApplicationLauncher(Protocol):
    async def open_application(self, name: str) -> Window | None:
        """`name` may also name a file. Returns its window, or None if the platform does not list windows."""


class Clipboard(Protocol):
    async def read_text(self) -> str: ...

    async def write_text(self, text: str) -> None: ...


class Surface(Protocol):
    """A desktop or a browser. A part that it does not have is None."""

    name: str

    @property
    def element_source(self) -> ElementSource | None: ...

    @property
    def field_access(self) -> FieldAccess | None: ...

    @property
    def idle_monitor(self) -> IdleMonitor | None: ...

    @property
    def navigator(self) -> Navigator | None: ...

    @property
    def application_launcher(self) -> ApplicationLauncher | None: ...

    @property
    def clipboard(self) -> Clipboard | None: ...

    @property
    def may_capture_cursor(self) -> bool:
        """True if the pointer's image can be part of `capture_pixels`."""

    @property
    def is_left_button_down(self) -> bool: ...

    async def capture_pixels(self) -> Pixels: ...

    async def get_title(self) -> str:
        """Returns the active window's title and URL, quoted."""

    def drain_notices(self) -> list[str]:
        """Returns the events since the last call that the pixels may not show."""

    async def list_monitors(self) -> list[Box]: ...

    async def get_pointer_position(self) -> Point: ...

    async def move_pointer(self, path: Sequence[Point]) -> None: ...

    async def set_left_button(self, down: bool) -> None:
        """Presses or releases the button at the pointer. `click_point`, `drag_path` and `close` also release it."""

    async def click_point(self, point: Point, button: MouseButton, count: int, modifiers: Sequence[str]) -> None: ...

    async def drag_path(self, path: Sequence[Point], modifiers: Sequence[str]) -> None: ...

    async def scroll_wheel(self, point: Point | None, right: int, down: int, modifiers: Sequence[str] = ()) -> None:
        """`right` and `down` are wheel notches. With `point=None`, scrolls at the center of the active window."""

    async def check_text(self, text: str) -> None:
        """Raises ActionError if `type_text` cannot deliver all of `text`. Sends no input."""

    async def type_text(self, text: str) -> None: ...

    async def press_chord(self, chord: Chord, seconds: float = 0) -> None: ...

    async def list_windows(self) -> list[Window]: ...

    async def activate_window(self, window: Window) -> None: ...

    async def close_window(self, window: Window) -> None: ...

    async def close(self) -> None: ...
