"""The connection to the AT-SPI bus: pipelined calls, and events."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, Self

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus
from dbus_fast.errors import AuthError, InvalidAddressError

from grounding import Box, Point
from gui_server.surfaces.desktop.accessibility.tree import TreeError

_PREFIX = "org.a11y.atspi."
_PROPERTIES = "org.freedesktop.DBus.Properties"
_MAX_PENDING_CALLS = 64  # for each program
_SCREEN_COORDINATES = 0
_WINDOW_COORDINATES = 1
_EVENTS = ("state-changed", "children-changed", "property-change", "text-changed", "active-descendant-changed")
_CONNECTION_ERRORS = (OSError, EOFError, AuthError, InvalidAddressError)


class Reference(NamedTuple):
    bus_name: str
    path: str

    @property
    def node_id(self) -> str:
        return self.bus_name + self.path

    @property
    def is_null(self) -> bool:
        return self.path.endswith("/null") or not self.bus_name

    @classmethod
    def parse_node_id(cls, node_id: str) -> Self:
        bus_name, separator, path = node_id.partition("/")
        return cls(bus_name, separator + path)


_DAEMON = Reference("org.freedesktop.DBus", "/org/freedesktop/DBus")
_LAUNCHER = Reference("org.a11y.Bus", "/org/a11y/bus")
_REGISTRY = Reference(_PREFIX + "Registry", "/org/a11y/atspi/registry")
_DESKTOP = Reference(_PREFIX + "Registry", "/org/a11y/atspi/accessible/root")


class AtspiBus:
    def __init__(self, connection: MessageBus) -> None:
        self.reply_times: dict[str, float] = {}
        """By bus name."""
        self.window_relative_names: set[str] = set()
        """The programs that do not know their screen position."""
        self._connection = connection
        self._semaphores: dict[str, asyncio.Semaphore] = {}
        self._process_ids: dict[str, int] = {}

    @classmethod
    async def connect_address(cls, address: str) -> Self:
        try:
            return cls(await MessageBus(address).connect())
        except _CONNECTION_ERRORS as error:
            raise TreeError(f"The D-Bus connection failed: {error}") from error

    @property
    def is_connected(self) -> bool:
        return bool(self._connection.connected)

    def disconnect(self) -> None:
        self._connection.disconnect()

    async def call_method(self, reference: Reference, method: str, signature: str = "", *body: Any) -> Any:
        """`method` is "Interface.Member", relative to org.a11y.atspi unless it starts with "org."."""
        interface, _, member = (method if method.startswith("org.") else _PREFIX + method).rpartition(".")
        if reference.bus_name not in self._semaphores:
            self._semaphores[reference.bus_name] = asyncio.Semaphore(_MAX_PENDING_CALLS)
        async with self._semaphores[reference.bus_name]:
            try:
                message = Message(*reference, interface, member, signature=signature, body=list(body))
                reply = await self._connection.call(message) if self.is_connected else None
            except (*_CONNECTION_ERRORS, TypeError, ValueError) as error:  # or a program sent an invalid reference
                raise TreeError(f"{method} failed: {error}") from error
        self.reply_times[reference.bus_name] = time.monotonic()
        if reply is None or reply.message_type is MessageType.ERROR:
            raise TreeError(f"{method} failed: {reply and reply.error_name}")
        return reply.body[0] if len(reply.body) == 1 else reply.body

    async def get_property(self, reference: Reference, name: str) -> Any:
        interface, _, member = (name if name.startswith("org.") else _PREFIX + name).rpartition(".")
        variant = await self.call_method(reference, _PROPERTIES + ".Get", "ss", interface, member)
        return variant.value if isinstance(variant, Variant) else variant

    async def set_property(self, reference: Reference, name: str, value: Variant) -> None:
        interface, _, member = (name if name.startswith("org.") else _PREFIX + name).rpartition(".")
        await self.call_method(reference, _PROPERTIES + ".Set", "ssv", interface, member, value)

    def get_coordinate_type(self, reference: Reference) -> int:
        return _WINDOW_COORDINATES if reference.bus_name in self.window_relative_names else _SCREEN_COORDINATES

    async def get_box(self, reference: Reference) -> Box:
        coordinate_type = self.get_coordinate_type(reference)
        x, y, width, height = await self.call_method(reference, "Component.GetExtents", "u", coordinate_type)
        return Box(x, y, x + width, y + height)

    async def get_state_bits(self, reference: Reference) -> int:
        words = await self.call_method(reference, "Accessible.GetState")
        return sum(word << 32 * index for index, word in enumerate(words))

    async def list_children(self, reference: Reference) -> list[Reference]:
        children = [Reference(*pair) for pair in await self.call_method(reference, "Accessible.GetChildren")]
        return [child for child in children if not child.is_null]

    async def find_child_at_point(self, reference: Reference, point: Point) -> Reference:
        arguments = *point, self.get_coordinate_type(reference)
        return Reference(*await self.call_method(reference, "Component.GetAccessibleAtPoint", "iiu", *arguments))

    async def find_applications(self, process_id: int) -> list[Reference]:
        """Queries only the registry and the bus daemon, so a hung program does not delay it."""
        applications = await self.list_children(_DESKTOP)
        for name in {application.bus_name for application in applications} - self._process_ids.keys():
            method = _DAEMON.bus_name + ".GetConnectionUnixProcessID"
            self._process_ids[name] = await get_or_default(self.call_method(_DAEMON, method, "s", name), 0)
        return [application for application in applications if self._process_ids[application.bus_name] == process_id]

    async def subscribe_events(self, handler: Callable[[Reference, bool], None]) -> None:
        """Calls `handler` with the source of each event that may change a node, and whether it was shown or focused."""

        def handle_message(message: Message) -> None:
            if message.message_type is MessageType.SIGNAL and message.sender and message.path:
                is_announced = message.member == "StateChanged" and message.body[:2] in (["showing", 1], ["focused", 1])
                handler(Reference(message.sender, message.path), is_announced)

        self._connection.add_message_handler(handle_message)
        rule = f"type='signal',interface='{_PREFIX}Event.Object'"
        await self.call_method(_DAEMON, _DAEMON.bus_name + ".AddMatch", "s", rule)
        for event in _EVENTS:
            await self.call_method(_REGISTRY, "Registry.RegisterEvent", "s", f"object:{event}")


async def get_or_default[T](request: Awaitable[T], default: T) -> T:
    """Returns `default` if the node lacks the interface."""
    try:
        return await request
    except TreeError:
        return default


async def set_accessibility_enabled(session_address: str, is_enabled: bool) -> tuple[str, bool]:
    """Returns the address of the accessibility bus and the previous setting. Qt and Chromium follow the setting."""
    session = await AtspiBus.connect_address(session_address)
    try:
        address = await session.call_method(_LAUNCHER, "org.a11y.Bus.GetAddress")
        was_enabled = await session.get_property(_LAUNCHER, "org.a11y.Status.IsEnabled")
        if was_enabled != is_enabled:
            await session.set_property(_LAUNCHER, "org.a11y.Status.IsEnabled", Variant("b", is_enabled))
        return address, was_enabled
    finally:
        session.disconnect()
