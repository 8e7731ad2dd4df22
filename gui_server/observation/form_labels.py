"""Names the desktop controls whose label is not the one text beside them: in a matrix, or shared, or drawn."""

import itertools
from collections.abc import Collection, Sequence
from copy import replace

from rapidfuzz import fuzz

from grounding import INPUT_KINDS, TOGGLE_KINDS, Box, Element

_MAX_VALUE_SIMILARITY = 70
_MIN_LABEL_LENGTH = 3  # letters
_MAX_HEADER_DISTANCE = 1.5  # control heights


def name_matrix_fields(elements: Sequence[Element], labeled_indices: Collection[int]) -> dict[int, Element]:
    """Returns, by index, the unlabeled inputs that stand in rows and columns, named by both headers: "New Width"."""
    inputs = {
        index: e
        for index, e in enumerate(elements)
        if e.window is not None and e.kind in INPUT_KINDS and index not in labeled_indices
    }
    texts = [e for e in elements if e.kind == "text" and e.text] if len(inputs) >= 4 else []
    names = {}
    for index, control in inputs.items() if texts else ():
        box, others = control.box, [e for e in inputs.values() if e.window == control.window]
        row = [e.box for e in others if box.y1 <= e.point.y < box.y2]
        column = [e.box for e in others if (e.box.x1, e.box.x2) == (box.x1, box.x2)]
        if min(len(row), len(column)) < 2:
            continue
        left, top = min(other.x1 for other in row), min(other.y1 for other in column)
        headers = [e for e in texts if e.window == control.window]
        row_headers = [e for e in headers if box.y1 <= e.point.y < box.y2]
        header_region = box._replace(y1=top - round(_MAX_HEADER_DISTANCE * box.height), y2=top)
        column_headers = [e for e in headers if header_region.contains_point(e.point)]
        if len(row_headers) == len(column_headers) == 1 and row_headers[0].point.x < left:
            names[index] = replace(control, text=" ".join(e.text.rstrip(" :") for e in row_headers + column_headers))
    return names


def share_slider_labels(elements: list[Element]) -> list[Element]:
    """A label precedes a slider and its spin box. The spin box gets the name, because it takes an exact value."""
    renamed = {}
    for slider in (e for e in elements if e.window is not None and e.kind == "slider" and e.label_box):
        neighborhood = slider.box.add_margin(slider.box.height, 0)
        fields = (e for e in elements if e.kind == "field" and not e.text and e.box.intersect_box(neighborhood).area)
        if field := next(fields, None):
            renamed[field] = replace(field, text=slider.text, label_box=slider.label_box)
            renamed[slider] = replace(slider, text=f"{slider.text} slider", label_box=None)
    return [renamed.get(element, element) for element in elements] if renamed else elements


def share_toggle_labels(elements: list[Element]) -> list[Element]:
    """A checkbox or radio button may be the only label of the input that it enables."""
    toggles = [e for e in elements if e.window is not None and e.kind in TOGGLE_KINDS and e.text]

    def rename_input(control: Element) -> Element:
        row = [e for e in elements if e.window == control.window and control.box.y1 <= e.point.y < control.box.y2]
        previous = max((e for e in row if e.point.x < control.box.x1), key=lambda e: e.point.x, default=None)
        return (
            replace(control, text=f"{previous.text.rstrip(' :')} value")
            if previous and previous in toggles
            else control
        )

    return [rename_input(e) if toggles and e.kind in INPUT_KINDS and not e.text else e for e in elements]


def attach_own_label(control: Element, elements: Sequence[Element]) -> Element:
    """Names `control` by an adjacent text, to its left or above it, that can label no other control."""
    box, others = control.box, [e for e in elements if e.window == control.window and e is not control]
    used_boxes = {element.label_box for element in others}

    def list_row(row_box: Box) -> list[Element]:
        return [e for e in others if row_box.y1 <= e.point.y < row_box.y2 and e.box != row_box]

    label = max((e for e in list_row(box) if e.point.x < box.x1), key=lambda e: e.point.x, default=None)
    if label is None or box.x1 - label.box.x2 > _MAX_HEADER_DISTANCE * label.box.height:
        above = (e for e in others if 0 <= box.y1 - e.box.y2 < e.box.height and abs(e.box.x1 - box.x1) < e.box.height)
        label = next((e for e in above if all(other.kind == "text" for other in list_row(e.box))), None)
    if label is None or label.kind != "text" or not label.text.endswith((":", "：")) or label.box in used_boxes:
        return control
    return replace(control, text=label.text.rstrip(" :："), label_box=label.box)


def attach_drawn_label(control: Element, detected: list[Element]) -> Element:
    """A control may draw its label at its left end and its value at the right, or a hint while it is empty."""
    inside = [e for e in detected if control.box.contains_point(e.point) and not e.is_icon_image]
    words = sorted((word for element in inside for word in element.words), key=lambda word: word.box.x1)
    gaps = [b.box.x1 - a.box.x2 for a, b in itertools.pairwise(words)]
    count = next((i + 1 for i, gap in enumerate(gaps) if gap > words[0].box.height), 0 if control.value else len(words))
    label = " ".join(word.text for word in words[:count]).rstrip(" :")
    is_value = fuzz.partial_ratio(label.casefold(), (control.value or "").casefold()) > _MAX_VALUE_SIMILARITY
    is_named = label.casefold() == control.text.casefold() or (control.label_box and control.value)
    if is_value or is_named or sum(map(str.isalpha, label)) < _MIN_LABEL_LENGTH:
        return control
    return replace(control, text=label) if control.value or not control.text else replace(control, placeholder=label)
