"""Reads the showing nodes of a program's AT-SPI tree, with the D-Bus calls of sibling nodes pipelined."""

import asyncio
from dataclasses import dataclass, field
from enum import IntFlag
from typing import Any, Self

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from grounding.geometry import Box

type Reference = tuple[str, str]  # bus name and object path

_ACCESSIBLE = "org.a11y.atspi.Accessible"
_REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
_MAX_CHILD_COUNT = 250  # a spreadsheet reports billions
_MAX_DEPTH = 40
_MAX_PENDING_CALLS = 64  # dbus-fast disconnects when the socket's send buffer is full
_LEAF_ROLES = ("spin button", "slider", "scroll bar", "document spreadsheet")
_POPUP_OWNER_ROLES = ("menu", "menu item", "combo box")


class State(IntFlag):
    """The bits of `AtspiStateType` that the labels use."""

    CHECKED = 1 << 4
    EDITABLE = 1 << 7
    FOCUSED = 1 << 12
    PRESSED = 1 << 20
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25


@dataclass
class Node:
    reference: Reference
    role: str
    name: str
    description: str
    box: Box
    state: State
    children: list[Node] = field(default_factory=list)


class NodeUnavailableError(Exception):
    """The node was destroyed, or it lacks the requested interface."""


class AtspiReader:
    def __init__(self, bus: MessageBus) -> None:
        self._bus = bus
        self._pending_calls = asyncio.Semaphore(_MAX_PENDING_CALLS)

    @classmethod
    async def connect(cls, session_bus_address: str) -> Self:
        session = cls(await MessageBus(session_bus_address).connect())
        try:
            address = await session._call(("org.a11y.Bus", "/org/a11y/bus"), "org.a11y.Bus", "GetAddress")
        finally:
            session.close()
        return cls(await MessageBus(address).connect())

    def close(self) -> None:
        self._bus.disconnect()

    async def read_windows(self) -> list[Node]:
        """Return the showing top-level nodes of all programs, without their children."""
        programs = await self._call(_REGISTRY, _ACCESSIBLE, "GetChildren")
        windows = await asyncio.gather(*(self._read_children(tuple(program), 0, False) for program in programs))
        return [window for group in windows for window in group]

    async def read_descendants(self, window: Node, has_popups: bool) -> None:
        """Fill `window.children`. Without `has_popups`, menus and combo boxes are not descended into."""
        window.children = await self._read_children(window.reference, _MAX_DEPTH, has_popups)

    async def _read_children(self, parent: Reference, depth: int, has_popups: bool) -> list[Node]:
        try:
            references = await self._call(parent, _ACCESSIBLE, "GetChildren")
        except NodeUnavailableError:
            return []
        nodes = await asyncio.gather(*(self._read_node(tuple(child), depth, has_popups) for child in references))
        return [node for node in nodes if node]

    async def _read_node(self, reference: Reference, depth: int, has_popups: bool) -> Node | None:
        try:
            state = State((await self._call(reference, _ACCESSIBLE, "GetState"))[0])
            if State.SHOWING not in state:
                return None
            role, (x, y, width, height), name, child_count = await asyncio.gather(
                self._call(reference, _ACCESSIBLE, "GetRoleName"),
                self._call(reference, "org.a11y.atspi.Component", "GetExtents", "u", 0),
                self._get_property(reference, "Name"),
                self._get_property(reference, "ChildCount"),
            )
            description = await self._get_property(reference, "Description") if role.endswith("button") else ""
        except NodeUnavailableError:
            return None
        node = Node(reference, role, name.strip(), description.strip(), Box(x, y, x + width, y + height), state)
        is_leaf = role in _LEAF_ROLES or (role in _POPUP_OWNER_ROLES and not has_popups)
        if depth and not is_leaf and 0 < child_count <= _MAX_CHILD_COUNT:
            node.children = await self._read_children(reference, depth - 1, has_popups)
        return node

    async def _get_property(self, reference: Reference, name: str) -> Any:
        return (await self._call(reference, "org.freedesktop.DBus.Properties", "Get", "ss", _ACCESSIBLE, name)).value

    async def _call(self, reference: Reference, interface: str, member: str, signature: str = "", *body: Any) -> Any:
        message = Message(*reference, interface, member, signature=signature, body=list(body), validate=False)
        async with self._pending_calls:
            reply = await self._bus.call(message)
        if reply is None or reply.message_type is MessageType.ERROR:
            raise NodeUnavailableError(f"{member} failed on {reference}.")
        return reply.body[0]
