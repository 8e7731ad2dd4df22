"""One page: its capture cache, pending requests and hit test."""

import asyncio
import base64
import json
import math
import time
from collections.abc import Callable
from typing import Any, Self

import cv2
import numpy as np
from playwright.async_api import CDPSession, Page, Request

from grounding import Pixels, Point
from gui_server.surfaces.browser.tabs.repaint_counter import RepaintCounter

TRACKED_RESOURCE_TYPES = ("document", "xhr", "fetch", "script", "stylesheet")
_VIEWPORT_EXPRESSION = "[innerWidth, innerHeight, devicePixelRatio]"
_WHEEL_DELAY = 0.15
_REQUEST_TIMEOUT = 2.0  # seconds; a request that takes longer is a long poll or a stream


class Tab:
    def __init__(self, page: Page, cdp: CDPSession, on_action: Callable[[], None]) -> None:
        self.page = page
        self.cdp = cdp
        self.scale = 1.0
        """Captured pixels per CSS pixel."""
        self.last_wheel_time = -math.inf
        """The page receives a wheel event asynchronously, up to `_WHEEL_DELAY` seconds later."""
        self.is_hit_test_armed = False
        """Whether hit_test.js is waiting for a press."""
        self.cancelled = asyncio.Event()
        """Set when the caller cancels the input in progress."""
        self._on_action = on_action
        self._requests: dict[Request, float] = {}
        self._last_capture: tuple[str, Pixels] | None = None
        self._repaints = RepaintCounter(cdp)
        self._viewport: list[float] = []
        page.on("request", self._add_request)
        page.on("requestfinished", self._remove_request)
        page.on("requestfailed", self._remove_request)

    @classmethod
    async def attach_page(cls, page: Page, on_action: Callable[[], None], count_repaints: bool = False) -> Self:
        tab = cls(page, await page.context.new_cdp_session(page), on_action)
        if count_repaints:
            await tab._repaints.start_screencast()
        return tab

    async def capture_pixels(self) -> Pixels:
        """Returns the cached array, without decoding, if the page is unchanged."""
        if (
            self._repaints.is_capture_current
            and (pixels := await self.get_idle_capture()) is not None
            and self._repaints.is_capture_current
        ):
            return pixels
        expected_count = await self._repaints.begin_capture()
        data = (await self.cdp.send("Page.captureScreenshot", {"optimizeForSpeed": True}))["data"]
        if self._last_capture is None or self._last_capture[0] != data:
            png = np.frombuffer(base64.b64decode(data), np.uint8)
            pixels = np.asarray(cv2.imdecode(png, cv2.IMREAD_COLOR_RGB))
            self._viewport = await self.page.evaluate(_VIEWPORT_EXPRESSION)
            self.scale = pixels.shape[1] / self._viewport[0]
            self._last_capture = data, pixels
        self._repaints.end_capture(expected_count)
        return self._last_capture[1]

    async def get_idle_capture(self) -> Pixels | None:
        """Returns the last capture if the viewport is unchanged and activity_tracker.js reports idle."""
        if (
            self._last_capture is None
            or self.page.main_frame.child_frames
            or time.monotonic() - self.last_wheel_time < _WHEEL_DELAY
        ):
            return None
        expression = f"(async () => await window[Symbol.for('clicksight.isIdle')]?.() && {_VIEWPORT_EXPRESSION})()"
        if await self.evaluate_script(expression) != self._viewport:
            return None
        # The page reports finished requests before Playwright does.
        self._requests = {
            r: start_time for r, start_time in self._requests.items() if r.resource_type not in ("xhr", "fetch")
        }
        return self._last_capture[1]

    async def arm_hit_test(self, node_id: str) -> bool:
        self.is_hit_test_armed = (
            await self.evaluate_script(f"window[Symbol.for('clicksight')]?.armHitTest({json.dumps(node_id)})") is True
        )
        return self.is_hit_test_armed

    async def is_press_blocked(self) -> bool:
        """Waits for the press that the hit test was armed for."""
        return await self.evaluate_script("window[Symbol.for('clicksight.hitTest')].isBlocked") is True

    async def evaluate_script(self, expression: str) -> Any:
        """Faster than `Page.evaluate`. Returns None if `expression` throws."""
        options = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        return (await self.cdp.send("Runtime.evaluate", options))["result"].get("value")

    def convert_to_css(self, point: Point) -> tuple[float, float]:
        return point.x / self.scale, point.y / self.scale

    def begin_action(self) -> None:
        self._on_action()
        self.cancelled = asyncio.Event()
        self._repaints.invalidate_capture()
        self._requests.clear()

    def is_loading(self) -> bool:
        now = time.monotonic()
        return any(
            now - start_time < _REQUEST_TIMEOUT or r.is_navigation_request() for r, start_time in self._requests.items()
        )

    def _add_request(self, request: Request) -> None:
        if request.resource_type in TRACKED_RESOURCE_TYPES:
            self._requests[request] = time.monotonic()

    def _remove_request(self, request: Request) -> None:
        self._requests.pop(request, None)
