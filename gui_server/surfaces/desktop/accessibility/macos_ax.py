"""`AccessibilityTree` for macOS, through AXUIElement. It has no bulk call, so each node costs one request."""

import itertools
from collections.abc import Mapping, Sequence
from copy import replace
from typing import Any

from grounding import Box
from gui_server.surfaces.desktop.accessibility.blocking_tree import BlockingTree
from gui_server.surfaces.desktop.accessibility.roles import AX_ROLES
from gui_server.surfaces.desktop.accessibility.tree import (
    MAX_CHILD_COUNT,
    MAX_DEPTH,
    MAX_NODE_COUNT,
    MAX_TEXT_LENGTH,
    Layer,
    State,
    TextState,
    TreeError,
    TreeNode,
)

_MESSAGING_TIMEOUT = 2.0  # seconds
_CANNOT_COMPLETE = -25204  # kAXErrorCannotComplete: the program did not answer
_MENU_BAR_LEVEL, _POPUP_LEVEL = 24, 101
# Normal, floating, modal, utility and status windows. The Dock's level is absent: its window is a transparent screen.
_WINDOW_LEVELS = (0, 3, 8, 19, _MENU_BAR_LEVEL, 25, _POPUP_LEVEL)
_SEPARATE_WINDOW_ROLES = ("AXSheet", "AXPopover")
_ATTRIBUTES = (
    "AXRole", "AXSubrole", "AXTitle", "AXDescription", "AXHelp", "AXValue", "AXPlaceholderValue", "AXPosition",
    "AXSize", "AXEnabled", "AXFocused", "AXSelected", "AXExpanded", "AXModal", "AXMenuItemMarkChar",
    "AXTitleUIElement", "AXHeader", "AXVisibleRows", "AXChildren",
)  # fmt: skip


def convert_attributes(node_id: str, attributes: Mapping[str, Any], is_settable: bool = False) -> TreeNode:
    """`attributes` omits unsupported ones, and has pairs for AXPosition and AXSize. `is_settable` is for AXValue."""
    ax_role, subrole, value = attributes.get("AXRole", ""), attributes.get("AXSubrole", ""), attributes.get("AXValue")
    role = AX_ROLES.get(subrole) or AX_ROLES.get(ax_role, "group")
    role = "checkitem" if role == "menuitem" and attributes.get("AXMenuItemMarkChar") else role
    is_on = not isinstance(value, str) and value == 1
    flags: dict[State, object] = {
        "disabled": not attributes.get("AXEnabled", True),
        "checked": role == "checkitem" or (is_on and role in ("checkbox", "radio", "switch", "toggle")),
        "selected": attributes.get("AXSelected") or (is_on and role == "tab"),
        "expanded": attributes.get("AXExpanded"),
        "focused": attributes.get("AXFocused"),
        "editable": role == "field" and is_settable,
        "multiline": ax_role == "AXTextArea",
        "modal": attributes.get("AXModal") or ax_role == "AXSheet",
        "secret": subrole == "AXSecureTextField",
    }
    text = value[:MAX_TEXT_LENGTH] if isinstance(value, str) else None
    x, y, width, height = map(round, (*attributes.get("AXPosition", (0, 0)), *attributes.get("AXSize", (0, 0))))
    return TreeNode(
        node_id,
        role,
        Box(x, y, x + width, y + height),
        str((role == "label" and text) or attributes.get("AXTitle") or attributes.get("AXDescription") or ""),
        str(attributes.get("AXHelp", "")),
        f"{value:g}" if role == "slider" and isinstance(value, int | float) else text,
        str(attributes.get("AXPlaceholderValue", "")),
        frozenset(state for state, is_set in flags.items() if is_set),
    )


