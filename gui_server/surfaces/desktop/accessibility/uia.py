"""`AccessibilityTree` for Windows, through UI Automation. One cache request reads a whole window."""

import ctypes
import re
import sys
import threading
from collections.abc import Mapping, Sequence
from ctypes import byref, c_void_p, wintypes
from enum import IntEnum
from typing import Any

from grounding import Box
from gui_server.surfaces.desktop.accessibility.blocking_tree import BlockingTree
from gui_server.surfaces.desktop.accessibility.roles import UIA_DOCUMENT_TYPE, UIA_ROLES
from gui_server.surfaces.desktop.accessibility.tree import (
    MAX_CHILD_COUNT,
    MAX_DEPTH,
    MAX_TEXT_LENGTH,
    Layer,
    State,
    TextState,
    TreeNode,
)

_CONNECTION_TIMEOUT_MS, _TRANSACTION_TIMEOUT_MS = 2000, 6000
_TREE_SCOPE_SUBTREE = 7
_RANGE_VALUE_PATTERN, _TEXT_PATTERN = 10003, 10014
_DWMWA_EXTENDED_FRAME_BOUNDS, _DWMWA_CLOAKED = 9, 14
_GWL_STYLE, _GWL_EXSTYLE, _GW_OWNER, _SM_CYMENU = -16, -20, 4, 15
_WS_CAPTION, _WS_EX_TRANSPARENT = 0xC00000, 0x20
_MENU_CLASSES, _TOOLTIP_CLASS = ("#32768", "ComboLBox"), "tooltips_class32"
_CELL_NAME = re.compile(r'"?([A-Z]{1,3})"? ?(\d+)')


class Property(IntEnum):
    RUNTIME_ID = 30000
    BOUNDING_RECTANGLE = 30001
    CONTROL_TYPE = 30003
    NAME = 30005
    HAS_KEYBOARD_FOCUS = 30008
    IS_ENABLED = 30010
    HELP_TEXT = 30013
    IS_PASSWORD = 30019
    NATIVE_WINDOW_HANDLE = 30020
    IS_OFFSCREEN = 30022
    HAS_GRID_ITEM_PATTERN = 30029
    HAS_TOGGLE_PATTERN = 30041
    HAS_VALUE_PATTERN = 30043
    VALUE = 30045
    IS_READ_ONLY = 30046
    RANGE_VALUE = 30047
    EXPAND_COLLAPSE_STATE = 30070
    IS_MODAL = 30077
    IS_SELECTED = 30079
    TOGGLE_STATE = 30086


def convert_properties(properties: Mapping[Property, Any], path: str, children: Sequence[TreeNode] = ()) -> TreeNode:
    """An unsupported property has its default value: read-only, toggle state 2 and expand state 3.

    `path` identifies a node whose provider gives no runtime id.
    """
    control_type, name = properties[Property.CONTROL_TYPE], properties[Property.NAME] or ""
    role = UIA_ROLES.get(control_type, "group")
    is_editable = properties[Property.HAS_VALUE_PATTERN] and not properties[Property.IS_READ_ONLY]
    value = _normalize_newlines(properties[Property.VALUE] or "") if properties[Property.HAS_VALUE_PATTERN] else None
    if control_type == UIA_DOCUMENT_TYPE and is_editable:
        role = "field"
    elif properties[Property.HAS_TOGGLE_PATTERN] and role in ("button", "menuitem"):
        role = "toggle" if role == "button" else "checkitem"
    elif role == "item" and properties[Property.HAS_GRID_ITEM_PATTERN] and (address := _CELL_NAME.fullmatch(name)):
        role, name, value = "cell", address[1] + address[2], value or ""
    elif role == "slider":
        value = f"{properties[Property.RANGE_VALUE]:g}"
    flags: dict[State, object] = {
        "disabled": not properties[Property.IS_ENABLED],
        "checked": properties[Property.TOGGLE_STATE] == 1 or (role == "radio" and properties[Property.IS_SELECTED]),
        "selected": properties[Property.IS_SELECTED],
        "expanded": properties[Property.EXPAND_COLLAPSE_STATE] in (1, 2),
        "focused": properties[Property.HAS_KEYBOARD_FOCUS],
        "editable": is_editable and role == "field",  # an editable combo box has a field as its child
        "multiline": role == "field" and (control_type == UIA_DOCUMENT_TYPE or "\n" in (value or "")),
        "modal": properties[Property.IS_MODAL],
        "secret": properties[Property.IS_PASSWORD],
    }
    x, y, width, height = map(round, properties[Property.BOUNDING_RECTANGLE] or (0, 0, 0, 0))
    return TreeNode(
        ".".join(map(str, properties[Property.RUNTIME_ID] or ())) or path,
        role,
        Box(x, y, x + width, y + height),
        name,
        properties[Property.HELP_TEXT] or "",
        value,
        states=frozenset(state for state, is_set in flags.items() if is_set),
        children=children,
    )


