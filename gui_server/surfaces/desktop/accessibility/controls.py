"""Converts tree nodes to controls: which nodes are listed, and with which kind, name and value."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from string import ascii_uppercase, digits

from grounding import Box, Word
from gui_server.surfaces.desktop.accessibility.roles import Role
from gui_server.surfaces.desktop.accessibility.tree import Layer, TreeNode

_KINDS: dict[Role, str] = {
    "button": "button", "toggle": "button", "checkbox": "checkbox", "radio": "radio", "switch": "switch",
    "link": "link", "tab": "tab", "slider": "slider", "menu": "menuitem", "menuitem": "menuitem",
    "checkitem": "menuitem", "item": "option", "cell": "cell", "label": "text", "field": "field", "combo": "select",
}  # fmt: skip
_CONTENT_ROLES = ("label", "image")
_PLACEHOLDER_CHARACTER = "\ufffc"  # stands for a child node in its parent's text
_MARKUP = re.compile(r"</?(?:b|i|u|p|br|html|span|small|big|qt|font)\b[^>]*>")
_HTML_DOCUMENT = re.compile(r"\s*<(?:html|qt|!doctype)\b", re.IGNORECASE)
_HTML_TAG = re.compile(r"<style\b.*?</style>|<[^>]*>", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[a-z]{3})\. (?=[A-Z])")
_MAX_POPUP_PADDING = 24  # pixels
_MAX_COORDINATE = 1 << 30
_MIN_CANVAS_SIZE = 14  # pixels
_MAX_STRIP_HEIGHT = 64
_MIN_STRIP_CHILD_COUNT = 4


@dataclass(frozen=True)
class Control:
    node: TreeNode
    kind: str
    """An element kind, or "canvas" for a region that vision must parse."""
    name: str
    box: Box
    """Clipped to the enclosing viewports."""
    layer: Layer
    value: str | None = None
    label_id: str | None = None
    is_labeled: bool = True
    """False if a nearby text may be the label."""
    words: Sequence[Word] = ()

    @property
    def is_named_by_tooltip(self) -> bool:
        return bool(self.name) and self.name == _shorten_description(self.node.description) != self.node.name


class ControlCollector:
    def __init__(self, roots: Sequence[TreeNode], popups: Sequence[Layer]) -> None:
        """`roots` and `popups` belong to one process."""
        self.popup_names: dict[Layer, str] = {}
        """The popups that contain nodes, with the name of the menu or select that opened each."""
        self._popups = _assign_popups(roots, popups)

    def collect_controls(self, node: TreeNode, layer: Layer, clip: Box, parent_name: str = "") -> Iterator[Control]:
        """`parent_name` is the name of an enclosing node that holds no other control."""
        if node.role == "ignored":
            return
        box = node.box.intersect_box(clip)
        name = _clean_text(node.name)
        if node.role == "combo":
            yield from self._collect_combo(node, layer, clip, parent_name)
        elif node.role == "field":
            yield from _collect_field(node, layer, box, name or _shorten_description(node.description) or parent_name)
            for child in node.children:
                yield from (c for c in self.collect_controls(child, layer, clip) if c.kind != "canvas")
        elif node.role in ("menu", "menuitem") and node.children and not _contains_children(node):
            yield Control(node, "menuitem", name or _get_content_text(node), box, layer)
            yield from self._collect_popup(node, name)
        elif node.role == "image":
            if not node.children and min(box.width, box.height) >= 3 * _MIN_CANVAS_SIZE:
                yield Control(node, "canvas", "", box, layer)
        elif node.role in _KINDS and not (node.role in ("menu", "label") and node.children):
            yield from self._collect_widget(node, layer, clip, parent_name)
        elif node.role == "canvas" or not node.children:
            if min(box.width, box.height) >= _MIN_CANVAS_SIZE:
                yield Control(node, "canvas", "", box, layer)
        else:
            yield from self._collect_container(node, layer, clip, parent_name)

    def _collect_container(self, node: TreeNode, layer: Layer, clip: Box, parent_name: str) -> Iterator[Control]:
        """Toolkits name the wrapper of a toolbar's control. It may hold a control and the button of its list."""
        roles = [child.role for child in node.children if child.role not in _CONTENT_ROLES]
        input_count = roles.count("field") + roles.count("combo")
        is_combo = roles in (["field", "toggle"], ["toggle", "toggle"], ["button", "toggle"])
        is_wrapper = (len(roles) == 1 or is_combo) and node.box.height < 2 * max(c.box.height for c in node.children)
        name = (_clean_text(node.name) or parent_name or _clean_text(node.description)) if is_wrapper else ""
        if node.role in ("viewport", "sheet") and node.box.area:
            clip = node.box.intersect_box(clip)
        described_boxes = [child.box for child in node.children if child.children]
        sheet = next((n for child in node.children for n in (child, *child.children) if n.role == "sheet"), None)
        last_control = next((child for child in reversed(node.children) if child.role not in _CONTENT_ROLES), None)
        for child in node.children:
            if sheet and not child.children and (headers := _create_headers(child, sheet, layer, clip)):
                yield from headers
                continue
            is_background = child.role == "group" and not child.children and child.box in described_boxes
            child_name = f"{name} dropdown" if name and is_combo and child is last_control else name
            if child.role == "field" and input_count > 1 and child.name == node.name:
                child = replace(child, name="")  # Qt names an unlabeled field after its group box
            if child.role in ("field", "combo") and name and name == _clean_text(node.description):
                child = replace(child, description=child.description or node.description)
            yield from () if is_background else self.collect_controls(child, layer, clip, child_name)
        if remainder := _find_strip_remainder(node):
            yield Control(node, "canvas", "", remainder.intersect_box(clip), layer)

    def _collect_widget(self, node: TreeNode, layer: Layer, clip: Box, parent_name: str) -> Iterator[Control]:
        kind, box = _KINDS[node.role], node.box.intersect_box(clip)
        name = _clean_text(node.name) or (_clean_text(node.value or "") if node.role in ("label", "item") else "")
        if node.role == "label":
            if name:
                yield Control(node, kind, name, box, layer)
            elif min(box.width, box.height) >= _MIN_CANVAS_SIZE:  # a status bar draws its controls in empty labels
                yield Control(node, "icon" if box.width < 1.5 * box.height else "canvas", "", box, layer)
            return
        name = name or _get_content_text(node) or _shorten_description(node.description) or parent_name
        panels = [child.box.y1 for child in node.children if child.role not in _CONTENT_ROLES and child.box.area]
        if node.role == "toggle" and panels and min(panels) - box.y1 >= _MIN_CANVAS_SIZE:
            box = box._replace(y2=min(box.y2, *panels))  # an expander's box includes its content
        if kind == "button" and not name and not node.label_id:
            kind = "icon"
        if name or kind != "option":
            value = node.value if node.role in ("slider", "cell") else None
            yield Control(node, kind, name, box, layer, value, node.label_id, bool(name))
        elif not node.children and min(box.width, box.height) >= 3 * _MIN_CANVAS_SIZE:
            yield Control(node, "canvas", "", box, layer)
        if node.role == "tab":  # its children are the page
            for child in node.children:
                yield from self.collect_controls(child, layer, clip)
            return
        for child in node.children:
            for control in self.collect_controls(child, layer, clip):
                is_content = control.kind in ("text", "option", "canvas") and control.name in name
                yield from () if is_content and name else [control]

    def _collect_combo(self, node: TreeNode, layer: Layer, clip: Box, parent_name: str) -> Iterator[Control]:
        """An editable combo box is a field. GTK and Qt name a combo box after its value unless it has a label."""
        name, description = _clean_text(node.name), _shorten_description(node.description)
        entry = next((child for child in node.walk_nodes() if child.role == "field"), None)
        if entry and "editable" in entry.states:
            names = (_clean_text(entry.name), name, parent_name, description, _clean_text(entry.description))
            label = next((text for text in names if text and text != entry.value), "")
            entry = replace(
                entry, label_id=entry.label_id or node.label_id, description=node.description or entry.description
            )
            yield from _collect_field(entry, layer, entry.box.intersect_box(clip), label)
        else:
            value = node.value or (entry.value if entry else None) or name or _get_shown_text(node)
            label = next((text for text in (name, parent_name, description) if text and text != value), "")
            kind = "field" if "editable" in node.states else "select"
            yield Control(node, kind, label, node.box.intersect_box(clip), layer, value, node.label_id, bool(label))
        for child in node.children:
            if child.role in ("menu", "viewport"):
                options = self._collect_popup(child, label)
                yield from (replace(o, kind="option") if o.kind == "menuitem" else o for o in options)

    def _collect_popup(self, owner: TreeNode, name: str) -> Iterator[Control]:
        """The items of a menu are drawn in another layer. If it owns no layer, the menu is closed."""
        for nodes in (owner.children, *(child.children for child in owner.children)):
            if nodes and (popup := self._popups.get(nodes[0].node_id)):
                self.popup_names[popup] = name
                for node in nodes:
                    yield from self.collect_controls(node, popup, popup.box)
                return


