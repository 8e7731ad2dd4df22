"""Converts AT-SPI nodes to labels. A label is kept only where the pixels show what the node describes."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from grounding.geometry import Box
from grounding.image import Pixels
from grounding.synth.explorer.atspi_tree import Node, State
from grounding.synth.explorer.screen_state import Control, StateLabels
from grounding.synth.explorer.shape_matching import find_foreground, find_frame, find_icon, find_indicator
from grounding.synth.explorer.text_matching import TextFont, locate_text
from grounding.synth.explorer.x_display import WindowLayout

_ROLES = {
    "page tab": "tab",
    "link": "link",
    "slider": "slider",
    "spin button": "spinbutton",
    "combo box": "select",
    "check box": "checkbox",
    "radio button": "radio",
    "password text": "field",
    **dict.fromkeys(("push button", "toggle button", "button", "push button menu"), "button"),
    **dict.fromkeys(("menu", "menu item", "check menu item", "radio menu item"), "menuitem"),
}
_HEADER_ROLES = ("table column header", "column header", "table row header", "row header")
_TEXT_ROLES = ("label", "table cell", "list item", "tree item", *_HEADER_ROLES)
_CONTAINER_KINDS = {"tool bar": "toolbar", "menu bar": "menubar", "page tab list": "tabs", "dialog": "dialog"}
_CLIPPING_ROLES = ("scroll pane", "viewport", "table", "tree table", "tree", "list")
_MAX_FIELD_HEIGHT = 200


class VisibleNode(NamedTuple):
    node: Node
    box: Box
    """The part of the node that is neither clipped nor covered by a popup, in screen pixels."""
    parent_role: str
    is_in_popup: bool


def find_visible_nodes(windows: list[Node], layout: WindowLayout, coordinate_scale: float) -> list[VisibleNode]:
    """`windows` holds the topmost window, then the popups. `coordinate_scale` converts AT-SPI units to pixels."""

    def visit_node(node: Node, parent_role: str, clip_box: Box, is_in_popup: bool) -> Iterator[VisibleNode]:
        box = Box(*(round(edge * coordinate_scale) for edge in node.box))
        popups = layout.popup_boxes
        if is_in_popup:
            # A submenu may overlap its parent, so the node belongs to the first popup that contains it.
            index = next((i for i, popup in enumerate(popups) if box.compute_overlap_ratio(popup) > 0.9), None)
            visible_box = Box(0, 0, 0, 0) if index is None else _subtract_boxes(box, popups[index + 1 :])
        else:
            visible_box = _subtract_boxes(box.intersect_box(clip_box), popups)
        if visible_box.width >= 6 and visible_box.height >= max(6, 0.6 * box.height):
            yield VisibleNode(node, visible_box, parent_role, is_in_popup)
        for child in node.children:
            opens_popup = node.role in ("menu", "menu item") or (
                node.role == "combo box" and child.role in ("menu", "list")
            )
            child_clip_box = box.intersect_box(clip_box) if node.role in _CLIPPING_ROLES else clip_box
            if node.role != "combo box" or opens_popup:
                yield from visit_node(child, node.role, child_clip_box, is_in_popup or opens_popup)

    nodes = (node for i, window in enumerate(windows) for node in visit_node(window, "", layout.window_box, i > 0))
    return list({(visible.node.role, visible.node.name, visible.box): visible for visible in nodes}.values())


def _subtract_boxes(box: Box, covers: list[Box]) -> Box:
    """Return the largest rectangle that remains of `box` after each of `covers` is cut from it."""
    for cover in covers:
        if box.intersect_box(cover).area:
            sides = (box._replace(x2=cover.x1), box._replace(x1=cover.x2))
            box = max(*sides, box._replace(y2=cover.y1), box._replace(y1=cover.y2), key=lambda part: part.area)
    return box


class NodeLabeler:
    def __init__(self, pixels: Pixels, font: TextFont, scale: float) -> None:
        self.state = StateLabels()
        self._pixels, self._font, self._scale = pixels, font, scale
        self._gray = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)

    def label_node(self, visible: VisibleNode) -> None:
        node, box = visible.node, visible.box
        role = _ROLES.get(node.role, "")
        if node.role in ("text", "entry") and State.EDITABLE in node.state:
            role = "field"
        if node.role == "menu" and visible.parent_role == "combo box":
            return
        if kind := _CONTAINER_KINDS.get(node.role):
            self.state.add_container(kind, box)
        is_pressed = role == "button" and bool(node.state & (State.CHECKED | State.PRESSED))
        is_selected, is_focused = is_pressed or State.SELECTED in node.state, State.FOCUSED in node.state
        if role in ("tab", "menuitem"):  # Qt reports the current one as focused, and GTK as selected
            is_selected, is_focused = is_selected or is_focused, False
        is_disabled = State.SENSITIVE not in node.state and (bool(role) or node.role == "label")
        control = Control(role, node.name, node.description, is_disabled, is_selected, is_focused)
        if role in ("field", "select", "spinbutton", "slider"):
            self._label_input(box, control, node)
        elif role in ("checkbox", "radio"):
            self._label_toggle(box, control, State.CHECKED in node.state)
        elif role == "button":
            self._label_button(box, control, node)
        elif role or node.role in _TEXT_ROLES:
            self._label_item(box, control, node)

    def _label_text(self, box: Box, control: Control) -> Box | None:
        text = control.name.partition("\t")[0].strip()
        if text_box := locate_text(self._gray, box, text, self._font):
            if any(Box(*map(round, label["box"])).compute_iou(text_box) > 0.6 for label in self.state.labels):
                return None  # the label inside a tab or a button, which has labeled this text already
            self.state.add_label("text", text_box, control, text)
            if control.role:
                self.state.add_instruction("text", box, control)
        return text_box

    def _label_input(self, box: Box, control: Control, node: Node) -> None:
        if control.role == "slider":
            if track := find_foreground(self._pixels, box, 10):
                self.state.add_label("slider", track, control)
        elif box.height > _MAX_FIELD_HEIGHT * self._scale or not (frame := find_frame(self._pixels, box, self._scale)):
            self.state.ignored_boxes.append(box.add_margin(4, 4))
        else:
            self.state.add_label("select" if control.role == "select" else "field", frame, control)
            self.state.add_instruction("text", box, control)

    def _label_toggle(self, box: Box, control: Control, is_checked: bool) -> None:
        if box.height > 60 * self._scale:  # a checkable group box
            self.state.ignored_boxes.append(box._replace(y2=box.y1 + round(30 * self._scale)))
            return
        text_box = self._label_text(box, control)
        search_box = box._replace(x1=box.x1 - 1, x2=text_box.x1 if text_box else box.x2)
        if indicator := find_indicator(self._pixels, search_box, self._scale):
            self.state.add_label(control.role, indicator, control, checked=is_checked)
        else:
            self.state.ignored_boxes.append(box)

    def _label_button(self, box: Box, control: Control, node: Node) -> None:
        may_be_switch = node.role == "toggle button" and not node.children and 1.7 < box.width / box.height < 2.3
        if may_be_switch and not locate_text(self._gray, box, control.name, self._font):
            self.state.ignored_boxes.append(box)  # GTK reports a switch as a toggle button
            return
        frame = find_frame(self._pixels, box, self._scale)
        if frame:
            self.state.add_label("button", frame, control)
        inset = round((3 if frame else 1) * self._scale)
        face = (frame or box).add_margin(-inset, -inset)
        if text_box := self._label_text(box, control):
            self._label_icon_beside(face, text_box, control)
        # A name of up to three characters is the legend of a key, such as "7" or "sin".
        elif len(control.name) not in (1, 2, 3):
            icon = find_icon(self._pixels, face, self._scale)
            if icon and (icon.width < 1.5 * icon.height or not frame):
                self.state.add_label("icon", icon, control)
                self.state.add_instruction("icon", box, control)

    def _label_item(self, box: Box, control: Control, node: Node) -> None:
        if node.role in _HEADER_ROLES or (node.role != "label" and not node.name):
            self.state.ignored_boxes.append(box)  # may be drawn as a button or a checkbox
        text_box = self._label_text(box, control)
        if not text_box or control.role != "menuitem":
            return
        face = box.add_margin(-2, -1)
        if node.role in ("check menu item", "radio menu item"):
            self.state.ignored_boxes.append(face._replace(x2=max(face.x1, text_box.x1)))
        else:
            self._label_icon_beside(face, text_box, control)

    def _label_icon_beside(self, face: Box, text_box: Box, control: Control) -> None:
        """Label the icon at the left of `text_box` or above it. It has no role: the text stands for the control."""
        for region in (face._replace(x2=text_box.x1 - 1), face._replace(y2=text_box.y1)):
            if min(region.width, region.height) >= 12 and (icon := find_icon(self._pixels, region, self._scale)):
                self.state.add_label("icon", icon, control._replace(role=""))
                return
