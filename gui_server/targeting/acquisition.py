"""Resolves a target to a native pixel, and verifies it until the moment of input."""

import asyncio
import math
from collections.abc import Iterator
from copy import replace

from grounding import Element, Point, Screen, quote_text
from gui_protocol.errors import ActionError
from gui_protocol.targets import (
    IdTarget,
    PhraseTarget,
    PointerTarget,
    PointTarget,
    ResolvedTarget,
    Target,
    TargetIntent,
)
from gui_server.observation.coordinates import CoordinateMapper
from gui_server.observation.observer import Observation, Observer
from gui_server.observation.stability import StabilityMonitor
from gui_server.surfaces.interfaces import PopupSource, Surface
from gui_server.surfaces.page_source import PageSource
from gui_server.targeting.page_resolver import create_page_error, is_conclusive_match, select_page_match
from gui_server.targeting.page_search import PageSearch
from gui_server.targeting.pixel_verification import is_element_unchanged
from gui_server.targeting.resolver import TYPING_KINDS, resolve_target, select_confident_match
from gui_server.targeting.staleness import StalenessChecker
from gui_server.targeting.tooltip_scan import TooltipScanner

_MAX_ATTEMPTS = 3


class TargetAcquirer:
    def __init__(
        self, surface: Surface, observer: Observer, stability: StabilityMonitor, element_ids: Iterator[int]
    ) -> None:
        self.mapper: CoordinateMapper | None = None
        """For the screen on which the last target was resolved."""
        source = surface.element_source
        self.page_search = PageSearch(source, element_ids) if isinstance(source, PageSource) else None
        self._tooltip_scanner = TooltipScanner(surface, source, observer) if isinstance(source, PopupSource) else None
        self._surface = surface
        self._observer = observer
        self._stability = stability
        self._staleness = StalenessChecker()

    async def acquire_target(
        self,
        target: Target,
        intent: TargetIntent,
        reported: Screen | None,
        has_unreported_input: bool,
        can_scroll: bool = True,
    ) -> ResolvedTarget:
        """`reported` is the screen that the caller last received.

        `can_scroll` is False after another target of the step has been resolved, which scrolling would move.
        """
        match target:
            case PointerTarget():
                await self._measure_screen()
                return ResolvedTarget(await self._surface.get_pointer_position())
            case PointTarget():
                return ResolvedTarget(await self._acquire_point(target, reported))
        return await self._acquire_element(target, intent, None if has_unreported_input else reported, can_scroll)

    async def _measure_screen(self) -> CoordinateMapper:
        capture, idle_capture = await self._stability.wait_for_captures(is_point_target=True)
        pixels = idle_capture if capture is None else capture
        height, width = (await self._surface.capture_pixels() if pixels is None else pixels).shape[:2]
        self.mapper = CoordinateMapper((width, height))
        return self.mapper

    async def _acquire_point(self, target: PointTarget, reported: Screen | None) -> Point:
        mapper = await self._measure_screen()
        if reported and reported.size != mapper.native_size:
            message = "The screen changed size since the last observation. No input was sent. Take a `screenshot`."
            raise ActionError("stale_target", message)
        return mapper.unmap_point(target.x, target.y)

    async def _acquire_element(
        self, target: PhraseTarget | IdTarget, intent: TargetIntent, reported: Screen | None, can_scroll: bool
    ) -> ResolvedTarget:
        observation = await self._observer.capture_observation(*await self._stability.wait_for_captures())
        is_pressing, is_typing = intent != "hover", intent == "type"
        self.mapper = CoordinateMapper(observation.screen.size)
        try:
            element, is_page_match = await self._resolve_in_page(observation, target, is_typing)
        except ActionError as error:
            if error.failure.code != "target_not_found" or not await self._scan_tooltips(
                observation, target, is_typing
            ):
                raise
            observation = await self._observer.capture_observation(*await self._stability.wait_for_captures())
            element, is_page_match = await self._resolve_in_page(observation, target, is_typing)
            reported = reported and self._observer.apply_tooltip_names(reported)
        screen = observation.screen
        if is_page_match and element not in screen.elements:
            if not can_scroll:
                message = "It is out of view, and scrolling would move the other target. No input was sent."
                raise ActionError("target_not_found", message, element)
            if reported and isinstance(target, PhraseTarget):
                _check_not_replacement(reported, screen, target.phrase, element, is_typing)
            if is_pressing:
                _check_enabled(element)
            observation, element = await self._scroll_to_element(element)
            screen, reported = observation.screen, None
        if is_page_match:  # the phrase need not resolve in the viewport alone
            target = IdTarget(element.id)
            element = resolve_target(screen, target, is_typing) if is_typing else element
        if is_pressing:
            if reported and reported is not screen:
                phrase = target.phrase if isinstance(target, PhraseTarget) else None
                self._staleness.check_element(reported, observation, element, phrase, is_typing)
            _check_enabled(element)
            source, node_id = self._surface.element_source, observation.node_ids.get(element.id)
            if source and node_id and not screen.locator_override and await source.arm_hit_test(node_id):
                return ResolvedTarget(element.point, element, is_hit_tested=True)
        for _ in range(_MAX_ATTEMPTS):
            if is_pressing:  # hovering can move or cover the element
                corner = Point(element.box.x2 - 2, element.box.y2 - 2)  # from here the cursor does not hide the text
                await self._surface.move_pointer([corner if self._surface.may_capture_cursor else element.point])
            previous = element
            if updated := await self._observe_change(observation, element):
                observation, screen = updated, updated.screen
                # A model backend is slow and may cost money, so it is not asked again about an unmoved element.
                is_unmoved = any((e.id, e.box) == (element.id, element.box) for e in screen.elements)
                if is_unmoved and (screen.locator_override or is_page_match):
                    element = replace(resolve_target(screen, IdTarget(element.id), is_typing), point=previous.point)
                else:
                    element = await _resolve_element(screen, target, is_typing)
            if element.id != previous.id and not previous.box.contains_point(element.point):
                message = "It was removed or covered on hover. No input was sent. Take a `screenshot`."
                raise ActionError("stale_target", message, previous)
            if is_pressing:
                _check_enabled(element)
            if element.id == previous.id and math.dist(element.point, previous.point) < 3:
                return ResolvedTarget(element.point, element)
        raise ActionError("stale_target", "It keeps moving. No input was sent. `wait`, and retry.", element)

    async def _scan_tooltips(self, observation: Observation, target: PhraseTarget | IdTarget, is_typing: bool) -> bool:
        """Returns True if the screen must be observed again. A model backend is not paid to read tooltips."""
        if not self._tooltip_scanner or isinstance(target, IdTarget) or observation.screen.locator_override:
            return False

        def is_resolved(screen: Screen) -> bool:
            matches = screen.locate(target.phrase, TYPING_KINDS if is_typing else ())
            return select_confident_match(screen, target.phrase, matches) is not None

        if has_moved := await self._tooltip_scanner.scan_controls(observation, is_resolved):
            self._stability.mark_input_sent()
        return has_moved

    async def _resolve_in_page(
        self, observation: Observation, target: PhraseTarget | IdTarget, is_typing: bool
    ) -> tuple[Element, bool]:
        """Returns the element, which may be out of view, and whether it came from a search of the whole page."""
        visible, search = None, self.page_search
        try:
            visible = await _resolve_element(observation.screen, target, is_typing)
        except ActionError as error:
            if not search or error.failure.code == "not_editable":
                raise
            if isinstance(target, IdTarget):
                if target.id not in search.references:
                    raise
                return search.references[target.id].element, True
            viewport_error = error
        if visible and (
            not search
            or isinstance(target, IdTarget)
            or is_conclusive_match(observation, visible, target.phrase, is_typing)
        ):
            return visible, False
        assert search and isinstance(target, PhraseTarget)
        result = await search.search_page(observation, target.phrase, TYPING_KINDS if is_typing else ())
        if element := select_page_match(visible, result):
            return element, element is not visible
        final_error = create_page_error(target.phrase, result, is_typing) if result.extends_viewport else viewport_error
        may_be_word = final_error.failure.code == "target_not_found" and not is_typing
        if may_be_word and (element := await search.locate_word(observation, target.phrase)):
            return element, True
        raise final_error

    async def _scroll_to_element(self, element: Element) -> tuple[Observation, Element]:
        """Returns the observation after scrolling, and the element in it that has the same node."""
        assert self.page_search
        source, reference = self.page_search.source, self.page_search.references[element.id]
        await source.scroll_to_node(reference.node_id)
        self._stability.mark_input_sent()
        observation = await self._observer.capture_observation(*await self._stability.wait_for_captures())
        node_ids = observation.node_ids
        current = next((e for e in observation.screen.elements if node_ids.get(e.id) == reference.node_id), None)
        if current is None:
            message = "It is gone, or still covered after scrolling to it. No input was sent. Take a `screenshot`."
        elif (element.text and current.text != element.text and not current.label_box) or (
            reference.row_hash is not None and reference.row_hash != await source.read_row_hash(reference.node_id)
        ):
            message = "It or its row has changed since it was found. No input was sent. Take a `screenshot`."
        else:
            return observation, current
        raise ActionError("stale_target", message, element)

    async def _observe_change(self, observation: Observation, element: Element) -> Observation | None:
        """Returns a new observation, or None if `element` is certainly unchanged."""
        if element.id in observation.node_ids:
            updated = await self._observer.capture_observation(idle_capture=observation.screen.pixels)
            return None if updated is observation else updated
        pixels = await self._surface.capture_pixels()
        is_unchanged = is_element_unchanged(observation.screen, element, pixels)
        return None if is_unchanged else await self._observer.capture_observation(pixels)


async def _resolve_element(screen: Screen, target: PhraseTarget | IdTarget, is_typing: bool) -> Element:
    if screen.locator_override:  # it calls a model
        return await asyncio.to_thread(resolve_target, screen, target, is_typing)
    return resolve_target(screen, target, is_typing)


def _check_not_replacement(reported: Screen, current: Screen, phrase: str, element: Element, is_typing: bool) -> None:
    """Raises ActionError if the caller saw a match that has since disappeared, because `element` may be another one."""
    if reported is not current and not reported.locator_override:
        previous = select_confident_match(reported, phrase, reported.locate(phrase, TYPING_KINDS if is_typing else ()))
        if previous and previous.id not in {e.id for e in current.elements}:
            problem = f"{quote_text(phrase)} matched a visible element in the last observation"
            raise ActionError("stale_target", f"{problem}. No input was sent. Take a `screenshot`.", element)


def _check_enabled(element: Element) -> None:
    if element.disabled and not element.is_estimated:
        message = "It is disabled or behind a dialog. No input was sent. Enable it, or close what covers it."
        raise ActionError("disabled_target", message, element)