def disambiguate_names(controls: Sequence[Control]) -> list[Control]:
    """GTK gives every menu button the same default name, so buttons that share a name are named by their tooltips."""
    counts = Counter(control.name for control in controls if control.kind == "button")
    return [
        replace(c, name=_shorten_description(c.node.description))
        if c.kind == "button" and counts[c.name] > 1 and c.node.name and c.node.description.strip()
        else c
        for c in controls
    ]


def _assign_popups(roots: Sequence[TreeNode], popups: Sequence[Layer]) -> dict[str, Layer]:
    """Returns each popup under the id of the first of the siblings that fit it best. Closed menus keep stale boxes."""
    groups = [
        (node.children[0].node_id, _compute_bounds(boxes))
        for root in (roots if popups else ())
        for node in root.walk_nodes()
        if node.role in ("menu", "menuitem", "viewport") and (boxes := [c.box for c in node.children if c.box.area > 1])
    ]
    assigned = {}
    for popup in popups:
        # A list may be longer than its popup.
        clip = Box(-_MAX_COORDINATE, popup.box.y1, _MAX_COORDINATE, popup.box.y2)
        fitting = [group for group in groups if group[1].intersect_box(clip).compute_iou(popup.box) > 0.6]
        fitting = [group for group in fitting if abs(group[1].x1 - popup.box.x1) <= _MAX_POPUP_PADDING]
        if fitting:
            assigned[max(fitting, key=lambda group: group[1].compute_iou(popup.box))[0]] = popup
    return assigned


