"""Names desktop controls by their tooltips, for a phrase that matches nothing else."""

import asyncio
import time
from collections.abc import Callable

from rapidfuzz import fuzz, process

from grounding import INPUT_KINDS, TOGGLE_KINDS, Box, Element, Screen
from gui_server.observation.observer import Observation, Observer
from gui_server.observation.windowed_screen import WindowedScreen
from gui_server.surfaces.interfaces import PopupSource, Surface

_SCAN_TIMEOUT = 8.0  # seconds for one call; the next call continues with the remaining controls
_TOOLTIP_TIMEOUT = 1.0  # toolkits show a tooltip after 0.5 to 0.7 s
_POLL_INTERVAL = 0.03
_MIN_SIMILARITY = 70
_SIZE_RANGE = range(8, 49)  # pixels
_CONTROL_KINDS = ("tab", "button", "icon", "slider", *INPUT_KINDS, *TOGGLE_KINDS)


class TooltipScanner:
    def __init__(self, surface: Surface, source: PopupSource, observer: Observer) -> None:
        self._surface = surface
        self._source = source
        self._observer = observer
        self._scanned_ids: set[int] = set()

    async def scan_controls(self, observation: Observation, is_resolved: Callable[[Screen], bool]) -> bool:
        """Hovers over each unnamed control of the active window once, until `is_resolved` accepts the renamed screen.

        Returns True if the pointer moved. It is then back at its position.
        """
        controls = [e for e in _list_unnamed_controls(observation) if e.id not in self._scanned_ids]
        if not controls or self._surface.is_left_button_down:
            return False
        position, deadline = await self._surface.get_pointer_position(), time.monotonic() + _SCAN_TIMEOUT
        boxes: dict[str, Box] = {}
        for control in controls:
            self._scanned_ids.add(control.id)
            name, neighborhood = await self._read_tooltip(control), control.box.add_margin(control.box.height, 0)
            # The parts of a compound control share one tooltip.
            if name and not (name in boxes and boxes[name].intersect_box(neighborhood).area):
                boxes[name] = control.box
                self._observer.set_tooltip_name(control, name)
                if is_resolved(self._observer.apply_tooltip_names(observation.screen)):
                    break
            if time.monotonic() > deadline:
                break
        width, height = observation.screen.size
        if 0 <= position.x < width and 0 <= position.y < height:  # otherwise it was on another monitor
            await self._surface.move_pointer([position])
        return True

    async def _read_tooltip(self, control: Element) -> str:
        previous = await self._source.list_popup_boxes()
        await self._surface.move_pointer([control.point._replace(x=control.point.x - 1), control.point])
        deadline, last_text = time.monotonic() + _TOOLTIP_TIMEOUT, ""
        while time.monotonic() < deadline:
            await asyncio.sleep(_POLL_INTERVAL)
            if box := next((box for box in await self._source.list_popup_boxes() if box not in previous), None):
                # A window is mapped before it is drawn, so two captures must agree.
                text = await self._observer.read_first_line(await self._surface.capture_pixels(), box)
                if text and text == last_text:
                    return await self._correct_spelling(text, box)
                deadline += _TOOLTIP_TIMEOUT * bool(text and not last_text)
                last_text = text or last_text
        return ""

    async def _correct_spelling(self, text: str, box: Box) -> str:
        """The tree has the exact text of the tooltip at `box`, but not the end of its first line."""
        snapshot = await source.read_elements() if (source := self._surface.element_source) else None
        labels = (node.element for node in (snapshot.nodes if snapshot else ()))
        words = [word for label in labels if label.box.compute_overlap_ratio(box) > 0.9 for word in label.text.split()]
        prefixes = [" ".join(words[: count + 1]) for count in range(len(words))]
        match = process.extractOne(text, prefixes, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY)
        return match[0] if match else text


def _list_unnamed_controls(observation: Observation) -> list[Element]:
    """The tree's controls come first, then the icons in their rows. An icon of vision may be part of a picture."""
    screen = observation.screen
    if not isinstance(screen, WindowedScreen) or any(window.is_menu for window in screen.windows):
        return []
    controls = [
        element
        for element in screen.elements
        if element.kind in _CONTROL_KINDS
        and (not element.text or element.is_icon_image)
        and element.box.height in _SIZE_RANGE
        and screen.is_in_scope(element)
    ]
    return sorted(controls, key=lambda e: (e.id not in observation.node_ids, bool(e.text), -e.score))
