"""`IdleMonitor` for the desktop: a program that is still handling input may not have drawn anything yet."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from grounding import Pixels
from gui_server.surfaces.desktop.accessibility.source import AccessibilitySource
from gui_server.surfaces.desktop.accessibility.tree import AccessibilityTree, TreeError

_SAMPLE_INTERVAL = 0.02  # seconds
_MAX_PING_LATENCY = 0.03
_MAX_BUSY_SECONDS = 4.0
_UNUSED_SECONDS = 0.5  # pings stop this long after the last query


class ProgramIdleMonitor:
    """The active program is busy while it delays a ping or, on Linux, while its main thread is runnable."""

    def __init__(self, source: AccessibilitySource, sends_pings: bool) -> None:
        self._source = source
        self._sends_pings = sends_pings
        self._process_id: int | None = None
        self._start_time = self._query_time = 0.0
        self._ping_time: float | None = None
        self._ping_task: asyncio.Task[None] | None = None
        self._ignored_process_id: int | None = None
        """It stayed busy until the timeout, as a game does, and is not waited for again until it is idle."""
        self._was_busy = False

    async def get_idle_capture(self) -> Pixels | None:
        """Starts to watch the active program. Only pixels can prove that a desktop is stable, so it returns None."""
        if not self._was_busy:
            self._ignored_process_id = None
        process_id = next((layer.process_id for layer in await self._source.list_layers() if layer.is_active), None)
        if process_id != self._process_id:
            self.stop_pings()
        self._process_id, self._was_busy = process_id, process_id is not None and _is_runnable(process_id)
        self._start_time = self._query_time = time.monotonic()
        is_pinging = self._ping_task is not None and not self._ping_task.done()
        if self._sends_pings and process_id and not is_pinging and (tree := await self._source.get_tree()):
            self._ping_task = asyncio.create_task(self._send_pings(tree, process_id))
        return None

    def is_loading(self) -> bool:
        now = time.monotonic()
        if self._process_id is None or now - self._query_time > _MAX_BUSY_SECONDS:
            return False
        self._query_time = now
        is_late = self._ping_time is not None and now - self._ping_time > _MAX_PING_LATENCY
        is_busy = is_late or _is_runnable(self._process_id)
        self._was_busy |= is_busy
        if self._process_id == self._ignored_process_id:
            return False
        if is_busy and now - self._start_time > _MAX_BUSY_SECONDS:
            self._ignored_process_id = self._process_id
            self._source.notices.append("The program is still busy, so more may change. `wait` for it.")
            return False
        return is_busy

    def stop_pings(self) -> None:
        if self._ping_task:
            self._ping_task.cancel()
        self._ping_task = self._ping_time = None

    async def _send_pings(self, tree: AccessibilityTree, process_id: int) -> None:
        with suppress(TreeError):
            while time.monotonic() - self._query_time < _UNUSED_SECONDS:
                self._ping_time = time.monotonic()
                await tree.ping_process(process_id)
                self._ping_time = None
                await asyncio.sleep(_SAMPLE_INTERVAL)
        self._ping_time = None


def _is_runnable(process_id: int) -> bool:
    """Returns whether the main thread is running, queued or reading a disk. False where there is no /proc."""
    with suppress(OSError):
        return Path(f"/proc/{process_id}/stat").read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D")
    return False
