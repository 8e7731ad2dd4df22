"""Reads one program's showing nodes with pipelined calls, and caches them until an event or a repaint."""

import asyncio
import re
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from typing import NamedTuple

from grounding import Box, Point
from gui_server.surfaces.desktop.accessibility import roles
from gui_server.surfaces.desktop.accessibility.atspi.bus import AtspiBus, Reference, get_or_default
from gui_server.surfaces.desktop.accessibility.atspi.long_list import list_visible_children
from gui_server.surfaces.desktop.accessibility.atspi.sheet import SheetReader
from gui_server.surfaces.desktop.accessibility.atspi.text import read_attributes, read_field_value, read_words
from gui_server.surfaces.desktop.accessibility.tree import (
    MAX_CHILD_COUNT,
    MAX_DEPTH,
    MAX_NODE_COUNT,
    Layer,
    PixelProbe,
    State,
    TreeError,
    TreeNode,
)

_STATE_BITS: dict[State, int] = {  # AtspiStateType
    "checked": 1 << 4 | 1 << 20,  # or pressed
    "editable": 1 << 7,
    "expanded": 1 << 10,
    "focused": 1 << 12,
    "modal": 1 << 16,
    "multiline": 1 << 17,
    "selected": 1 << 23,
    "invalid": 1 << 36,
}
_ENABLED_BITS = 1 << 8 | 1 << 24  # or sensitive
_SELECTABLE_BIT = 1 << 22
_SHOWING_BIT = 1 << 25
_VISIBLE_BIT = 1 << 30
_READ_ONLY_BIT = 1 << 43
_LABELLED_BY = 2  # AtspiRelationType
_MIN_COORDINATE = -1_000_000  # GTK reports the smallest integer for a widget that was never drawn
_UPDATE_DELAY = 0.15  # seconds for which Chromium batches changes to its tree after drawing them
_MIN_SHEET_CELL_COUNT = 1_000_000
_POPUP_OWNER_ROLES = ("menu", "menuitem", "combo")
_GTK_CLASS_NAME = re.compile(r"(?:Gtk|Adw)[A-Z][A-Za-z]+")
_ORPHAN_ROLES = ("menu", "field", "combo")
_LABELED_ROLES = ("field", "combo", "slider", "switch", "checkbox", "radio", "button", "toggle")


@dataclass(frozen=True)
class _Record:
    node: TreeNode | None
    """Without children. None if the node is not showing."""
    role_code: int = 0
    children: Sequence[Reference] = ()


@dataclass(frozen=True)
class _AlignedProbe:
    """A `PixelProbe` for the boxes as a subtree reports them, which are displaced by (`-dx`, `-dy`)."""

    probe: PixelProbe
    dx: int = 0
    dy: int = 0
    unplaced_boxes: Sequence[Box] = ()
    """If the subtree's screen position is unknown, the windows in which it may be."""

    def has_changed(self, box: Box) -> bool:
        return any(map(self.probe.has_changed, self.unplaced_boxes or [box.apply_offset(self.dx, self.dy)]))

    def is_blank(self, box: Box) -> bool:
        return not self.unplaced_boxes and self.probe.is_blank(box.apply_offset(self.dx, self.dy))

    def align_child(self, parent: Box, child: Box) -> _AlignedProbe:
        """A child of its parent's size fills it. Where one toolkit embeds another, their origins can disagree."""
        dx, dy = parent.x1 - child.x1, parent.y1 - child.y1
        size_difference = abs(parent.width - child.width) + abs(parent.height - child.height)
        if not parent.area or size_difference > 2 or abs(dx) + abs(dy) < 8:
            return self
        return replace(self, dx=self.dx + dx, dy=self.dy + dy)

    def shift_node(self, node: TreeNode) -> TreeNode:
        return node.map_coordinates(lambda p: Point(p.x + self.dx, p.y + self.dy)) if self.dx or self.dy else node


class _Parent(NamedTuple):
    depth: int
    box: Box
    """Empty unless it is a plain container: a menu or a tree row has children outside its box."""
    probe: _AlignedProbe
    is_read: bool
    """It was read again, so a hidden child may be showing now."""
    is_forced: bool
    """It moved, so all of its descendants must be read again."""
    is_menu: bool = False


