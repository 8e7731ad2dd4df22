"""The desktop as a Surface."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from grounding import Box, Pixels, Point
from gui_protocol.errors import ActionError
from gui_server.settings import ServerSettings
from gui_server.surfaces.desktop.accessibility.field_access import TreeFieldAccess
from gui_server.surfaces.desktop.accessibility.idle_monitor import ProgramIdleMonitor
from gui_server.surfaces.desktop.accessibility.menu_switch import MenuSwitchDetector
from gui_server.surfaces.desktop.accessibility.source import AccessibilitySource
from gui_server.surfaces.desktop.accessibility.tree import AccessibilityTree
from gui_server.surfaces.desktop.accessibility.tree_selection import create_tree
from gui_server.surfaces.desktop.applications.launcher import DesktopLauncher
from gui_server.surfaces.desktop.clipboard import DesktopClipboard
from gui_server.surfaces.desktop.driver import DesktopDriver
from gui_server.surfaces.desktop.driver_selection import create_driver
from gui_server.surfaces.desktop.errors import PartialInputError
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout
from gui_server.surfaces.desktop.virtual_display import VirtualDesktop
from gui_server.surfaces.interfaces import MouseButton, Window
from gui_server.surfaces.keys import Chord

_CHUNK_LENGTH = 250  # characters typed between checks for cancellation
_CLICK_HOLD_SECONDS, _CLICK_GAP_SECONDS = 0.02, 0.04


class DesktopSurface:
    """Runs the driver on one thread, where each gesture completes even if its call is cancelled."""

    name = "desktop"
    navigator = None

    def __init__(self, settings: ServerSettings) -> None:
        self._monitor = settings.monitor
        self._virtual_desktop = (
            None if settings.virtual is None else VirtualDesktop(settings.virtual, settings.viewport)
        )
        self._executor = ThreadPoolExecutor(1, "desktop")
        self._driver: DesktopDriver | None = None
        self._last_layout: MonitorLayout | None = None
        self._last_target_position: Point | None = None
        self._release_event = threading.Event()
        self._tree: AccessibilityTree | None = None
        reads_nodes = settings.sight == "auto"
        self.element_source = AccessibilitySource(self._get_tree, self._capture_screen, reads_nodes)
        self.field_access = TreeFieldAccess(self.element_source, self.press_chord) if reads_nodes else None
        self.idle_monitor = ProgramIdleMonitor(self.element_source, sends_pings=reads_nodes)
        self._menu_switch = MenuSwitchDetector(self.element_source)
        self.clipboard = DesktopClipboard(self._call_driver)
        self.application_launcher = DesktopLauncher(
            settings.files, self._virtual_desktop, self._call_driver, self._send_input
        )

    @property
    def may_capture_cursor(self) -> bool:
        return self._driver is not None and self._driver.may_capture_cursor

    @property
    def is_left_button_down(self) -> bool:
        return self._driver is not None and self._driver.is_left_button_down

    async def capture_pixels(self) -> Pixels:
        return (await self._capture_screen())[0]

    async def get_title(self) -> str:
        return next((str(window) for window in await self.list_windows() if window.active), "")

    def drain_notices(self) -> list[str]:
        notices, self.element_source.notices = self.element_source.notices, []
        return list(dict.fromkeys(notices))

    async def list_monitors(self) -> list[Box]:
        boxes = await self._call_driver(
            lambda driver: [self._layout.map_box_to_pixels(box) for box in self._layout.monitors]
        )
        return [box for box in boxes if box.area]

    async def get_pointer_position(self) -> Point:
        return await self._call_driver(lambda driver: self._layout.map_to_pixel(driver.get_pointer_position()))

    async def move_pointer(self, path: Sequence[Point]) -> None:
        if self._last_layout and path:
            await self._menu_switch.record_hover(self._last_layout.map_to_system(path[-1]))
        await self._send_input(lambda driver, points: driver.move_along_path(points), path, is_hover=True)

    async def click_point(self, point: Point, button: MouseButton, count: int, modifiers: Sequence[str]) -> None:
        is_plain_click = (button, count) == ("left", 1) and not modifiers
        layout = self._last_layout
        if is_plain_click and layout and await self._menu_switch.has_opened_menu(layout.map_to_system(point)):
            return

        def send_clicks(driver: DesktopDriver, points: list[Point]) -> None:
            if count == 1:
                driver.click_point(points[0], button, count)
            else:
                _send_paced_clicks(driver, points[0], button, count)

        await self._send_input(send_clicks, [point], modifiers)

    async def set_left_button(self, down: bool) -> None:
        if down:
            await self._send_input(lambda driver, _: driver.set_left_button(True))
        else:
            await self._call_driver(lambda driver: driver.set_left_button(False))

    async def drag_path(self, path: Sequence[Point], modifiers: Sequence[str]) -> None:
        await self._send_input(lambda driver, points: driver.drag_path(points), path, modifiers)

    async def scroll_wheel(self, point: Point | None, right: int, down: int, modifiers: Sequence[str] = ()) -> None:
        scroll_point = point or next(
            (w.box.center for w in await self.list_windows() if w.active and w.box and w.box.area), None
        )

        def send_scroll(driver: DesktopDriver, points: list[Point]) -> None:
            driver.move_along_path(points)
            driver.scroll_wheel(right, down)

        await self._send_input(send_scroll, [scroll_point] if scroll_point else [], modifiers)

    async def check_text(self, text: str) -> None:
        await self._call_driver(lambda driver: driver.check_text(text))

    async def type_text(self, text: str) -> None:
        def type_chunk(start: int, driver: DesktopDriver, _: list[Point]) -> None:
            driver.type_text(text[start : start + _CHUNK_LENGTH])

        if self.field_access:
            self.field_access.last_typed_text = text
        for start in range(0, len(text), _CHUNK_LENGTH):
            try:
                await self._send_input(partial(type_chunk, start))
            except ActionError as error:
                typed_count = start + (error.typed_count if isinstance(error, PartialInputError) else 0)
                message = f"{error} {typed_count} of {len(text)} characters were typed."
                raise ActionError(error.failure.code, message) from error

    async def press_chord(self, chord: Chord, seconds: float = 0) -> None:
        self._release_event = release_event = threading.Event()
        try:
            await self._send_input(
                lambda driver, _: driver.press_key(*chord, partial(release_event.wait, seconds) if seconds else None)
            )
        finally:
            release_event.set()

    async def list_windows(self) -> list[Window]:
        return await self._call_driver(
            lambda driver: [
                replace(w, box=w.box and self._layout.map_box_to_pixels(w.box)) for w in driver.list_windows()
            ]
        )

    async def activate_window(self, window: Window) -> None:
        await self._send_input(lambda driver, _: driver.activate_window(window))

    async def close_window(self, window: Window) -> None:
        await self._send_input(lambda driver, _: driver.close_window(window))

    async def close(self) -> None:
        self._release_event.set()
        self.idle_monitor.stop_pings()
        self.element_source.cancel_reads()
        if self._tree:
            await self._tree.close()
        if self._driver:
            with suppress(ActionError):
                await self._call_driver(lambda driver: driver.close())
        await asyncio.to_thread(self._executor.shutdown, cancel_futures=True)
        if self._virtual_desktop:
            await asyncio.to_thread(self._virtual_desktop.stop_processes)

    async def _capture_screen(self) -> tuple[Pixels, MonitorLayout]:
        pixels, self._last_layout = await self._call_driver(lambda driver: driver.capture_screen(self._monitor))
        return pixels, self._last_layout

    async def _get_tree(self) -> AccessibilityTree | None:
        driver = self._driver or await self._call_driver(lambda driver: driver)
        self._tree = self._tree or create_tree(driver)
        return self._tree

    @property
    def _layout(self) -> MonitorLayout:
        assert self._driver  # read only inside `_call_driver`
        self._last_layout = self._last_layout or self._driver.capture_screen(self._monitor)[1]
        return self._last_layout

    async def _send_input(
        self,
        gesture: Callable[[DesktopDriver, list[Point]], None],
        path: Sequence[Point] = (),
        modifiers: Sequence[str] = (),
        is_hover: bool = False,
    ) -> None:
        """Passes `path` to `gesture` in system coordinates. An invalid point fails before any modifier is pressed."""
        self.element_source.clear_cache()
        if not is_hover:
            self._menu_switch.reset()

        def run_gesture(driver: DesktopDriver) -> None:
            position = driver.get_pointer_position()
            if position != self._last_target_position and self._layout.is_corner(position):
                driver.set_left_button(False)
                raise ActionError("denied", "The user moved the pointer to a screen corner to stop input. Ask them.")
            if points := [self._layout.map_to_system(point) for point in path]:
                self._last_target_position = points[-1]
            with driver.hold_modifiers(modifiers):
                gesture(driver, points)

        await self._call_driver(run_gesture)

    async def _call_driver[T](self, operation: Callable[[DesktopDriver], T]) -> T:
        def run_operation() -> T:
            try:
                self._driver = self._driver or create_driver(self._virtual_desktop)
                return operation(self._driver)
            except ActionError:
                raise
            except Exception as error:  # the platform libraries share no narrower base class
                self._driver = self._last_layout = None
                raise ActionError(
                    "surface_unavailable",
                    f"The desktop connection failed ({type(error).__name__}). The next call connects again; "
                    "if that fails too, run `clicksight doctor`.",
                ) from error

        return await asyncio.get_running_loop().run_in_executor(self._executor, run_operation)


def _send_paced_clicks(driver: DesktopDriver, point: Point, button: MouseButton, count: int) -> None:
    """Some editors miss a double click whose presses have no duration."""
    driver.set_left_button(False)
    driver.move_pointer(point)
    for click_count in range(1, count + 1):
        time.sleep(_CLICK_GAP_SECONDS * (click_count > 1))
        driver.set_button(button, True, click_count)
        time.sleep(_CLICK_HOLD_SECONDS)
        driver.set_button(button, False, click_count)
