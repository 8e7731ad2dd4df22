"""Associates fields, selects, toggles and large icons with their labels by relative position."""

from collections.abc import Collection, Iterator, Sequence
from copy import replace

from grounding.element import INPUT_KINDS, TOGGLE_KINDS, Element
from grounding.geometry import Box
from grounding.spatial_index import SpatialIndex


def attach_labels(elements: Sequence[Element], labeled_indices: Collection[int] = ()) -> list[Element]:
    """Return `elements` in the same order, with labels attached. Those at `labeled_indices` are unchanged."""
    index = SpatialIndex(elements)
    candidates = [
        (cost, control_index, text)
        for control_index, control in enumerate(elements)
        if control.kind in INPUT_KINDS + TOGGLE_KINDS and control_index not in labeled_indices
        for cost, text in _find_label_candidates(control, index)
    ]
    result, assigned_labels = list(elements), set()
    for _, control_index, text in sorted(candidates, key=lambda candidate: candidate[:2]):
        control = result[control_index]
        if control.label_box is None and text not in assigned_labels:
            assigned_labels.add(text)
            value = control.value if control.placeholder else control.value or control.text or None
            result[control_index] = replace(control, text=text.text.rstrip(" :：*"), value=value, label_box=text.box)
    icon_indices = {i for i, e in enumerate(result) if e.kind == "icon" and i not in labeled_indices}
    return [_attach_icon_title(e, index) if i in icon_indices else e for i, e in enumerate(result)]


def _attach_icon_title(icon: Element, index: SpatialIndex[Element]) -> Element:
    """Merge `icon` with up to two text lines centered below it, as on a desktop, ribbon or home screen."""
    box, lines = icon.box, list[Element]()
    nearby = index.find_overlapping(box.add_margin(0, 2 * box.height))
    for text in sorted(filter(_is_word_text, nearby), key=lambda e: e.box.y1):
        height = text.box.height
        is_adjacent = -0.3 * height < text.box.y1 - box.y2 < (0.5 if lines else 1.0) * height
        if is_adjacent and len(lines) < 2 and abs(text.point.x - icon.point.x) < 0.4 * height < 0.36 * icon.box.height:
            lines.append(text)
            box = Box(min(box.x1, text.box.x1), box.y1, max(box.x2, text.box.x2), text.box.y2)
    if not lines or box.width > 6 * icon.box.height:
        return icon
    # `point` is on the text, which is clickable even if the icon is only decorative.
    title = " ".join(text.text for text in lines)
    return replace(icon, text=title, box=box, point=lines[0].point, label_box=lines[0].box)


def _find_label_candidates(control: Element, index: SpatialIndex[Element]) -> Iterator[tuple[float, Element]]:
    """Yield (cost, text) for each possible label. The cost increases with the distance in text heights."""
    box = control.box
    is_search_field = control.icon_prediction is not None and bool(control.text)  # has a search icon and a placeholder
    row = [e for e in index.find_in_row(box) if e is not control and box.y1 <= e.box.center.y < box.y2]
    left = sorted((e for e in row if e.box.center.x < box.x1 and e.kind != "icon"), key=lambda e: -e.box.x2)
    right = min((e for e in row if e.box.center.x > box.x2 and e.kind != "icon"), key=lambda e: e.box.x1, default=None)
    if control.kind in TOGGLE_KINDS and right and _is_word_text(right):
        gap = (right.box.x1 - box.x2) / right.box.height
        if gap < 2.5:
            yield gap * 0.1 - 1, right
    if left and _is_word_text(text := left[0]):
        gap, max_gap = (box.x1 - text.box.x2) / text.box.height, 80 if control.kind in TOGGLE_KINDS else 16
        if text.text.endswith((":", "：")) and gap < 30:
            yield gap * 0.05 - 0.5, text
        elif not is_search_field and gap < max_gap and not _count_neighbors(text, index):
            yield gap * 0.12 + text.text[0].islower(), text  # lowercase text is likely the end of a sentence
    if control.kind in INPUT_KINDS and not is_search_field:
        above = [e for e in index.find_overlapping(box.add_margin(0, 80)) if e.box.center.y < box.y1]
        for text in filter(_is_word_text, above):
            gap, indent = (box.y1 - text.box.y2) / text.box.height, abs(text.box.x1 - box.x1) / text.box.height
            is_aligned = gap < 1.6 and indent < 1.2
            if is_aligned and _count_neighbors(text, index) < 2 and not _is_table_cell(text, box, index):
                yield 0.3 + gap * 0.5 + indent * 0.3, text


def _is_table_cell(text: Element, field: Box, index: SpatialIndex[Element]) -> bool:
    """Whether `text` is a cell of a table with several rows above `field`."""
    region = Box(field.x1, text.point.y - 2 * text.box.height, field.x2, field.y1)
    others = [e for e in index.find_overlapping(region) if _is_word_text(e) and e is not text and e.point.y < field.y1]
    same_row_count = sum(e.box.y1 <= text.point.y < e.box.y2 for e in others)
    return same_row_count > 0 and len(others) - same_row_count > 1


def find_adjacent_text(icon: Element, index: SpatialIndex[Element]) -> Element | None:
    """Return the text directly to the right of `icon` that forms one menu or list item with it."""
    region = Box(icon.box.x2, icon.point.y, icon.box.x2 + max(icon.box.width, icon.box.height), icon.point.y + 1)
    texts = filter(_is_word_text, index.find_overlapping(region))
    return next((e for e in texts if len(e.text) > 2 and not e.text.isdigit()), None)


def _is_word_text(element: Element) -> bool:
    return element.kind == "text" and any(c.isalnum() for c in element.text)


def _count_neighbors(text: Element, index: SpatialIndex[Element]) -> int:
    """Count the nearby texts in the row of `text`. Menu items have such neighbors; labels do not."""
    margin = 3 * text.box.height
    region = text.box.add_margin(margin, -text.box.height // 3)
    neighbors = [e for e in index.find_overlapping(region) if _is_word_text(e) and e is not text]
    indirect = {e for other in neighbors for e in index.find_overlapping(region._replace(x2=other.box.x2 + margin))}
    return len({*neighbors, *filter(_is_word_text, indirect)} - {text})
