"""Applies the roles, states and groups that the detector predicts to assembled elements."""

from collections.abc import Sequence
from copy import replace
from typing import Any

from grounding.detector.decoding import Detection
from grounding.element import INPUT_KINDS, TOGGLE_KINDS, Element, Group
from grounding.spatial_index import SpatialIndex

_KINDS_BY_STATE = {
    "disabled": ("icon", "button", "tab", "menuitem", "slider", *INPUT_KINDS, *TOGGLE_KINDS),
    "selected": ("icon", "button", "tab", "menuitem"),
    "focused": ("field",),
}
_MIN_GROUP_OVERLAP = 0.7  # of the element's area


def apply_attributes(
    elements: Sequence[Element], detections: Sequence[Detection], groups: Sequence[Group]
) -> list[Element]:
    """`elements` have their labels attached. A label, and a line inside a field, keep the kind "text"."""
    label_boxes = {element.label_box for element in elements}
    fields = SpatialIndex(element for element in elements if element.kind == "field")
    detections_by_box = {detection.box: detection for detection in detections}
    texts = SpatialIndex(detection for detection in detections if detection.kind == "text")
    group_index = SpatialIndex(groups)

    def apply_to_element(element: Element) -> Element:
        box, kind, detection = element.box, element.kind, detections_by_box.get(element.box)
        if kind == "text" and detection and element.text and box not in label_boxes:
            kind = kind if fields.find_overlapping(box) else detection.role or kind
        elif kind == "button":  # a boxed tab has the frame of a button
            contents = (d for d in texts.find_overlapping(box) if box.contains_point(d.box.center))
            if title := next((d for d in contents if d.role == "tab"), None):
                kind, detection = "tab", title
        states = [state for state in (detection.states if detection else ()) if kind in _KINDS_BY_STATE[state]]
        flags: dict[str, Any] = dict.fromkeys(states, True)
        containers = [
            group
            for group in group_index.find_overlapping(box)
            if box.compute_overlap_ratio(group.box) >= _MIN_GROUP_OVERLAP
        ]
        containers.sort(key=lambda group: group.box.area)
        return replace(element, kind=kind, groups=tuple(containers), is_estimated=True, **flags)

    return list(map(apply_to_element, elements))
