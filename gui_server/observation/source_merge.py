"""Merges the nodes of any element source with the elements that vision detects."""

from copy import replace

import grounding
from grounding import Box, Element
from gui_server.observation.form_labels import (
    attach_drawn_label,
    attach_own_label,
    name_matrix_fields,
    share_slider_labels,
    share_toggle_labels,
)
from gui_server.observation.windowed_screen import find_window
from gui_server.surfaces.interfaces import SourceSnapshot

_MAX_LINE_FIELD_HEIGHT = 40  # pixels
_MAX_BORDER_SIZE = 6


def get_vision_regions(snapshot: SourceSnapshot) -> list[Box]:
    """Returns the regions that vision must parse: uncovered ones, and controls that the source does not name."""
    icons = [node.element.box.add_margin(8, 8) for node in snapshot.nodes if _is_unnamed_icon(node.element)]
    return snapshot.uncovered_regions + icons + [node.element.box for node in snapshot.nodes if node.may_draw_label]


def label_source_elements(snapshot: SourceSnapshot, detected: list[Element]) -> list[Element]:
    """Returns an element for each node. Unnamed icons and unlabeled controls get a name from their surroundings."""
    labeled_indices = {index for index, node in enumerate(snapshot.nodes) if node.has_label}
    elements = [_name_icon(node.element, detected) for node in snapshot.nodes]
    pairs = zip(elements, snapshot.nodes, strict=True)
    elements = [attach_own_label(e, elements) if node.is_named_by_tooltip else e for e, node in pairs]
    matrix = name_matrix_fields(elements, labeled_indices)
    elements, labeled_indices = [matrix.get(i, e) for i, e in enumerate(elements)], labeled_indices | matrix.keys()
    used_boxes = {element.label_box for element in elements if element.window is not None}
    candidates = [replace(e, text="") if e.kind == "text" and e.box in used_boxes else e for e in elements]
    candidates = [replace(e, kind="select") if _is_unnamed_slider(e) else e for e in candidates]
    labeled = grounding.attach_labels(candidates, labeled_indices)
    elements = [e if e.kind == "text" else replace(new, kind=e.kind) for e, new in zip(elements, labeled, strict=True)]
    elements = [
        attach_drawn_label(element, detected) if node.may_draw_label else element
        for element, node in zip(elements, snapshot.nodes, strict=True)
    ]
    return share_toggle_labels(share_slider_labels(elements))


def select_uncovered_elements(snapshot: SourceSnapshot, detected: list[Element]) -> list[Element]:
    covered_boxes = [node.element.box for node in snapshot.nodes if _covers_content(snapshot, node.element)]
    controls = [n.element for n in snapshot.nodes if n.element.window is not None and n.element.kind != "text"]

    def is_duplicate(element: Element) -> bool:
        """Vision takes the blank end of a menu bar, together with its last title, for a field."""
        box = element.label_box or element.box
        return any(control.text == element.text != "" and control.box.intersect_box(box).area for control in controls)

    return [
        element
        for element in detected
        if any(region.contains_point(element.point) for region in snapshot.uncovered_regions)
        and not any(box.contains_point(element.point) for box in covered_boxes)
        and not (_is_region_border(snapshot, element) or is_duplicate(element))
    ]


def sort_by_window(snapshot: SourceSnapshot, source_elements: list[Element], detected: list[Element]) -> list[Element]:
    """Sorts into reading order within each window: menus first, then the active window, then the others from the top.

    Sets the `window` of each `detected` element.
    """
    windows = sorted(snapshot.windows, key=lambda window: (not window.is_menu, not window.is_active))
    groups: dict[str | None, list[Element]] = {window.title: [] for window in windows}
    for element in source_elements:
        groups.setdefault(element.window, []).append(element)
    for element in detected:
        title = window.title if (window := find_window(snapshot.windows, element.point)) else None
        groups.setdefault(title, []).append(replace(element, window=title))
    return [element for group in groups.values() for element in grounding.sort_reading_order(group)]


def _is_region_border(snapshot: SourceSnapshot, element: Element) -> bool:
    """Vision takes a plain part of a desktop window, when it is cropped, for an empty control that fills the crop."""
    if not (snapshot.nodes and snapshot.windows) or element.text or element.kind not in ("field", "select", "button"):
        return False
    return any(
        min(region.width - element.box.width, region.height - element.box.height) <= _MAX_BORDER_SIZE
        for region in snapshot.uncovered_regions
        if region.contains_point(element.point)
    )


def _covers_content(snapshot: SourceSnapshot, element: Element) -> bool:
    """A desktop text area inside an uncovered region has no word boxes, so vision locates its lines."""
    if element.window is not None and element.kind == "field" and element.box.height > _MAX_LINE_FIELD_HEIGHT:
        return not any(element.box.compute_overlap_ratio(region) == 1 for region in snapshot.uncovered_regions)
    return element.kind != "image"


def _is_unnamed_slider(element: Element) -> bool:
    return element.window is not None and element.kind == "slider" and not element.text


def _is_unnamed_icon(element: Element) -> bool:
    return element.kind == "icon" and not element.text


def _name_icon(element: Element, detected: list[Element]) -> Element:
    if _is_unnamed_icon(element):
        inside = [e for e in detected if element.box.contains_point(e.point) and not e.label_box]
        if len(icons := [e for e in inside if e.icon_prediction or e.kind == "icon"]) == 1:
            return replace(element, text=icons[0].text, icon_prediction=icons[0].icon_prediction)
    return element