def _find_strip_remainder(node: TreeNode) -> Box | None:
    """Toolkits omit the buttons at the end of a toolbar or tab bar, such as the one for its overflow menu."""
    boxes = [child.box for child in node.children if child.box.area]
    if len(boxes) < _MIN_STRIP_CHILD_COUNT or node.box.height > _MAX_STRIP_HEIGHT:
        return None
    remainder = node.box._replace(x1=max(box.x2 for box in boxes))
    return remainder if min(remainder.width, remainder.height) >= _MIN_CANVAS_SIZE else None


def _create_headers(strip: TreeNode, sheet: TreeNode, layer: Layer, clip: Box) -> list[Control]:
    """Returns "column A" or "row 1" and so on, if `strip` adjoins the top or the left edge of `sheet`."""
    a, b = strip.box, sheet.box
    if (a.x1, a.x2, a.y2) == (b.x1, b.x2, b.y1):
        boxes = {f"column {c.name.rstrip(digits)}": a._replace(x1=c.box.x1, x2=c.box.x2) for c in sheet.children}
    elif (a.y1, a.y2, a.x2) == (b.y1, b.y2, b.x1):
        boxes = {f"row {c.name.lstrip(ascii_uppercase)}": a._replace(y1=c.box.y1, y2=c.box.y2) for c in sheet.children}
    else:
        return []
    nodes = [TreeNode(f"{strip.node_id}#{name}", "group", box, name) for name, box in boxes.items()]
    return [Control(n, "cell", n.name, n.box.intersect_box(a).intersect_box(clip), layer, "") for n in nodes]


