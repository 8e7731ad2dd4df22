"""`AccessibilityTree` for X11, through AT-SPI."""

import asyncio
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from dbus_fast import Variant
from Xlib.error import ConnectionClosedError, DisplayError

from gui_server.surfaces.desktop.accessibility.atspi.bus import AtspiBus, Reference, set_accessibility_enabled
from gui_server.surfaces.desktop.accessibility.atspi.reader import ProgramReader
from gui_server.surfaces.desktop.accessibility.atspi.text import read_text_state, select_all_text
from gui_server.surfaces.desktop.accessibility.atspi.x11_layers import X11Stack
from gui_server.surfaces.desktop.accessibility.tree import Layer, PixelProbe, TextState, TreeError, TreeNode

_CONNECT_TIMEOUT = 5.0  # seconds
_RECONNECT_INTERVAL = 10.0


class AtspiTree:
    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "x11-stack")
        self._stack: X11Stack | None = None
        self._published_address = ""
        self._bus: AtspiBus | None = None
        self._connect_lock = asyncio.Lock()
        self._retry_time = 0.0
        self._event_count = 0
        self._session_to_restore = ""
        self._readers: dict[int, list[ProgramReader]] = {}

    async def list_layers(self) -> list[Layer]:
        return await asyncio.get_running_loop().run_in_executor(self._executor, self._query_stack)

    async def read_roots(self, process_id: int, layers: Sequence[Layer], probe: PixelProbe) -> list[TreeNode]:
        bus = await self._connect_bus()
        known = {reader.application: reader for reader in self._readers.get(process_id, ())}
        applications = await bus.find_applications(process_id)
        readers = self._readers[process_id] = [known.get(a) or ProgramReader(bus, a) for a in applications]
        return [root for reader in readers for root in await reader.read_roots(layers, probe)]

    def get_event_count(self) -> int | None:
        return self._event_count

    def get_reply_time(self, process_id: int) -> float:
        times = self._bus.reply_times if self._bus else {}
        return max((times.get(r.application.bus_name, 0) for r in self._readers.get(process_id, ())), default=0)

    async def ping_process(self, process_id: int) -> None:
        bus = await self._connect_bus()
        for reader in self._readers.get(process_id, ()):
            await bus.get_property(reader.application, "Accessible.ChildCount")

    async def read_text(self, node_id: str) -> TextState:
        return await read_text_state(await self._connect_bus(), Reference.parse_node_id(node_id))

    async def select_text(self, node_id: str) -> bool:
        return await select_all_text(await self._connect_bus(), Reference.parse_node_id(node_id))

    async def set_number(self, node_id: str, value: float) -> None:
        bus = await self._connect_bus()
        await bus.set_property(Reference.parse_node_id(node_id), "Value.CurrentValue", Variant("d", value))

    async def close(self) -> None:
        if self._bus:
            self._bus.disconnect()
        if self._session_to_restore:
            with suppress(TreeError, TimeoutError):
                await asyncio.wait_for(set_accessibility_enabled(self._session_to_restore, False), _CONNECT_TIMEOUT)
        self._executor.submit(self._close_stack)
        self._executor.shutdown(wait=False)

    def _close_stack(self) -> None:
        with suppress(ConnectionClosedError, OSError):
            if self._stack:
                self._stack.close()

    def _query_stack(self) -> list[Layer]:
        try:
            self._stack = self._stack or X11Stack()
            self._published_address = self._stack.get_bus_address()
            return self._stack.list_layers()
        except (ConnectionClosedError, DisplayError, OSError) as error:
            self._stack = None
            raise TreeError(f"The X11 connection failed: {error}") from error

    async def _connect_bus(self) -> AtspiBus:
        async with self._connect_lock:
            if self._bus and self._bus.is_connected:
                return self._bus
            if time.monotonic() < self._retry_time:
                raise TreeError("The accessibility bus was unreachable at the last attempt.")
            self._bus, self._readers = None, {}
            try:
                async with asyncio.timeout(_CONNECT_TIMEOUT):
                    bus = await AtspiBus.connect_address(await self._find_address())
                    await bus.subscribe_events(self._invalidate_node)
            except (TreeError, TimeoutError) as error:
                self._retry_time = time.monotonic() + _RECONNECT_INTERVAL
                raise TreeError(f"The accessibility bus is unreachable: {error}") from error
            self._bus = bus
            return bus

    async def _find_address(self) -> str:
        """MCP hosts often strip DBUS_SESSION_BUS_ADDRESS, and then the display's own address is the only one."""
        address = ""
        if session_address := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
            with suppress(TreeError):
                address, was_enabled = await set_accessibility_enabled(session_address, True)
                self._session_to_restore = self._session_to_restore if was_enabled else session_address
        if not (address := os.environ.get("AT_SPI_BUS_ADDRESS") or self._published_address or address):
            raise TreeError("Neither the session bus nor the display has its address.")
        return address

    def _invalidate_node(self, reference: Reference, is_announced: bool) -> None:
        for readers in self._readers.values():
            for reader in readers:
                if reader.application.bus_name == reference.bus_name:
                    reader.invalidate_node(reference, is_announced)
                    self._event_count += 1
