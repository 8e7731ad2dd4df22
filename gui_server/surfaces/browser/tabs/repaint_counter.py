"""Detects repaints since the last capture, because a new capture costs two frames."""

from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error


class RepaintCounter:
    """Chromium's screencast sends a frame for each paint. These frames are at most 16×16, and are only counted."""

    def __init__(self, cdp: CDPSession) -> None:
        self._cdp = cdp
        self._frame_count = self._capture_frame_count = 0
        self._expected_count: int | None = None
        self._unacknowledged: list[int] = []

    async def start_screencast(self) -> None:
        self._cdp.on("Page.screencastFrame", self._count_frame)
        await self._cdp.send("Page.startScreencast", {"format": "jpeg", "quality": 1, "maxWidth": 16, "maxHeight": 16})

    async def begin_capture(self) -> int | None:
        """Returns the `expected_count` to pass to `end_capture` if the capture succeeds."""
        self.invalidate_capture()
        unacknowledged, self._unacknowledged = self._unacknowledged, []
        for session_id in unacknowledged:
            await self._acknowledge_frame(session_id)
        # A capture paints once itself. After a pause in the screencast the count is unreliable.
        self._capture_frame_count = self._frame_count + 1
        return None if len(unacknowledged) > 1 else self._capture_frame_count

    def end_capture(self, expected_count: int | None) -> None:
        self._expected_count = expected_count

    def invalidate_capture(self) -> None:
        self._expected_count = None

    @property
    def is_capture_current(self) -> bool:
        return self._frame_count == self._expected_count

    async def _count_frame(self, frame: dict[str, Any]) -> None:
        self._frame_count += 1
        if self._frame_count == self._capture_frame_count:
            await self._acknowledge_frame(frame["sessionId"])
        else:  # Chromium then stops sending, so a video costs nothing
            self._unacknowledged.append(frame["sessionId"])

    async def _acknowledge_frame(self, session_id: int) -> None:
        with suppress(Error):  # the page closed
            await self._cdp.send("Page.screencastFrameAck", {"sessionId": session_id})
