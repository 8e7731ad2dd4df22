"""`AccessibilityTree` on top of a blocking platform API, which runs on worker threads."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from gui_server.surfaces.desktop.accessibility.tree import Layer, PixelProbe, TextState, TreeError, TreeNode

_WORKER_COUNT = 8
_MAX_CACHE_SECONDS = 1.0  # a node can change without a repaint, as when the focus moves


class BlockingTree(ABC):
    """Receives no events: it reads a process again when one of its windows was repainted."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(_WORKER_COUNT, "accessibility")
        self._cache: dict[int, tuple[float, Sequence[Layer], list[TreeNode]]] = {}

    async def list_layers(self) -> list[Layer]:
        return await self._run_query(self._query_layers)

    async def read_roots(self, process_id: int, layers: Sequence[Layer], probe: PixelProbe) -> list[TreeNode]:
        now = time.monotonic()
        self._cache = {key: entry for key, entry in self._cache.items() if now - entry[0] < _MAX_CACHE_SECONDS}
        entry = self._cache.pop(process_id, None)
        if entry is None or entry[1] != layers or any(probe.has_changed(layer.box) for layer in layers):
            roots = await self._run_query(lambda: self._query_roots(process_id, layers))
            entry = time.monotonic(), layers, roots
        self._cache[process_id] = entry
        return entry[2]

    def get_event_count(self) -> int | None:
        return None

    def get_reply_time(self, process_id: int) -> float:
        """A blocking read reports no progress. The platform's own timeout ends a call to a hung program."""
        return time.monotonic()

    async def ping_process(self, process_id: int) -> None:
        await self._run_query(lambda: self._send_ping(process_id))

    async def read_text(self, node_id: str) -> TextState:
        return await self._run_query(lambda: self._query_text(node_id))

    async def select_text(self, node_id: str) -> bool:
        return False

    async def set_number(self, node_id: str, value: float) -> None:
        await self._run_query(lambda: self._assign_number(node_id, value))

    async def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    async def _run_query[T](self, query: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._executor, query)
        except Exception as error:  # the platform libraries share no narrower base class
            raise TreeError(f"The accessibility query failed ({type(error).__name__}).") from error

    @abstractmethod
    def _query_layers(self) -> list[Layer]: ...

    @abstractmethod
    def _query_roots(self, process_id: int, layers: Sequence[Layer]) -> list[TreeNode]: ...

    @abstractmethod
    def _send_ping(self, process_id: int) -> None: ...

    @abstractmethod
    def _query_text(self, node_id: str) -> TextState: ...

    @abstractmethod
    def _assign_number(self, node_id: str, value: float) -> None: ...
