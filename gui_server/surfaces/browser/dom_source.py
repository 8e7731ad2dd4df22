"""The DOM of a page and its child frames as an `ElementSource` and a `PageSource`."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error, Frame
from pydantic import BaseModel, TypeAdapter, ValidationError

from grounding import INPUT_KINDS, KINDS, TOGGLE_KINDS, Box, Element, Point, Word, attach_labels
from gui_protocol.results import ScrollPosition
from gui_server.surfaces.browser.reading.page_text import read_frame_text
from gui_server.surfaces.browser.reading.scripts import (
    API_EXPRESSION,
    FRAME_TIMEOUT,
    call_on_frame_element,
    call_script,
)
from gui_server.surfaces.browser.reading.shadow_roots import register_closed_roots
from gui_server.surfaces.browser.tab_runner import TabRunner
from gui_server.surfaces.browser.tabs.tab import Tab
from gui_server.surfaces.interfaces import SourceNode, SourceSnapshot
from gui_server.surfaces.page_source import PageNode, PageSnapshot, TableCell

_PAGE_TIMEOUT = 20.0  # seconds, for a call that visits the whole page
_INVALID_DATA_ERRORS = (ValidationError, ValueError, TypeError, KeyError, AttributeError)
"""Page scripts can alter what the injected scripts return."""
type Edges = tuple[float, float, float, float]
_WORDS_ADAPTER = TypeAdapter(list[tuple[str, Edges]])


class _DomNode(BaseModel, allow_inf_nan=False):
    node: str
    kind: str
    text: str
    box: Edges
    point: tuple[float, float]
    has_label: bool = True
    role: str = ""
    value: str | None = None
    placeholder: str | None = None
    checked: bool | None = None
    disabled: bool = False
    selected: bool = False
    expanded: bool = False
    read_only: bool = False
    invalid: bool = False
    focused: bool = False
    layer: str | None = None
    scroller: str | None = None
    row_hash: int = 0
    alternative_names: tuple[str, ...] = ()

    def create_element(self, scale: float) -> Element:
        point = Point(int(self.point[0] * scale), int(self.point[1] * scale))
        return Element(
            *(0, self.kind, self.text, _scale_box(self.box, scale), point, 1),
            value=self.value,
            placeholder=self.placeholder,
            checked=self.checked,
            disabled=self.disabled,
            selected=self.selected,
            expanded=self.expanded,
            read_only=self.read_only,
            invalid=self.invalid,
            focused=self.focused,
        )


class _DomSnapshot(BaseModel, allow_inf_nan=False):
    nodes: list[_DomNode]
    uncovered_regions: list[Edges] = []
    scroll_position: ScrollPosition | None = None
    cells: list[TableCell] = []


@dataclass(frozen=True)
class DomSource:
    runner: TabRunner

    async def read_elements(self) -> SourceSnapshot | None:
        return await self.runner.run_query(_read_viewport)

    async def read_text(self) -> list[str]:
        return await self.runner.run_query(lambda tab: read_frame_text(tab.page.main_frame), _PAGE_TIMEOUT)

    async def arm_hit_test(self, node_id: str) -> bool:
        return await self.runner.run_query(lambda tab: tab.arm_hit_test(node_id))

    async def read_page(self) -> PageSnapshot:
        return await self.runner.run_query(_read_page, _PAGE_TIMEOUT)

    async def scroll_to_node(self, node_id: str) -> None:
        await self.runner.run_input(lambda tab: _scroll_to_node(tab, node_id))

    async def read_words(self, node_id: str) -> list[Word]:
        return await self.runner.run_query(lambda tab: _read_words(tab, node_id))

    async def read_row_hash(self, node_id: str) -> int | None:
        found = await self.runner.run_query(lambda tab: _call_in_owner_frame(tab, "readRowHash", node_id))
        return found[1] if found else None


def _scale_box(edges: Edges, scale: float) -> Box:
    return Box(*(round(edge * scale) for edge in edges))


def _create_elements(items: list[_DomNode], scale: float) -> Iterator[tuple[_DomNode, Element, bool]]:
    """Yields each item with its element and `has_label`. A popup's text never labels a control outside the popup."""
    items_by_layer = defaultdict(list)
    for item in items:
        if item.kind in KINDS:
            items_by_layer[item.layer].append(item)
    for layer_items in items_by_layer.values():
        elements = [item.create_element(scale) for item in layer_items]
        has_labels = [item.has_label for item in layer_items]
        if len(items_by_layer) > 1:
            is_control = [item.kind in INPUT_KINDS + TOGGLE_KINDS for item in layer_items]
            elements = attach_labels(elements, {i for i, has in enumerate(has_labels) if has or not is_control[i]})
            has_labels = [has or is_control[i] for i, has in enumerate(has_labels)]
        yield from zip(layer_items, elements, has_labels, strict=True)


