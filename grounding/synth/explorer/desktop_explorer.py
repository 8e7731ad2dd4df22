"""Walks through the menus, dialogs and tabs of a real GTK or Qt program, and records each new state."""

import asyncio
import random
import re
import shlex
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from grounding.errors import GroundingError
from grounding.geometry import Box
from grounding.image import Pixels
from grounding.synth.explorer.appearance import Appearance
from grounding.synth.explorer.atspi_labels import NodeLabeler, VisibleNode, find_visible_nodes
from grounding.synth.explorer.atspi_tree import AtspiReader, NodeUnavailableError, State
from grounding.synth.explorer.sandbox import Sandbox, check_installed, start_sandbox
from grounding.synth.explorer.screen_state import StateRecorder
from grounding.synth.explorer.text_matching import TextFont
from grounding.synth.explorer.x_display import WindowLayout, XDisplay
from grounding.synth.recipe import Recipe
from grounding.synth.rendered_sample import RenderedSample

_STARTUP_TIMEOUT = 60  # seconds
_READ_TIMEOUT = 30
_POLL_INTERVAL = 0.25
_DIALOG_TIMEOUT = 4
_MAX_STEPS_WITHOUT_STATE = 10
_MAX_STEPS_PER_DIALOG = 5
_MAX_EMPTY_RUNS = 2
# An ellipsis marks a command that opens a dialog, in every language.
_OPENS_DIALOG = re.compile(r"(\.\.\.|…)(\(.\))?(\t|$)|preferences|options|settings|properties", re.IGNORECASE)
# The sandbox is what makes exploring safe. These commands are skipped because they end the run or open no new state.
_SKIPPED_COMMAND = re.compile(r"quit|exit|close|delete|remove|trash|kill|print|open|save|import|help", re.IGNORECASE)
_CLICK_WEIGHTS = {"page tab": 12, "check box": 0.4, "combo box": 0.5, "spin button": 0.3, "text": 0.3}


class Snapshot(NamedTuple):
    pixels: Pixels
    layout: WindowLayout
    nodes: list[VisibleNode]


async def explore_program(command_line: str, recipe: Recipe, count: int, rng: random.Random) -> list[RenderedSample]:
    """Return `count` distinct states. The program is restarted in another appearance when a run yields no more."""
    command = shlex.split(command_line)
    check_installed(command[0])
    recorder = StateRecorder(Path(command[0]).name)
    empty_run_count = 0
    while (previous_count := len(recorder.samples)) < count:
        appearance = Appearance.sample_from(recipe, rng)
        with start_sandbox(command, appearance) as sandbox, closing(XDisplay(sandbox.display_name)) as display:
            reader = await AtspiReader.connect(sandbox.bus_address)
            with closing(reader), suppress(TimeoutError, NodeUnavailableError):  # the program hung or exited
                await _ProgramRun(sandbox, display, reader, appearance, rng).record_states(recorder, count)
        empty_run_count = empty_run_count + 1 if len(recorder.samples) == previous_count else 0
        if empty_run_count == _MAX_EMPTY_RUNS:
            raise GroundingError(f"{command[0]} showed no new window through AT-SPI in {_MAX_EMPTY_RUNS} runs.")
    return recorder.samples


