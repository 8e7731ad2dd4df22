"""`AccessibilityTree` for sway. A program reports boxes relative to its window, whose origin sway reports."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grounding import Box, Point
from gui_server.surfaces.desktop.accessibility.atspi.sway_layers import SwayWindow, list_sway_windows
from gui_server.surfaces.desktop.accessibility.atspi.tree import AtspiTree
from gui_server.surfaces.desktop.accessibility.tree import Layer, PixelProbe, TreeNode
from gui_server.surfaces.desktop.monitor_layout import compute_union

_MAX_FRAME_DEPTH = 3  # the levels below a root in which the window without its shadow is searched
_MAX_SHADOW_SIZE = 128  # both sides together
# The reader enters menus only while there is a popup layer, and here only their items show that one is open.
_PLACEHOLDER_POPUP = Layer(0, "", Box(0, 0, 0, 0), Box(0, 0, 0, 0), is_popup=True)
_OPTION_ROLES = ("menu", "menuitem", "checkitem", "item")
_PASSIVE_ROLES = ("group", "label", "image", "viewport")


class Placement(NamedTuple):
    root: TreeNode
    offset: Point
    """From the program's coordinates to system coordinates."""


@dataclass(frozen=True)
class _WindowProbe:
    """A `PixelProbe` for boxes that are relative to any of the windows at `offsets`. Empty if they are unknown."""

    probe: PixelProbe
    offsets: Sequence[Point]

    def has_changed(self, box: Box) -> bool:
        return not self.offsets or any(self.probe.has_changed(box.apply_offset(*offset)) for offset in self.offsets)

    def is_blank(self, box: Box) -> bool:
        return bool(self.offsets) and all(self.probe.is_blank(box.apply_offset(*offset)) for offset in self.offsets)


class SwayTree(AtspiTree):
    """A popup's position is unknown, and it may cover any window. Only the active program can open one, so only its
    tree is used, and only while it has none.
    """

    def __init__(self, socket_path: Path) -> None:
        super().__init__()
        self._socket_path = socket_path
        self._windows: list[SwayWindow] = []
        self._placements: dict[tuple[int, Box], Placement] = {}
        """Those of the last read, by handle and client box."""

    async def list_layers(self) -> list[Layer]:
        self._windows = await list_sway_windows(self._socket_path)
        return [window.layer for window in self._windows if window.is_visible]

    async def read_roots(self, process_id: int, layers: Sequence[Layer], probe: PixelProbe) -> list[TreeNode]:
        previous = [self._placements.pop((layer.handle, layer.client_box), None) for layer in layers]
        if not any(layer.is_active for layer in layers):
            return []
        known = [(layer, placement) for layer, placement in zip(layers, previous, strict=True) if placement]
        relative_layers = [replace(layer, box=root.box, client_box=root.box) for layer, (root, _) in known]
        window_probe = _WindowProbe(probe, [offset for _, (_, offset) in known] if all(previous) else [])
        all_layers = [window.layer for window in self._windows if window.layer.process_id == process_id]
        roots = await super().read_roots(process_id, [*relative_layers, _PLACEHOLDER_POPUP], window_probe)
        placements = {layer: placement for layer in layers if (placement := place_window(layer, all_layers, roots))}
        self._placements = {(layer.handle, layer.client_box): placement for layer, placement in placements.items()}
        if has_popup(all_layers, roots):
            return []
        return [
            replace(_shift_node(drop_scaled_documents(root), offset), box=layer.client_box)
            for layer, (root, offset) in placements.items()
        ]


def place_window(layer: Layer, layers: Sequence[Layer], roots: Sequence[TreeNode]) -> Placement | None:
    """Returns None unless size and title identify one of `roots`. `layers` has the process's hidden windows too."""
    candidates = [(root, frame) for root in roots if (frame := _find_frame(root, layer))]
    if len(candidates) > 1 or any(
        other.title == root.name != layer.title for root, _ in candidates for other in layers
    ):
        candidates = [(root, frame) for root, frame in candidates if root.name == layer.title]
    if len(candidates) != 1:
        return None
    root, frame = candidates[0]
    return Placement(root, Point(layer.client_box.x1 - frame.x1, layer.client_box.y1 - frame.y1))


def has_popup(layers: Sequence[Layer], roots: Sequence[TreeNode]) -> bool:
    """A popup is either a root with controls that is none of the windows, or the options of a menu or combo box."""
    for root in roots:
        nodes = [node for node in root.walk_nodes() if node.box.area]
        is_window = any((root.name and root.name == layer.title) or _find_frame(root, layer) for layer in layers)
        if not is_window and any(node.role not in _PASSIVE_ROLES for node in nodes):
            return True
        if any(node.role in ("menu", "combo") and _has_options(node) for node in nodes):
            return True
    return False


def drop_scaled_documents(node: TreeNode) -> TreeNode:
    """On a scaled output, an embedded web view reports physical pixels, so it exceeds its container on both axes."""
    if node.role in ("viewport", "sheet"):  # its content may be larger
        return node
    if node.box.area and any(
        child.role == "viewport" and min(child.box.width - node.box.width, child.box.height - node.box.height) > 2
        for child in node.children
    ):
        return replace(node, role="canvas", children=())
    return replace(node, children=[drop_scaled_documents(child) for child in node.children])


def _has_options(owner: TreeNode) -> bool:
    """A combo box may draw its current option inside its own box."""
    options = [node for node in owner.walk_nodes() if node is not owner and node.role in _OPTION_ROLES]
    return any(
        node.box.area and (owner.role == "menu" or node.box.compute_overlap_ratio(owner.box) < 0.5) for node in options
    )


def _find_frame(root: TreeNode, layer: Layer) -> Box | None:
    """Returns the box in `root` that has the window's size. A root includes the shadow that its program draws."""
    size = layer.client_box.width, layer.client_box.height
    if not (0 <= root.box.width - size[0] <= _MAX_SHADOW_SIZE and 0 <= root.box.height - size[1] <= _MAX_SHADOW_SIZE):
        return None
    boxes, nodes = [root.box], [root]
    for _ in range(_MAX_FRAME_DEPTH):
        nodes = [child for node in nodes for child in node.children if child.box.area]
        boxes += [compute_union([node.box for node in nodes]), *(node.box for node in nodes)] if nodes else []
    return next((box for box in boxes if (box.width, box.height) == size), None)


def _shift_node(node: TreeNode, offset: Point) -> TreeNode:
    return node.map_coordinates(lambda point: Point(point.x + offset.x, point.y + offset.y))
