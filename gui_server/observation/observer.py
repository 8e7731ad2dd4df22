"""Captures a surface and parses it: from its element source where it has one, and by vision elsewhere."""

import asyncio
from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass

import grounding
from grounding import Box, Element, Pixels, Point, Screen
from gui_server.observation import source_merge
from gui_server.observation.backdrop import BackdropDetector
from gui_server.observation.menu_bar import split_menu_titles
from gui_server.observation.pixel_diff import are_pixels_equal
from gui_server.observation.scroll_bars import correct_scroll_arrows
from gui_server.observation.sheet_grid import extract_cells
from gui_server.observation.tracking import ElementTracker
from gui_server.observation.windowed_screen import WindowedScreen
from gui_server.settings import ServerSettings
from gui_server.surfaces.interfaces import SourceSnapshot, Surface


@dataclass(frozen=True, eq=False)
class Observation:
    screen: Screen
    node_ids: dict[int, str]
    """By element id. An element that only vision detected has no entry."""
    snapshot: SourceSnapshot | None = None


class Observer:
    def __init__(self, surface: Surface, settings: ServerSettings, element_ids: Iterator[int]) -> None:
        self.latest: Observation | None = None
        self._surface = surface
        self._settings = settings
        self._tracker = ElementTracker(element_ids)
        self._backdrop_detector = BackdropDetector()
        self._parsed_regions: dict[Box, Screen] = {}
        self._tooltip_names: dict[int, str] = {}
        self._tooltip_names_by_node: dict[str, str] = {}
        self._has_new_names = False

    async def capture_observation(
        self, pixels: Pixels | None = None, idle_capture: Pixels | None = None
    ) -> Observation:
        """Returns the current screen; the same object as the last time if nothing changed.

        `pixels` is a capture that the caller has just made. `idle_capture` may be outdated, and replaces a new capture
        only if the element source describes the whole screen.
        """
        if pixels is None and idle_capture is None:
            pixels = await self._surface.capture_pixels()
        snapshot = await source.read_elements() if (source := self._surface.element_source) else None
        if pixels is None and snapshot and not source_merge.get_vision_regions(snapshot):
            pixels = idle_capture
        if pixels is None:
            pixels = await self._surface.capture_pixels()
        if self._has_new_names or not (
            self.latest and self.latest.snapshot == snapshot and are_pixels_equal(self.latest.screen.pixels, pixels)
        ):
            self.latest, self._has_new_names = await self._build_observation(pixels, snapshot), False
        return self.latest

    def set_tooltip_name(self, element: Element, name: str) -> None:
        """`element` has `name` in later observations, for as long as it keeps its id or its node."""
        if self.latest and (node_id := self.latest.node_ids.get(element.id)):
            self._tooltip_names_by_node[node_id] = name
        self._tooltip_names[element.id], self._has_new_names = name, True

    def apply_tooltip_names(self, screen: Screen) -> Screen:
        if not (names := self._tooltip_names):
            return screen
        elements = [replace(e, text=names[e.id], icon_prediction=None) if e.id in names else e for e in screen.elements]
        return replace(screen, elements=elements)

    async def read_first_line(self, pixels: Pixels, box: Box) -> str:
        """Returns the first line of text that vision reads inside `box`."""
        screen = await asyncio.to_thread(lambda: self._load_backend().parse(pixels[box.slices]))
        texts = [element for element in screen.elements if element.text and element.kind != "icon"]
        first = min(texts, key=lambda element: element.point.y, default=None)
        line = [element for element in texts if first and element.point.y < first.box.y2]
        return " ".join(element.text for element in sorted(line, key=lambda element: element.box.x1))

    async def _build_observation(self, pixels: Pixels, snapshot: SourceSnapshot | None) -> Observation:
        bounds = Box(0, 0, pixels.shape[1], pixels.shape[0])
        visible = snapshot or SourceSnapshot(uncovered_regions=[bounds])
        visible = replace(visible, nodes=[node for node in visible.nodes if bounds.contains_point(node.element.point)])
        regions = [crop for box in source_merge.get_vision_regions(visible) if (crop := box.intersect_box(bounds)).area]
        detected = await asyncio.to_thread(self._parse_regions, pixels, regions) if regions else []

        source_elements = source_merge.label_source_elements(visible, detected)
        node_id_by_element = {e: node.node_id for e, node in zip(source_elements, visible.nodes, strict=True)}
        uncovered = source_merge.select_uncovered_elements(visible, detected)
        uncovered = split_menu_titles(pixels, visible.windows, uncovered)
        uncovered = self._backdrop_detector.disable_covered_elements(pixels, uncovered)
        cells, empty_cells = {}, list(visible.empty_cells)
        if self._surface.name == "desktop":
            uncovered = correct_scroll_arrows(pixels, uncovered)
            grid, uncovered = extract_cells(pixels, visible.windows, uncovered)
            cells = {node.element: node.node_id for node in grid if node.element.value}
            empty_cells += [node for node in grid if not node.element.value]
        elements = source_merge.sort_by_window(visible, source_elements, [*uncovered, *cells])
        node_ids = [node_id_by_element.get(element) for element in elements]
        override = (await asyncio.to_thread(self._load_backend)).locator_override if self._settings.backend else None
        screen = Screen(pixels, elements, self._settings.weights, override)
        if visible.windows or cells or empty_cells:
            details = visible.windows, empty_cells, self._tracker.cell_ids, visible.covered_names
            screen = WindowedScreen(pixels, elements, screen.weights, override, *details)
        tracked_ids = [node_id or cells.get(element) for element, node_id in zip(elements, node_ids, strict=True)]
        screen = self._tracker.assign_ids(screen, tracked_ids)
        ids = {element.id: node_id for element, node_id in zip(screen.elements, node_ids, strict=True) if node_id}
        names = self._tooltip_names_by_node
        self._tooltip_names |= {element_id: names[node_id] for element_id, node_id in ids.items() if node_id in names}
        return Observation(self.apply_tooltip_names(screen), ids, snapshot)

    def _load_backend(self) -> grounding.Backend:
        return grounding.load_backend(self._settings.backend, self._settings.device, self._settings.weights)

    def _parse_regions(self, pixels: Pixels, regions: list[Box]) -> list[Element]:
        backend, cache = self._load_backend(), self._parsed_regions
        self._parsed_regions = {}
        for region in dict.fromkeys(regions):
            if not any(region != other and region.compute_overlap_ratio(other) == 1 for other in regions):
                crop, cached = pixels[region.slices], cache.get(region)
                is_unchanged = cached is not None and are_pixels_equal(cached.pixels, crop)
                self._parsed_regions[region] = cache[region] if is_unchanged else backend.parse(crop)
        elements: list[Element] = []
        for region, screen in self._parsed_regions.items():
            duplicates = [e.box for e in elements if region.contains_point(e.point)]  # where two regions overlap
            shifted = (_offset_element(element, region) for element in screen.elements)
            elements += [e for e in shifted if not any(e.box.compute_iou(box) > 0.5 for box in duplicates)]
        return elements


def _offset_element(element: Element, region: Box) -> Element:
    return element.map_coordinates(lambda point: Point(point.x + region.x1, point.y + region.y1))