def _normalize_newlines(text: str) -> str:
    return text[:MAX_TEXT_LENGTH].replace("\r\n", "\n").replace("\r", "\n")


class UiaTree(BlockingTree):
    def __init__(self) -> None:
        super().__init__()
        windows_ctypes: Any = ctypes  # these members exist only on Windows
        self._user32, self._dwmapi = windows_ctypes.WinDLL("user32"), windows_ctypes.WinDLL("dwmapi")
        self._callback_type = windows_ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
        self._user32.GetForegroundWindow.restype = wintypes.HWND
        self._thread_state = threading.local()
        self._import_lock = threading.Lock()
        self._elements: dict[int, dict[str, Any]] = {}
        """The COM elements of the last read, by process and node id."""

    def _query_layers(self) -> list[Layer]:
        handles: list[int] = []

        def add_handle(handle: int, _: int) -> bool:
            handles.append(handle)
            return True

        self._user32.EnumWindows(self._callback_type(add_handle), 0)  # in z-order, from the top
        foreground = self._user32.GetForegroundWindow()
        layers = (self._read_layer(handle, foreground) for handle in handles if self._is_drawn(c_void_p(handle)))
        return [layer for layer in layers if layer.box.area]

    def _query_roots(self, process_id: int, layers: Sequence[Layer]) -> list[TreeNode]:
        automation = self._get_automation()
        request = automation.CreateCacheRequest()
        for property_id in Property:
            request.AddProperty(int(property_id))
        request.TreeScope = _TREE_SCOPE_SUBTREE
        is_on_screen = automation.CreatePropertyCondition(int(Property.IS_OFFSCREEN), False)
        request.TreeFilter = automation.CreateAndCondition(automation.ControlViewCondition, is_on_screen)
        handles, elements = {layer.handle for layer in layers}, {}

        def convert_element(element: Any, path: str, depth: int) -> TreeNode | None:
            properties = {key: element.GetCachedPropertyValue(int(key)) for key in Property}
            if depth and properties[Property.NATIVE_WINDOW_HANDLE] in handles:  # a dialog is its owner's child
                return None
            array = element.GetCachedChildren()  # a null pointer if there are none
            count = array.Length if array and depth < MAX_DEPTH and array.Length <= MAX_CHILD_COUNT else 0
            children = (
                convert_element(array.GetElement(index), f"{path}/{index}", depth + 1) for index in range(count)
            )
            node = convert_properties(properties, path, [child for child in children if child])
            elements[node.node_id] = element
            return node

        roots = [
            convert_element(automation.ElementFromHandleBuildCache(layer.handle, request), str(layer.handle), 0)
            for layer in layers
        ]
        self._elements[process_id] = elements
        return [root for root in roots if root]

    def _send_ping(self, process_id: int) -> None:
        """Sends WM_NULL to the foreground window."""
        handle = c_void_p(self._user32.GetForegroundWindow())
        self._user32.SendMessageTimeoutW(handle, 0, None, None, 0, _CONNECTION_TIMEOUT_MS, None)

    def _query_text(self, node_id: str) -> TextState:
        element = self._get_element(node_id)
        value, selected_text = element.GetCurrentPropertyValue(int(Property.VALUE)) or "", ""
        if pattern := element.GetCurrentPattern(_TEXT_PATTERN):
            ranges = pattern.QueryInterface(self._thread_state.module.IUIAutomationTextPattern).GetSelection()
            selected_text = ranges.GetElement(0).GetText(MAX_TEXT_LENGTH) if ranges and ranges.Length else ""
        return TextState(_normalize_newlines(value), _normalize_newlines(selected_text or ""))

    def _assign_number(self, node_id: str, value: float) -> None:
        pattern = self._get_element(node_id).GetCurrentPattern(_RANGE_VALUE_PATTERN)
        pattern.QueryInterface(self._thread_state.module.IUIAutomationRangeValuePattern).SetValue(value)

    def _get_element(self, node_id: str) -> Any:
        self._get_automation()
        return [elements[node_id] for elements in list(self._elements.values()) if node_id in elements].pop()

    def _get_automation(self) -> Any:
        """Every worker joins the multithreaded apartment, so that they can share elements."""
        state = self._thread_state
        if not hasattr(state, "automation"):
            with self._import_lock:
                vars(sys).setdefault("coinit_flags", 0)  # the first import of comtypes initializes COM with these
                import comtypes.client

                comtypes.CoInitializeEx(comtypes.COINIT_MULTITHREADED)
                state.module = comtypes.client.GetModule("UIAutomationCore.dll")
            automation = comtypes.client.CreateObject(
                state.module.CUIAutomation8, interface=state.module.IUIAutomation2
            )
            automation.ConnectionTimeout = _CONNECTION_TIMEOUT_MS
            automation.TransactionTimeout = _TRANSACTION_TIMEOUT_MS
            state.automation = automation
        return state.automation

    def _is_drawn(self, window: c_void_p) -> bool:
        """A cloaked window is on another virtual desktop or suspended, and a transparent one passes clicks through."""
        if not self._user32.IsWindowVisible(window) or self._user32.IsIconic(window):
            return False
        cloak_flags = wintypes.DWORD()
        self._dwmapi.DwmGetWindowAttribute(window, _DWMWA_CLOAKED, byref(cloak_flags), ctypes.sizeof(cloak_flags))
        return not cloak_flags.value and not self._user32.GetWindowLongW(window, _GWL_EXSTYLE) & _WS_EX_TRANSPARENT

    def _read_layer(self, handle: int, foreground: int | None) -> Layer:
        user32, window = self._user32, c_void_p(handle)
        frame, origin, process_id = wintypes.RECT(), wintypes.POINT(), wintypes.DWORD()
        if self._dwmapi.DwmGetWindowAttribute(window, _DWMWA_EXTENDED_FRAME_BOUNDS, byref(frame), ctypes.sizeof(frame)):
            user32.GetWindowRect(window, byref(frame))  # this includes invisible borders
        user32.ClientToScreen(window, byref(origin))
        user32.GetWindowThreadProcessId(window, byref(process_id))
        title, class_name = ctypes.create_unicode_buffer(512), ctypes.create_unicode_buffer(256)
        user32.GetWindowTextW(window, title, len(title))
        user32.GetClassNameW(window, class_name, len(class_name))
        has_caption = user32.GetWindowLongW(window, _GWL_STYLE) & _WS_CAPTION == _WS_CAPTION
        is_flyout = not has_caption and not title.value and handle != foreground and user32.GetWindow(window, _GW_OWNER)
        # A classic menu bar is outside the client area.
        has_menu = has_caption and user32.GetMenu(window)
        menu_height = user32.GetSystemMetricsForDpi(_SM_CYMENU, user32.GetDpiForWindow(window)) if has_menu else 0
        box = Box(frame.left, frame.top, frame.right, frame.bottom)
        return Layer(
            handle,
            title.value,
            box,
            box._replace(y1=max(box.y1, origin.y - menu_height)),
            process_id.value,
            handle == foreground,
            bool(is_flyout) or class_name.value in (*_MENU_CLASSES, _TOOLTIP_CLASS),
            class_name.value == _TOOLTIP_CLASS,
        )