class _ProgramRun:
    def __init__(
        self, sandbox: Sandbox, display: XDisplay, reader: AtspiReader, appearance: Appearance, rng: random.Random
    ) -> None:
        self._sandbox, self._display, self._reader = sandbox, display, reader
        self._appearance, self._rng = appearance, rng
        self._background = np.array([rng.randrange(256) for _ in range(3)], np.uint8)
        self._click_counts: dict[tuple[str, str, Box], int] = {}
        self._dialog_step_count = 0

    async def record_states(self, recorder: StateRecorder, count: int) -> None:
        async with asyncio.timeout(_STARTUP_TIMEOUT):
            while not ((snapshot := await self._take_snapshot()) and len(snapshot.nodes) > 3):
                if self._sandbox.program.poll() is not None:
                    return
                await asyncio.sleep(1)
        steps_without_state = 0
        while steps_without_state < _MAX_STEPS_WITHOUT_STATE and self._sandbox.program.poll() is None:
            previous_count = len(recorder.samples)
            if snapshot:
                self._record_snapshot(snapshot, recorder)
                if len(recorder.samples) == count:
                    return
                await self._perform_step(snapshot)
            steps_without_state = steps_without_state + 1 if len(recorder.samples) == previous_count else 0
            async with asyncio.timeout(_READ_TIMEOUT):
                snapshot = await self._take_snapshot()

    async def _take_snapshot(self) -> Snapshot | None:
        """Return None if no window is shown, or if the screen changed while the tree was read."""
        await asyncio.sleep(_POLL_INTERVAL)
        await self._reader.read_windows()  # the reply shows that the program has processed the input
        await asyncio.sleep(_POLL_INTERVAL)
        pixels, layout = self._display.capture_screen(), self._display.read_layout()
        windows = await self._reader.read_windows()
        if not layout or not windows:
            return None
        # Toolkits differ in whether AT-SPI coordinates are physical or logical pixels.
        _, window_index, coordinate_scale = max(
            (Box(*(round(edge * scale) for edge in window.box)).compute_iou(layout.window_box), index, scale)
            for index, window in enumerate(windows)
            for scale in (1, self._appearance.scale)
        )
        popups = [window for window in windows if window.role in ("window", "popup menu") and layout.popup_boxes]
        windows = [windows[window_index], *(popup for popup in popups if popup is not windows[window_index])]
        for window in windows:
            await self._reader.read_descendants(window, bool(layout.popup_boxes))
        if cv2.norm(pixels, self._display.capture_screen(), cv2.NORM_L1) > 255 * 300:
            return None
        return Snapshot(pixels, layout, find_visible_nodes(windows, layout, coordinate_scale))

    def _record_snapshot(self, snapshot: Snapshot, recorder: StateRecorder) -> None:
        # Windows behind the topmost one have no labels, so they are replaced by a plain background.
        boxes = [snapshot.layout.window_box, *snapshot.layout.popup_boxes]
        pixels = np.tile(self._background, (1, snapshot.pixels.shape[1], 1)).repeat(len(snapshot.pixels), 0)
        for box in boxes:
            pixels[box.slices] = snapshot.pixels[box.slices]
        x1, y1, x2, y2 = zip(*boxes, strict=True)
        content_box = Box(min(x1), min(y1), max(x2), max(y2)).add_margin(8, 8).intersect_box(self._display.screen_box)
        scale = self._appearance.scale
        if crop_box := recorder.select_crop(pixels, content_box, scale):
            labeler = NodeLabeler(pixels, TextFont(self._appearance.font, self._appearance.font_pixel_size), scale)
            for visible in snapshot.nodes:
                if visible.box.intersect_box(crop_box).area:
                    labeler.label_node(visible)
            for box in snapshot.layout.popup_boxes:
                labeler.state.add_container("menu", box)
            # The buttons of the title bar belong to the window manager, which has no accessibility tree.
            labeler.state.ignored_boxes.append(boxes[0]._replace(y2=boxes[0].y1 + 22))
            recorder.record_state(pixels, crop_box, labeler.state, scale)

    async def _perform_step(self, snapshot: Snapshot) -> None:
        has_popups = bool(snapshot.layout.popup_boxes)
        is_dialog = snapshot.layout.window_count > 1
        self._dialog_step_count = self._dialog_step_count + 1 if is_dialog else 0
        candidates = [(visible, self._compute_click_weight(visible, has_popups)) for visible in snapshot.nodes]
        candidates = [(visible, weight) for visible, weight in candidates if weight]
        total_weight = sum(weight for _, weight in candidates)
        # Dismissing competes with the clicks, and gains weight with each step in the same dialog.
        dismiss_weight = 3 * self._dialog_step_count / _MAX_STEPS_PER_DIALOG if is_dialog else 0.1 * has_popups
        if self._rng.uniform(0, total_weight + dismiss_weight) >= total_weight:
            self._display.press_keys(*(("Alt_L", "F4") if is_dialog and not has_popups else ("Escape",)))
            return
        nodes, weights = zip(*candidates, strict=True)
        node, box, *_ = self._rng.choices(nodes, weights)[0]
        self._click_counts[node.role, node.name, box] = self._click_counts.get((node.role, node.name, box), 0) + 1
        self._display.click_point(box.center)
        if _OPENS_DIALOG.search(node.name) and node.role not in ("menu", "page tab"):
            with suppress(TimeoutError):
                async with asyncio.timeout(_DIALOG_TIMEOUT):
                    while (layout := self._display.read_layout()) and layout.window_id == snapshot.layout.window_id:
                        await asyncio.sleep(_POLL_INTERVAL)

    def _compute_click_weight(self, visible: VisibleNode, has_popups: bool) -> float:
        node = visible.node
        click_count = self._click_counts.get((node.role, node.name, visible.box), 0)
        if State.SENSITIVE not in node.state or State.SELECTED in node.state:
            return 0
        if visible.parent_role == "menu bar":
            return (0.5 if has_popups else 3) / (1 + click_count) ** 2
        if click_count or visible.is_in_popup != has_popups:
            return 0
        if node.role == "menu" and visible.parent_role != "combo box":
            return 0.3
        if node.role in ("menu item", "push button"):
            return 2 * bool(_OPENS_DIALOG.search(node.name) and not _SKIPPED_COMMAND.search(node.name))
        if node.role in ("table cell", "list item") and node.name:  # the page list of a settings dialog
            return 0.3
        return _CLICK_WEIGHTS.get(node.role, 0)
