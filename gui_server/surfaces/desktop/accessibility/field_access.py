"""`FieldAccess` on the accessibility tree. Text is always typed; the tree only reads it back."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from typing import Literal

from gui_server.surfaces.desktop.accessibility.source import REPLY_TIMEOUT, AccessibilitySource
from gui_server.surfaces.desktop.accessibility.tree import (
    MAX_TEXT_LENGTH,
    AccessibilityTree,
    TextState,
    TreeError,
    TreeNode,
    find_focused_node,
)
from gui_server.surfaces.fields import FieldState
from gui_server.surfaces.keys import COMMAND_MODIFIER, Chord

_UPDATE_TIMEOUT = 1.5  # seconds
_POLL_INTERVAL = 0.1
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")
_OTHER_ROLES = ("button", "toggle", "checkbox", "radio", "switch", "link", "tab", "menuitem", "checkitem", "item")


class TreeFieldAccess:
    def __init__(self, source: AccessibilitySource, press_chord: Callable[[Chord], Awaitable[None]]) -> None:
        self.last_typed_text = ""
        self._source = source
        self._press_chord = press_chord
        self._current: TreeNode | None = None

    async def read_field(self, node_id: str | None = None) -> FieldState | None:
        self.last_typed_text = ""
        self._current = node = await self._find_node(node_id)
        if node is None:
            return None
        if node.role == "slider":
            return FieldState(node.node_id, "slider", node.value)
        if node.role == "cell":  # typing replaces its content
            return FieldState(node.node_id, "line", node.value, node.value or "", is_cell=True)
        if node.role == "combo" and "editable" not in node.states:
            return FieldState(node.node_id, "choice", node.value)
        if node.role in _OTHER_ROLES:
            return FieldState(node.node_id, "other")
        if node.role not in ("field", "combo") or "editable" not in node.states:
            return FieldState(node.node_id, "opaque")
        kind: Literal["line", "area"] = "area" if "multiline" in node.states else "line"
        text = await self._read_text(node.node_id)
        if "secret" in node.states or text is None or len(text.value) >= MAX_TEXT_LENGTH:
            return FieldState(node.node_id, kind, is_secret="secret" in node.states)  # the tree masks a password
        return FieldState(node.node_id, kind, text.value, text.selected_text)

    async def read_typed_value(self) -> str | None:
        """A program may update its tree after it has drawn the text, so a value without the text is read again."""
        deadline = time.monotonic() + _UPDATE_TIMEOUT
        while (value := await self._read_current_value()) is not None:
            if self.last_typed_text in value or time.monotonic() > deadline:
                break
            await asyncio.sleep(_POLL_INTERVAL)
        is_number = self._current and "numeric" in self._current.states and _NUMBER.fullmatch(self.last_typed_text)
        numbers = _NUMBER.findall(value) if value and is_number else []
        return numbers[0] if len(numbers) == 1 else value  # a spin box adds its unit

    async def _read_current_value(self) -> str | None:
        if (node := self._current) is None:
            return None
        if node.role in ("slider", "combo"):
            return updated.value if (updated := await self._find_node(node.node_id)) else None
        focused = await self._find_node(None)
        node_ids = [focused.node_id] if focused and focused.role == "field" and focused.node_id != node.node_id else []
        if node.role != "cell":
            node_ids.insert(0, node.node_id)
        elif not node_ids:  # otherwise its editor is open, and the cell still has its old value
            return updated.value if (updated := await self._find_node(node.node_id)) else None
        texts = [await self._read_text(node_id) for node_id in node_ids]
        return "".join(text.value for text in texts if text) if all(texts) else None

    async def set_selection(self, extent: Literal["all", "end"]) -> bool:
        """A cell needs no selection, and the keys would select or leave the whole sheet."""
        if (node := self._current) is None or node.role == "cell":
            return node is not None
        if node.role != "field" or "multiline" in node.states:  # it may be one paragraph of many
            return False
        if extent == "end" and COMMAND_MODIFIER == "ctrl":  # Ctrl+End sets a GTK spin box to its maximum
            await self._press_chord(Chord((), "end"))
            return True
        return extent == "all" and bool(await self._query_tree(lambda tree: tree.select_text(node.node_id)))

    async def assign_value(self, value: str, keep_selected: bool = False) -> bool:
        if (node := self._current) is None or node.role != "slider":
            return False

        async def set_number(tree: AccessibilityTree) -> bool:
            await tree.set_number(node.node_id, float(value))
            return True

        return bool(await self._query_tree(set_number))

    async def reveal_option(self, name: str) -> bool:
        return False

    async def _find_node(self, node_id: str | None) -> TreeNode | None:
        """By default, returns the focused node."""
        nodes = [node for root in await self._source.read_active_roots() for node in root.walk_nodes()]
        if node_id:
            return next((node for node in nodes if node.node_id == node_id), None)
        return find_focused_node(nodes)

    async def _read_text(self, node_id: str) -> TextState | None:
        return await self._query_tree(lambda tree: tree.read_text(node_id))

    async def _query_tree[T](self, query: Callable[[AccessibilityTree], Awaitable[T]]) -> T | None:
        try:
            async with asyncio.timeout(REPLY_TIMEOUT):
                return await query(tree) if (tree := await self._source.get_tree()) else None
        except TreeError, TimeoutError:
            return None