async def _read_words(tab: Tab, node_id: str) -> list[Word]:
    found = await _call_in_owner_frame(tab, "readWords", node_id)
    try:
        words = _WORDS_ADAPTER.validate_python(found[1] if found else [])
        return [Word(text, _scale_box(edges, tab.scale)) for text, edges in words]
    except _INVALID_DATA_ERRORS:
        return []


async def _read_viewport(tab: Tab) -> SourceSnapshot | None:
    """Returns None if the page's data is invalid, so that vision parses it."""
    frame = tab.page.main_frame
    try:
        data_json = await tab.evaluate_script(f"JSON.stringify({API_EXPRESSION}?.readElements())")
        data = json.loads(data_json) if data_json else await call_script(frame, "readElements")
        if data["is_new_document"] and await register_closed_roots(tab.cdp):
            data = await call_script(frame, "readElements")
        snapshot = _DomSnapshot.model_validate(await _add_child_frames(frame, data, is_whole_page=False))
    except _INVALID_DATA_ERRORS:
        return None
    return SourceSnapshot(
        [
            SourceNode(element, item.node, has_label, role=item.role)
            for item, element, has_label in _create_elements(snapshot.nodes, tab.scale)
        ],
        [_scale_box(edges, tab.scale) for edges in snapshot.uncovered_regions],
        snapshot.scroll_position,
    )


async def _read_page(tab: Tab) -> PageSnapshot:
    frame = tab.page.main_frame
    try:
        data = await _add_child_frames(frame, await call_script(frame, "readPage"), is_whole_page=True)
        snapshot = _DomSnapshot.model_validate(data)
    except _INVALID_DATA_ERRORS:
        return PageSnapshot()
    nodes = [
        PageNode(
            element,
            item.node,
            has_label,
            item.scroller,
            item.row_hash,
            item.alternative_names,
        )
        for item, element, has_label in _create_elements(snapshot.nodes, tab.scale)
    ]
    return PageSnapshot(nodes, snapshot.cells)


async def _add_child_frames(frame: Frame, data: dict[str, Any], is_whole_page: bool) -> dict[str, Any]:
    for inner in await asyncio.gather(*(_read_child_frame(child, is_whole_page) for child in frame.child_frames)):
        if inner:
            for key in ("nodes", "cells" if is_whole_page else "uncovered_regions"):
                data[key] += inner[key]
            data["scroll_position"] = data.get("scroll_position") or inner.get("scroll_position")
    return data


async def _read_child_frame(frame: Frame, is_whole_page: bool) -> dict[str, Any] | None:
    """Returns the frame's data in its parent's coordinates, or None if it is hidden."""
    reader, mapper = ("readPage", "mapFramePage") if is_whole_page else ("readElements", "mapFrameElements")
    mapped = None
    with suppress(Error, TimeoutError):  # the frame is detached or unresponsive
        async with asyncio.timeout(_PAGE_TIMEOUT / 4 if is_whole_page else FRAME_TIMEOUT):
            frame_element = await frame.frame_element()
            if mapped := await call_on_frame_element(frame_element, mapper):
                inner = await _add_child_frames(frame, await call_script(frame, reader), is_whole_page)
                mapped = await call_on_frame_element(frame_element, mapper, inner)
            await frame_element.dispose()
    return mapped


async def _call_in_owner_frame(tab: Tab, function: str, node_id: str) -> tuple[Frame, Any] | None:
    """Returns the first frame in which `function` does not return null, and that result."""
    for frame in tab.page.frames:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(FRAME_TIMEOUT if frame.parent_frame else None):
                if (result := await call_script(frame, function, node_id)) is not None:
                    return frame, result
    return None


async def _scroll_to_node(tab: Tab, node_id: str) -> None:
    if found := await _call_in_owner_frame(tab, "scrollToNode", node_id):
        frame, box = found
        while frame.parent_frame:
            box = await call_on_frame_element(await frame.frame_element(), "scrollToFrameBox", box)
            frame = frame.parent_frame
