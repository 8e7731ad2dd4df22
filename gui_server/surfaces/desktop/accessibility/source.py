"""`ElementSource` for the desktop. A slow, hung or absent tree costs a bounded time, and leaves vision."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from grounding import Box, Pixels
from gui_server.surfaces.desktop.accessibility.pixel_probe import CaptureProbe
from gui_server.surfaces.desktop.accessibility.snapshot import build_snapshot, match_roots, subtract_boxes
from gui_server.surfaces.desktop.accessibility.tree import AccessibilityTree, Layer, TreeError, TreeNode
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout
from gui_server.surfaces.interfaces import SourceSnapshot

REPLY_TIMEOUT = 2.0
"""Seconds without any reply, after which a program counts as hung."""
READ_TIMEOUT = 8.0
"""Seconds for one observation. A longer read continues in the background."""
_POLL_INTERVAL = 0.05


@dataclass
class _ProcessRead:
    task: asyncio.Task[list[TreeNode]]
    pixels: Pixels
    start_time: float = field(default_factory=time.monotonic)
    has_timed_out: bool = False


class AccessibilitySource:
    def __init__(
        self,
        get_tree: Callable[[], Awaitable[AccessibilityTree | None]],
        capture_screen: Callable[[], Awaitable[tuple[Pixels, MonitorLayout]]],
        reads_nodes: bool,
    ) -> None:
        """With `reads_nodes=False`, a snapshot has only the windows, and no program is queried."""
        self.get_tree = get_tree
        self.notices: list[str] = []
        self.latest_roots: list[TreeNode] = []
        self._capture_screen = capture_screen
        self._reads_nodes = reads_nodes
        self._reads: dict[int, _ProcessRead] = {}
        self._cache: tuple[object, Pixels, SourceSnapshot] | None = None
        self._lock = asyncio.Lock()

    async def read_elements(self) -> SourceSnapshot | None:
        if not (layers := await self.list_layers()):
            return None
        pixels, layout = await self._capture_screen()
        key = layers, tree.get_event_count() if (tree := await self.get_tree()) else None
        if self._cache and self._cache[0] == key and np.array_equal(self._cache[1], pixels):
            return self._cache[2]
        roots = await self._read_roots(layers, pixels, layout)
        self.latest_roots = list(roots.values())
        snapshot = build_snapshot(layers, roots, layout, CaptureProbe(layout, pixels))
        is_complete = key[1] is not None and all(layer in roots for layer in layers if layer.is_active)
        self._cache = (key, pixels, snapshot) if is_complete else None
        return snapshot

    def clear_cache(self) -> None:
        """Input can change a node without an event or a repaint."""
        self._cache = None

    async def read_text(self) -> list[str]:
        """Returns no lines: the desktop's text is that of its visible elements."""
        return []

    async def arm_hit_test(self, node_id: str) -> bool:
        return False

    async def list_layers(self) -> list[Layer]:
        """Returns the layers that are at least partly visible, topmost first."""
        try:
            layers = await tree.list_layers() if (tree := await self.get_tree()) else []
        except TreeError:
            return []
        return [
            layer
            for index, layer in enumerate(layers)
            if layer.is_active or subtract_boxes(layer.box, (other.box for other in layers[:index]))
        ]

    async def list_popup_boxes(self) -> list[Box]:
        if not (popups := [layer for layer in await self.list_layers() if layer.is_popup]):
            return []
        layout = (await self._capture_screen())[1]
        return [box for layer in popups if (box := layout.map_box_to_pixels(layer.box)).area]

    async def read_active_roots(self) -> list[TreeNode]:
        """Returns the trees of the active window and of its program's popups, topmost first."""
        layers = await self.list_layers()
        process_id = next((layer.process_id for layer in layers if layer.is_active), None)
        layers = [layer for layer in layers if layer.process_id == process_id]
        roots = await self._read_roots(layers, *await self._capture_screen())
        return [roots[layer] for layer in layers if layer in roots and (layer.is_active or layer.is_popup)]

    def cancel_reads(self) -> None:
        for read in self._reads.values():
            read.task.cancel()

    async def _read_roots(
        self, layers: Sequence[Layer], pixels: Pixels, layout: MonitorLayout
    ) -> dict[Layer, TreeNode]:
        if not self._reads_nodes or not (tree := await self.get_tree()):
            return {}
        layers_by_process: dict[int, list[Layer]] = {}
        for layer in layers:
            if layer.process_id and layer.box.intersect_box(layout.bounds).area:
                layers_by_process.setdefault(layer.process_id, []).append(layer)
        async with self._lock:
            deadline = time.monotonic() + READ_TIMEOUT
            results = await asyncio.gather(
                *(self._read_process(tree, *item, pixels, layout, deadline) for item in layers_by_process.items())
            )
            for process_id in self._reads.keys() - layers_by_process.keys():
                if self._reads[process_id].start_time < deadline - 10 * READ_TIMEOUT:
                    self._reads.pop(process_id).task.cancel()
        return {layer: root for matches in results for layer, root in matches.items()}

    async def _read_process(
        self,
        tree: AccessibilityTree,
        process_id: int,
        layers: Sequence[Layer],
        pixels: Pixels,
        layout: MonitorLayout,
        deadline: float,
    ) -> dict[Layer, TreeNode]:
        async def read_roots(probe: CaptureProbe) -> list[TreeNode]:
            try:
                return await tree.read_roots(process_id, layers, probe)
            except TreeError:
                return []

        async def wait_for_read(read: _ProcessRead) -> bool:
            while not read.task.done():
                await asyncio.wait([read.task], timeout=_POLL_INTERVAL)
                progress_time = max(read.start_time, tree.get_reply_time(process_id))
                if not read.task.done() and time.monotonic() > min(deadline, progress_time + REPLY_TIMEOUT):
                    read.has_timed_out = True
                    return False
            return True

        previous = self._reads.get(process_id)
        if previous and not previous.task.done() and (previous.has_timed_out or not await wait_for_read(previous)):
            return {}  # the timeout is spent once on a hung program
        is_comparable = previous and not previous.task.cancelled() and not previous.task.exception()
        probe = CaptureProbe(layout, pixels, previous.pixels if previous and is_comparable else None)
        read = self._reads[process_id] = _ProcessRead(asyncio.create_task(read_roots(probe)), pixels)
        if not await wait_for_read(read):
            self.notices.append("A program is busy or slow to answer, so its window was read from pixels alone.")
            return {}
        return match_roots(layers, read.task.result())