def _collect_field(node: TreeNode, layer: Layer, box: Box, name: str) -> Iterator[Control]:
    """A text area whose words have boxes is listed as a field without a value, and as its visible lines."""
    value = (node.value or "").replace(_PLACEHOLDER_CHARACTER, "")
    is_editable, is_area = "editable" in node.states, "multiline" in node.states
    name = "" if name == value else name
    if not (name or node.placeholder) and (icon := next((c for c in node.children if c.role == "image"), None)):
        node = replace(node, placeholder=" ".join(icon.name.removesuffix("-symbolic").split("-")[1:]))  # a themed icon
    if "secret" in node.states:
        value = "•" * len(value)
    if is_editable or (not is_area and (name or node.label_id)):
        is_labeled = bool(name) or (is_area and box.height > 8 * _MIN_CANVAS_SIZE)
        shown_value = None if node.words else value
        yield Control(node, "field", name, box, layer, shown_value, node.label_id, is_labeled)
    elif not is_area and value.strip():
        yield Control(node, "text", value.strip(), box, layer)
    if is_area and node.words is None:
        yield Control(node, "canvas", "", box, layer)
    for index, words in enumerate(_group_lines(node.words or ())):
        line_box = _compute_bounds([word.box for word in words])
        line = TreeNode(f"{node.node_id}@{index}", "label", line_box)
        text = " ".join(word.text for word in words)
        yield Control(line, "text", text, line_box.intersect_box(box), layer, words=words)


def _group_lines(words: Sequence[Word]) -> list[list[Word]]:
    lines: list[list[Word]] = []
    for word in words:
        if word.box.area and word.text.strip(_PLACEHOLDER_CHARACTER):
            if lines and lines[-1][0].box.y1 <= word.box.center.y < lines[-1][0].box.y2:
                lines[-1].append(word)
            else:
                lines.append([word])
    return lines


def _compute_bounds(boxes: Sequence[Box]) -> Box:
    x1, y1, x2, y2 = zip(*boxes, strict=True)
    return Box(min(x1), min(y1), max(x2), max(y2))


def _contains_children(node: TreeNode) -> bool:
    return any(node.box.contains_point(child.box.center) for child in node.children if child.box.area)


def _get_content_text(node: TreeNode) -> str:
    """Returns the text of the labels or cell renderers inside `node`."""
    if node.role == "tab":
        return ""
    texts = (_clean_text(n.name or n.value or "") for n in node.walk_nodes() if n.role in ("label", "item"))
    return " ".join(dict.fromkeys(filter(None, texts)))


def _get_shown_text(combo: TreeNode) -> str:
    labels = (n for n in combo.walk_nodes() if n.role == "label" and combo.box.contains_point(n.box.center))
    return next((_clean_text(label.name) for label in labels), "")


def _shorten_description(description: str) -> str:
    """A tooltip may continue with an explanation, in further lines or sentences, or after a colon."""
    text = _SENTENCE_END.split(_clean_text(description.strip().partition("\n")[0]))[0]
    title, _, explanation = text.partition(": ")
    return title if len(explanation.split()) > 2 else text


def _clean_text(text: str) -> str:
    """Qt reports the source of a rich-text label."""
    text = html.unescape(_HTML_TAG.sub(" ", text)) if _HTML_DOCUMENT.match(text) else text
    return " ".join(_MARKUP.sub(" ", text.replace(_PLACEHOLDER_CHARACTER, "")).split())
