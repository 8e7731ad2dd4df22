"""Builds a `SourceSnapshot` from layers and their trees: what is on top, and what is left for vision."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import replace

from grounding import INPUT_KINDS, TOGGLE_KINDS, Box, Element, Point, Word
from gui_server.surfaces.desktop.accessibility.controls import Control, ControlCollector, disambiguate_names
from gui_server.surfaces.desktop.accessibility.pixel_probe import CaptureProbe
from gui_server.surfaces.desktop.accessibility.tree import Layer, TreeNode, find_focused_node
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout
from gui_server.surfaces.interfaces import SourceNode, SourceSnapshot, SourceWindow

_MIN_WINDOW_IOU = 0.7
_MIN_VISIBLE_SIZE = 5  # pixels
_MIN_REGION_SIZE = 10
_MAX_MISMATCH_RATIO = 0.35  # of a window's controls; if more are blank or cut through, the tree is not used
_MAX_REGION_COUNT = 12  # for one window; more are parsed as one
_MAX_TOGGLE_WIDTH = 24
_SPIN_BUTTONS_ASPECT = 3  # two square buttons and their padding
_DRAWN_KINDS = ("text", "button", "menuitem", "tab", "link", "option")


def match_roots(layers: Sequence[Layer], roots: Sequence[TreeNode]) -> dict[Layer, TreeNode]:
    """Pairs the layers and roots of one process by geometry, then by title. Returns roots in screen coordinates."""
    candidates = []
    for layer_index, layer in enumerate(layers):
        for root_index, root in enumerate(roots):
            iou = max(root.box.compute_iou(box) for box in (layer.box, layer.client_box))
            transform = None
            if iou < 0.9 and (transform := _find_transform(root.box, layer)):
                iou = 0.8
            if iou > _MIN_WINDOW_IOU:
                candidates.append((-iou - (root.name == layer.title) / 4, layer_index, root_index, transform))
    matches: dict[Layer, TreeNode] = {}
    used_indices = set()
    for _, layer_index, root_index, transform in sorted(candidates, key=lambda candidate: candidate[:3]):
        if layers[layer_index] not in matches and root_index not in used_indices:
            root = roots[root_index]
            matches[layers[layer_index]] = root.map_coordinates(transform) if transform else root
            used_indices.add(root_index)
    return matches


def build_snapshot(
    layers: Sequence[Layer], roots: Mapping[Layer, TreeNode], layout: MonitorLayout, probe: CaptureProbe
) -> SourceSnapshot:
    """`layers` is topmost first. A layer without a root, or whose root contradicts the pixels, is left to vision."""
    controls, popup_names = _collect_controls(layers, roots)
    modal_process_ids = {
        layer.process_id for layer, root in roots.items() if layer.is_active and "modal" in root.states
    }
    nodes: list[SourceNode] = []
    empty_cells: list[SourceNode] = []
    regions: list[Box] = []
    described_boxes: list[Box] = []
    windows = []
    covered_names: dict[str, str] = {}
    for index, layer in enumerate(layers):
        covers = [other.box for other in layers[:index] if not other.is_tooltip]
        title = f"{popup_names.get(layer, '')} {'tooltip' if layer.is_tooltip else 'menu'}".strip()
        title = title if layer.is_popup else layer.title
        is_blocked = layer.process_id in modal_process_ids and not layer.is_active and not layer.is_popup
        visible = _select_visible(controls.get(layer, ()), covers, layout.bounds, probe)
        for cover in (other for other in reversed(layers[:index]) if not other.is_popup):
            hidden = (c for c in controls.get(layer, ()) if c.name and c.box.compute_overlap_ratio(cover.box) > 0.9)
            covered_names |= {control.name.casefold().rstrip(" .…:"): cover.title for control in hidden}
        if any(control.kind != "canvas" for control, _ in visible):
            canvases = [control.box for control, _ in visible if control.kind == "canvas"]
            canvases = canvases if len(canvases) <= _MAX_REGION_COUNT else [layer.client_box]
            canvases += subtract_boxes(layer.box, [layer.client_box])
            regions += [part for canvas in canvases for part in subtract_boxes(canvas, covers)]
            described_boxes += [layer.box] * (not layer.is_tooltip)
            for node in _create_nodes(visible, title, is_blocked, layout):
                is_empty_cell = node.element.kind == "cell" and not node.element.value and not node.element.focused
                (empty_cells if is_empty_cell else nodes).append(node)
        elif subtract_boxes(layer.box, covers):
            regions += subtract_boxes(layer.box, described_boxes)
        box, client_box = map(layout.map_box_to_pixels, (layer.box, layer.client_box))
        flags = layer.is_active, layer.is_popup, layer.is_tooltip, is_blocked
        windows.append(SourceWindow(layer.handle, title, box, client_box, *flags))
    if not nodes:
        return SourceSnapshot(uncovered_regions=[Box(0, 0, *layout.size)], windows=windows)
    regions += subtract_boxes(layout.bounds, [layer.box for layer in layers])
    regions = [box for box in regions if min(box.width, box.height) >= _MIN_REGION_SIZE and not probe.is_blank(box)]
    pixel_regions = [box for box in map(layout.map_box_to_pixels, regions) if box.area]
    return SourceSnapshot(nodes, pixel_regions, windows=windows, empty_cells=empty_cells, covered_names=covered_names)


def subtract_boxes(box: Box, covers: Iterable[Box]) -> list[Box]:
    """Returns disjoint boxes that make up the part of `box` outside `covers`."""
    parts = [box] if box.area else []
    for cover in covers:
        parts = [piece for part in parts for piece in _subtract_box(part, cover)]
    return parts


def _subtract_box(box: Box, cover: Box) -> list[Box]:
    if not (overlap := box.intersect_box(cover)).area:
        return [box]
    pieces = (
        box._replace(y2=overlap.y1),
        box._replace(y1=overlap.y2),
        overlap._replace(x1=box.x1, x2=overlap.x1),
        overlap._replace(x1=overlap.x2, x2=box.x2),
    )
    return [piece for piece in pieces if piece.area]


def _find_transform(box: Box, layer: Layer) -> Callable[[Point], Point] | None:
    """Some toolkits report logical pixels on a scaled display, or coordinates relative to the window."""
    for target in (layer.client_box, layer.box):
        scale = round(target.width / box.width * 4) / 4 if box.area else 0
        is_same_size = abs(box.width * scale - target.width) + abs(box.height * scale - target.height) <= 4 * scale
        if scale >= 1 and is_same_size and (scale > 1 or box[:2] == (0, 0)):
            return lambda p: Point(round(target.x1 + (p.x - box.x1) * scale), round(target.y1 + (p.y - box.y1) * scale))
    return None


def _collect_controls(
    layers: Sequence[Layer], roots: Mapping[Layer, TreeNode]
) -> tuple[dict[Layer, list[Control]], dict[Layer, str]]:
    """A menu's items can be reachable both from the menu bar and from the popup's own root."""
    controls: dict[Layer, dict[tuple[str, Box, str], Control]] = {}
    popup_names: dict[Layer, str] = {}
    for layer, root in sorted(roots.items(), key=lambda item: item[0].is_popup):
        popups = [p for p in layers if p.is_popup and not p.is_tooltip and p.process_id == layer.process_id]
        collector = ControlCollector([r for other, r in roots.items() if other.process_id == layer.process_id], popups)
        for control in collector.collect_controls(replace(root, role="group", name=""), layer, layer.client_box):
            key = control.name, control.box, "" if control.layer.is_popup else control.kind
            controls.setdefault(control.layer, {}).setdefault(key, control)
        popup_names = collector.popup_names | popup_names
    return {layer: disambiguate_names(list(by_key.values())) for layer, by_key in controls.items()}, popup_names


def _select_visible(
    controls: Iterable[Control], covers: Sequence[Box], bounds: Box, probe: CaptureProbe
) -> list[tuple[Control, Box]]:
    """Returns each drawn control with the largest uncovered part of its box."""
    visible, checked_count, mismatch_count = [], 0, 0
    for control in controls:
        parts = subtract_boxes(control.box.intersect_box(bounds), covers)
        part = max(parts, key=lambda box: box.area, default=Box(0, 0, 0, 0))
        if min(part.width, part.height) < _MIN_VISIBLE_SIZE:
            continue
        if control.kind in _DRAWN_KINDS:
            is_blank = probe.is_blank(part)
            if part == control.node.box:
                checked_count, mismatch_count = (
                    checked_count + 1,
                    mismatch_count + (is_blank or probe.cuts_content(part)),
                )
            if is_blank:
                continue
        is_drawing = control.kind == "canvas" or (control.kind == "icon" and control.node.role == "label")
        if not is_drawing or not probe.is_blank(part):
            visible.append((control, part))
    return visible if mismatch_count <= max(2, _MAX_MISMATCH_RATIO * checked_count) else []


def _create_nodes(
    visible: Sequence[tuple[Control, Box]], title: str, is_blocked: bool, layout: MonitorLayout
) -> Iterator[SourceNode]:
    labels = {control.node.node_id: (control.name, part) for control, part in visible if control.kind == "text"}
    focused = find_focused_node(c.node for c, _ in visible if c.layer.is_active and c.kind not in ("text", "menuitem"))
    for control, part in visible:
        if control.kind == "canvas" or (control.kind == "cell" and control.value is None):
            continue
        states, name, label_box = control.node.states, control.name, None
        if label := labels.get(control.label_id or ""):
            name, label_box = label[0].rstrip(" :："), layout.map_box_to_pixels(label[1])
        is_checkable = control.kind in TOGGLE_KINDS or control.node.role in ("toggle", "checkitem")
        element = Element(
            0,
            control.kind,
            name,
            layout.map_box_to_pixels(part),
            layout.map_to_pixel(_choose_point(control, part)),
            1.0,
            value=None if control.kind == "select" and control.value == name else control.value,
            placeholder=control.node.placeholder or None,
            checked="checked" in states if is_checkable else None,
            disabled=is_blocked or ("disabled" in states and control.kind != "text"),
            label_box=label_box,
            selected="selected" in states and control.kind in ("tab", "option"),
            expanded="expanded" in states,
            read_only=control.kind == "field" and "editable" not in states and "disabled" not in states,
            invalid="invalid" in states,
            focused=control.node is focused,
            window=title,
            words=tuple(
                Word(word.text, layout.map_box_to_pixels(word.box))
                for word in control.words
                if part.contains_point(word.box.center)
            ),
        )
        may_draw_label = (
            control.kind in INPUT_KINDS
            and not (label or is_blocked or control.node.placeholder or states & {"multiline", "secret"})
            and (not name or control.is_named_by_tooltip)
            and part == control.box
        )
        has_label = control.is_labeled or label is not None
        is_named_by_tooltip = control.kind in INPUT_KINDS and control.is_named_by_tooltip and not label
        yield SourceNode(element, control.node.node_id, has_label, "", may_draw_label, is_named_by_tooltip)


def _choose_point(control: Control, box: Box) -> Point:
    """A toggle's box can extend past its label, a cell's over merged cells, and a spin box's over its buttons."""
    is_expander = control.node.role == "toggle" and box.width > 8 * box.height
    if is_expander or control.kind in ("checkbox", "radio"):
        return Point(box.x1 + min(box.width, _MAX_TOGGLE_WIDTH) // 2, box.center.y)
    if control.kind == "cell":
        return Point(box.x1 + min(box.width // 2, 30), box.y1 + min(box.height // 2, 8))
    if control.kind == "field" and "multiline" not in control.node.states:
        text_width = max(box.height // 2, box.width - _SPIN_BUTTONS_ASPECT * box.height)
        return Point(box.x1 + min(box.width // 3, text_width), box.center.y)
    return box.center
