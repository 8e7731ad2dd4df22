"""Detects an element that still resolves, but differs from the one in the last reported observation."""

import math

from grounding import Element, Screen, quote_text
from gui_protocol.errors import ActionError
from gui_server.observation.backdrop import measure_levels
from gui_server.observation.observer import Observation
from gui_server.targeting.resolver import TYPING_KINDS, may_be_text, select_confident_match


class StalenessChecker:
    def __init__(self) -> None:
        self._reported_row_change: tuple[Screen, int] | None = None

    def check_element(
        self, reported: Screen, observation: Observation, element: Element, phrase: str | None, is_typing: bool
    ) -> None:
        """Raises ActionError if `element`, resolved from `phrase` or an id, has changed since `reported`."""
        current = observation.screen
        same_text = [e for e in reported.elements if e.text == element.text]
        same_position = next((e for e in same_text if _is_same_position(e, element)), None)
        previous = next((e for e in reported.elements if e.id == element.id), same_position)
        if previous is None and len(same_text) == 1:
            previous = same_text[0]
        if previous and element.id not in observation.node_ids and _has_faded(reported, previous, current, element):
            problem = "It has faded since the last observation, so it may be disabled or covered. Take a `screenshot`"
        elif (
            previous
            and phrase
            and not current.locator_override
            and _is_other_match(reported, previous, phrase, is_typing)
        ):
            problem = f"{quote_text(phrase)} matched another element in the last observation. Take a `screenshot`"
        elif (
            same_position
            and (reported, element.id) != self._reported_row_change
            and (text := _find_replaced_row_text(reported, current, element))
        ):
            self._reported_row_change = reported, element.id  # only once: a clock in the row always changes again
            problem = f"Its row now has {quote_text(text[:80])}. If it is still the right element, repeat this call"
        else:
            return
        raise ActionError("stale_target", f"{problem}. No input was sent.", element)


def _is_same_position(a: Element, b: Element) -> bool:
    return a.box.contains_point(b.point) and b.box.contains_point(a.point)


def _has_faded(reported: Screen, previous: Element, current: Screen, element: Element) -> bool:
    previous_contrast = measure_levels(reported.pixels, previous.box).contrast
    if reported.size != current.size or not _is_same_position(previous, element):
        # At another position, antialiasing alone can lower the contrast a little.
        return measure_levels(current.pixels, element.box).contrast < 0.8 * previous_contrast
    changed_columns = (current.pixels[previous.box.slices] != reported.pixels[previous.box.slices]).any(axis=(0, 2))
    is_fainter = measure_levels(current.pixels, previous.box).contrast < 0.93 * previous_contrast
    return is_fainter and bool(changed_columns.mean() > 0.3)  # a blinking caret changes few columns


def _is_other_match(reported: Screen, previous: Element, phrase: str, is_typing: bool) -> bool:
    """After a button is removed, a heading or a duplicate with its text becomes the best match."""
    matches = reported.locate(phrase, TYPING_KINDS if is_typing else ())
    return bool(matches) and select_confident_match(reported, phrase, matches) != previous


def _find_replaced_row_text(reported: Screen, current: Screen, element: Element) -> str:
    """Returns text that replaced other text in the element's row, as when a list drops an entry."""
    previous_row, current_row = (
        [e for e in screen.get_row_elements(element.box) if e.kind == "link" or may_be_text(e)]
        for screen in (reported, current)
    )
    current_texts = {e.text for e in current_row}
    for removed in (e for e in previous_row if e.text not in current_texts):
        for added in current_row:
            if added.text and math.dist(removed.box[:2], added.box[:2]) <= 4 and not _is_same_position(added, element):
                return added.text
    return ""