class AxTree(BlockingTree):
    """It needs the permission that input needs, so it does not prompt. Without it, every read fails."""

    def __init__(self) -> None:
        import ApplicationServices
        import Quartz

        super().__init__()
        self._api: Any = ApplicationServices
        self._quartz: Any = Quartz
        self._api.AXUIElementSetMessagingTimeout(self._api.AXUIElementCreateSystemWide(), _MESSAGING_TIMEOUT)
        self._counter = itertools.count(1)
        self._node_ids: dict[int, dict[Any, str]] = {}
        """By process and element. Elements compare with CFEqual."""

    def _query_layers(self) -> list[Layer]:
        options = self._quartz.kCGWindowListOptionOnScreenOnly | self._quartz.kCGWindowListExcludeDesktopElements
        windows = self._quartz.CGWindowListCopyWindowInfo(options, self._quartz.kCGNullWindowID)  # front to back
        windows = [w for w in windows if w["kCGWindowLayer"] in _WINDOW_LEVELS and w["kCGWindowAlpha"]]
        active = next((window for window in windows if window["kCGWindowLayer"] in (0, 8)), None)
        layers = []
        for window in windows:
            x, y, width, height = (round(window["kCGWindowBounds"][key]) for key in ("X", "Y", "Width", "Height"))
            box, level = Box(x, y, x + width, y + height), window["kCGWindowLayer"]
            owner = active if active and level == _MENU_BAR_LEVEL else window  # the active program fills the menu bar
            title = str(owner.get("kCGWindowName") or owner.get("kCGWindowOwnerName") or "")
            handle, process_id = int(window["kCGWindowNumber"]), int(owner["kCGWindowOwnerPID"])
            layers.append(Layer(handle, title, box, box, process_id, owner is active, level == _POPUP_LEVEL))
        return layers

    def _query_roots(self, process_id: int, layers: Sequence[Layer]) -> list[TreeNode]:
        application = self._api.AXUIElementCreateApplication(process_id)
        if (previous_ids := self._node_ids.get(process_id)) is None:
            self._api.AXUIElementSetAttributeValue(application, "AXManualAccessibility", True)  # for Electron
        node_ids: dict[Any, str] = {}
        roots: list[TreeNode] = []
        has_popup = any(layer.is_popup for layer in layers)

        def get_node_id(element: Any) -> str:
            if element not in node_ids:
                node_ids[element] = (previous_ids or {}).get(element) or str(next(self._counter))
            return node_ids[element]

        def read_node(element: Any, depth: int) -> TreeNode | None:
            if len(node_ids) > MAX_NODE_COUNT:
                raise TreeError(f"The program has more than {MAX_NODE_COUNT} nodes.")
            attributes = self._copy_attributes(element, _ATTRIBUTES)
            node = convert_attributes(get_node_id(element), attributes)
            is_outside = node.box.area and not any(node.box.intersect_box(layer.box).area for layer in layers)
            is_closed = attributes.get("AXRole") == "AXMenu" and not (has_popup and node.box.area)
            if node.role == "ignored" or is_outside or is_closed:
                return None
            if node.role == "field":
                is_settable = self._api.AXUIElementIsAttributeSettable(element, "AXValue", None)[1]
                node = convert_attributes(node.node_id, attributes, bool(is_settable))
            elements = list(attributes.get("AXVisibleRows") or attributes.get("AXChildren") or ())
            elements += [attributes["AXHeader"]] if "AXVisibleRows" in attributes and "AXHeader" in attributes else []
            elements = elements if len(elements) <= MAX_CHILD_COUNT and depth < MAX_DEPTH else []
            children = [child for item in elements if (child := read_node(item, depth + 1))]
            label = attributes.get("AXTitleUIElement")
            node = replace(node, children=children, label_id=None if label is None else get_node_id(label))
            if not depth or attributes.get("AXRole") in _SEPARATE_WINDOW_ROLES:
                roots.append(node)
                return None
            return node

        for window in self._copy_attributes(application, ["AXChildren"]).get("AXChildren", ()):
            read_node(window, 0)
        self._node_ids[process_id] = node_ids
        return roots

    def _send_ping(self, process_id: int) -> None:
        self._copy_attributes(self._api.AXUIElementCreateApplication(process_id), ["AXRole"])

    def _query_text(self, node_id: str) -> TextState:
        attributes = self._copy_attributes(self._get_element(node_id), ["AXValue", "AXSelectedText"])
        return TextState(str(attributes["AXValue"])[:MAX_TEXT_LENGTH], str(attributes.get("AXSelectedText", "")))

    def _assign_number(self, node_id: str, value: float) -> None:
        if error := self._api.AXUIElementSetAttributeValue(self._get_element(node_id), "AXValue", value):
            raise TreeError(f"Setting AXValue failed with error {error}.")

    def _get_element(self, node_id: str) -> Any:
        return [e for ids in list(self._node_ids.values()) for e, other_id in ids.items() if other_id == node_id].pop()

    def _copy_attributes(self, element: Any, names: Sequence[str]) -> dict[str, Any]:
        """An unsupported attribute arrives as an AXValue that holds an error, and is omitted."""
        api = self._api
        error, values = api.AXUIElementCopyMultipleAttributeValues(element, list(names), 0, None)
        if error == _CANNOT_COMPLETE:
            raise TreeError("The program did not answer.")
        attributes = {}
        for name, value in zip(names, values or (), strict=False):
            if not isinstance(value, api.AXValueRef):
                attributes[name] = value
            elif (value_type := api.AXValueGetType(value)) in (api.kAXValueCGPointType, api.kAXValueCGSizeType):
                attributes[name] = tuple(api.AXValueGetValue(value, value_type, None)[1])
        return {name: value for name, value in attributes.items() if value is not None}