class ProgramReader:
    """Toolkits omit some events, so a node is also read again when its pixels change."""

    def __init__(self, bus: AtspiBus, application: Reference) -> None:
        self.application = application
        self._sheets: dict[Reference, SheetReader] = {}
        self._bus = bus
        self._records: dict[Reference, _Record] = {}
        self._invalid: set[Reference] = set()
        self._popups: Sequence[Box] = ()
        self._has_delayed_updates = False
        self._has_orphans = False
        """Qt's context menus and the editors inside its item views are no node's children, but they send events."""
        self._announced: dict[Reference, None] = {}
        self._showing_bits: tuple[int, ...] = ()
        """The state that marks a node as showing: outside a menu, and inside one."""

    def invalidate_node(self, reference: Reference, is_announced: bool) -> None:
        """`is_announced` is True if the event says that the node was shown or focused."""
        if is_announced and self._has_orphans and len(self._announced) < MAX_NODE_COUNT:
            self._announced[reference] = None
        if len(self._invalid) < MAX_NODE_COUNT or reference in self._records:
            self._invalid.add(reference)

    async def read_roots(self, layers: Sequence[Layer], probe: PixelProbe) -> list[TreeNode]:
        """Menus are read only while one of `layers` is a menu."""
        if not self._showing_bits:
            await self._detect_toolkit()
        if self._has_delayed_updates and any(probe.has_changed(layer.box) for layer in layers):
            await asyncio.sleep(_UPDATE_DELAY)
        invalid, self._invalid = self._invalid, set()
        previous, self._records = self._records, {}  # an interrupted read leaves no outdated record
        records: dict[Reference, _Record] = {}
        popups = [layer.box for layer in layers if layer.is_popup and not layer.is_tooltip]
        has_new_popups, self._popups = popups != self._popups, popups

        async def read_node(reference: Reference, parent: _Parent) -> TreeNode | None:
            if reference in records or len(records) > MAX_NODE_COUNT or parent.depth > MAX_DEPTH:
                return None
            record = records[reference] = previous.get(reference) or _Record(None)
            is_forced, is_read = parent.is_forced, parent.is_read
            if old := record.node:
                is_forced |= has_new_popups and old.role in _POPUP_OWNER_ROLES
                if old.box.area and parent.depth:
                    # The toolkit may correct a displaced origin at any time, without an event.
                    is_displaced = parent.probe.align_child(parent.box, old.box) is not parent.probe
                    is_read = is_displaced or parent.probe.has_changed(old.box)
            if is_read := is_read or is_forced or reference in invalid or reference not in previous:
                request = self._read_record(reference, record, parent.is_menu)
                record = records[reference] = await get_or_default(request, _Record(None))
            if (node := record.node) is None:
                return None
            node_probe = parent.probe.align_child(parent.box, node.box)
            if not parent.depth and not any(node.box.compute_iou(layer.box) > 0.7 for layer in layers):
                node_probe = replace(node_probe, unplaced_boxes=[layer.box for layer in layers])
            if node.role == "sheet":
                return node_probe.shift_node(await self._read_sheet(reference, node, node_probe))
            is_closed = not popups or node.box.x1 < _MIN_COORDINATE
            if node.role in ("menu", "menuitem") and is_closed and parent.depth and node.name:
                return node_probe.shift_node(node)
            is_forced |= old is None or old.box != node.box
            container_box = node.box if node.role == "group" else Box(0, 0, 0, 0)
            context = _Parent(parent.depth + 1, container_box, node_probe, is_read, is_forced, node.role == "menu")
            children = await asyncio.gather(*(read_node(child, context) for child in record.children))
            lost = (c for c, new in zip(record.children, children, strict=True) if not new and c in previous)
            if not is_read and any(previous[child].node for child in lost):  # it may be replaced without an event
                current = await get_or_default(self._bus.list_children(reference), [])
                records[reference] = replace(record, children=current)
                children += await asyncio.gather(*(read_node(child, context) for child in current))
            return replace(node_probe.shift_node(node), children=[child for child in children if child])

        application = _Parent(0, Box(0, 0, 0, 0), _AlignedProbe(probe), is_read=True, is_forced=False)
        windows = await self._bus.list_children(self.application)
        # In sequence, so that a menu which is also in a later popup is always found under its owner.
        roots = [await read_node(window, application) for window in windows]
        announced, self._announced = self._announced, {}
        for reference in (reference for reference in announced if reference not in records):
            role_code = await get_or_default(self._bus.call_method(reference, "Accessible.GetRole"), 0)
            is_orphan = roles.ATSPI_ROLES.get(role_code) in _ORPHAN_ROLES
            if is_orphan and (orphan := await read_node(reference, application._replace(is_forced=True))):
                self._announced[reference] = None
                roots = [*roots, orphan] if orphan.role == "menu" else _attach_editor(roots, orphan, layers)
        if len(records) > MAX_NODE_COUNT:
            raise TreeError(f"The program has more than {MAX_NODE_COUNT} nodes.")
        self._records = records
        self._sheets = {reference: sheet for reference, sheet in self._sheets.items() if reference in records}
        return [root for root in roots if root]

    async def _detect_toolkit(self) -> None:
        """GTK 4 reports only window coordinates. It may omit "showing" on any widget, and GTK 2 on menu items."""
        name, version = await asyncio.gather(
            *(
                get_or_default(self._bus.get_property(self.application, f"Application.{key}"), "")
                for key in ("ToolkitName", "Version")
            )
        )
        self._has_delayed_updates = name == "Chromium"
        self._has_orphans = name == "Qt"
        if name.upper() == "GTK" and version.startswith("4."):
            self._bus.window_relative_names.add(self.application.bus_name)
            self._showing_bits = _VISIBLE_BIT, _VISIBLE_BIT
        else:
            self._showing_bits = _SHOWING_BIT, _VISIBLE_BIT if name.upper() == "GAIL" else _SHOWING_BIT

    async def _read_sheet(self, reference: Reference, node: TreeNode, probe: PixelProbe) -> TreeNode:
        sheet = self._sheets.setdefault(reference, SheetReader(self._bus, reference))
        cells = await get_or_default(sheet.read_cells(node.box, probe), [])
        return replace(node, children=cells) if cells else replace(node, role="canvas")

    async def _read_record(self, reference: Reference, cached: _Record, is_in_menu: bool) -> _Record:
        bus = self._bus
        bits = await bus.get_state_bits(reference)
        if not bits & self._showing_bits[is_in_menu]:
            return _Record(None)
        role_code = cached.role_code or await bus.call_method(reference, "Accessible.GetRole")
        if (role := roles.ATSPI_ROLES.get(role_code, "group")) == "ignored":
            return _Record(None)
        role = "item" if role == "image" and bits & _SELECTABLE_BIT else role  # an entry of an icon view
        box, name, child_count = await asyncio.gather(
            get_or_default(bus.get_box(reference), Box(0, 0, 0, 0)),
            bus.get_property(reference, "Accessible.Name"),
            bus.get_property(reference, "Accessible.ChildCount"),
        )
        if role not in ("label", "item") and _GTK_CLASS_NAME.fullmatch(name):  # GTK 4's default name of a widget
            name = ""
        if role_code == roles.ATSPI_MENU_BAR_ROLE and not box.area:  # a native menu bar is drawn in its place
            return _Record(None)
        states = {state for state, mask in _STATE_BITS.items() if bits & mask}
        states |= {"disabled"} if not bits & _ENABLED_BITS else set()
        states |= {"secret"} if role_code == roles.ATSPI_PASSWORD_ROLE else set()
        if role_code == roles.ATSPI_SPIN_BUTTON_ROLE:
            states |= {"numeric", "editable"}  # Qt omits "editable"
        states -= {"editable"} if bits & _READ_ONLY_BIT else set()
        children: Sequence[Reference] = ()
        if not 0 <= child_count <= MAX_CHILD_COUNT:
            is_sheet = role_code == roles.ATSPI_TABLE_ROLE and not 0 <= child_count < _MIN_SHEET_CELL_COUNT
            if not is_sheet and child_count > 0:
                children = await list_visible_children(bus, reference, box, child_count)
            role = "sheet" if is_sheet else role if children else "canvas"
        elif child_count:
            children = await bus.list_children(reference)
        node = TreeNode(reference.node_id, role, box, name, states=frozenset(states))
        return _Record(await self._read_details(reference, node, cached.node), role_code, children)

    async def _read_details(self, reference: Reference, node: TreeNode, cached: TreeNode | None) -> TreeNode:
        bus, role = self._bus, node.role
        if not node.name or role in ("combo", "toggle"):
            description = await get_or_default(bus.get_property(reference, "Accessible.Description"), "")
            node = replace(node, description=description)
        if role in ("field", "combo", "slider") or (role in _LABELED_ROLES and not node.name):
            relations = await get_or_default(bus.call_method(reference, "Accessible.GetRelationSet"), None) or ()
            labels = (Reference(*targets[0]) for kind, targets in relations if kind == _LABELLED_BY and targets)
            node = replace(node, label_id=next((label.node_id for label in labels), None))
        if role == "slider":
            number = await get_or_default(bus.get_property(reference, "Value.CurrentValue"), None)
            return replace(node, value=None if number is None else f"{number:g}")
        if role == "combo":
            return replace(node, value=await get_or_default(self._read_selected_name(reference), None))
        if role == "field" or (role in ("label", "item") and not node.name):
            node = replace(node, value=await get_or_default(read_field_value(bus, reference), None))
        if role == "field" and node.value is not None and "multiline" in node.states:
            previous = cached.words if cached and cached.value == node.value else None
            words = read_words(bus, reference, node.value, node.box, previous)
            return replace(node, words=await get_or_default(words, None))
        if role == "field" and not node.value:
            attributes = await read_attributes(bus, reference)
            return replace(node, placeholder=attributes.get("placeholder-text") or attributes.get("placeholder", ""))
        return node

    async def _read_selected_name(self, reference: Reference) -> str | None:
        """The selection belongs to the combo box itself, or to the list that is its first child."""
        for owner in (reference, *(await self._bus.list_children(reference))[:1]):
            pair = await get_or_default(self._bus.call_method(owner, "Selection.GetSelectedChild", "i", 0), None)
            if pair and not Reference(*pair).is_null:
                return str(await self._bus.get_property(Reference(*pair), "Accessible.Name"))
        return None


def _attach_editor(roots: list[TreeNode | None], editor: TreeNode, layers: Sequence[Layer]) -> list[TreeNode | None]:
    """Adds `editor` to the root of the active window, if it is inside that window."""
    boxes = [layer.client_box for layer in layers if layer.is_active and layer.box.contains_point(editor.box.center)]
    return [
        replace(root, children=[*root.children, editor])
        if root and any(root.box.compute_iou(box) > 0.7 for box in boxes)
        else root
        for root in roots
    ]
