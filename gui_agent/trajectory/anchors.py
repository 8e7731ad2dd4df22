"""Builds anchors from the targets of executed steps, and matches them against another screen."""

import math
from collections.abc import Mapping, Sequence

from gui_agent.trajectory.events import Anchor
from gui_protocol.results import CallResult, ScreenState
from gui_protocol.targets import (
    ARGUMENT_PREFIXES,
    Element,
    Point,
    PointTarget,
    ResolvedTarget,
    TargetRole,
    extract_target,
)

_INPUT_KINDS = ("field", "select", "checkbox", "radio", "switch")
_ROW_TOLERANCE = 8  # pixels
_MAX_OFFSET = 24  # pixels, on a screen of another size


def get_anchor_key(step_index: int, step_count: int, role: TargetRole) -> str:
    """Returns "" for a target and "to_" for a destination, after the step number ("2.") if there are several steps."""
    return f"{step_index + 1}." * (step_count > 1) + ARGUMENT_PREFIXES[role]


def build_anchors(result: CallResult, previous_screens: Mapping[str, ScreenState]) -> dict[str, Anchor]:
    """Returns an anchor for each target of each completed step. `previous_screens` are by surface."""
    anchors = {}
    for index, step in enumerate(result.steps):
        call, screen = step.call, previous_screens.get(step.call.surface)
        elements = list(screen.elements or ()) if screen else []
        if not screen and result.screen and result.screen.surface == call.surface:
            screen = result.screen  # only its size applies
        for role, resolved in step.targets.items() if step.status == "completed" else ():
            if target := extract_target(call.tool, call.arguments, role):
                element = None if isinstance(target, PointTarget) else resolved.element
                anchor = _build_anchor(resolved.point, element, elements)
                anchor.screen = _format_screen_key(screen) if screen else call.surface
                anchors[get_anchor_key(index, len(result.steps), role)] = anchor
    return anchors


def match_anchor(anchor: Anchor, screen: ScreenState) -> ResolvedTarget | None:
    """Returns None unless the match is unambiguous. The result has an `element` only if `anchor.offset` is zero."""
    is_same_size, elements = _format_screen_key(screen) == anchor.screen, screen.elements or ()
    if not anchor.kind:
        return ResolvedTarget(Point(*anchor.point)) if is_same_size else None
    matches = _find_duplicates(anchor.kind, anchor.text, elements)
    if (anchor.duplicate_count > 1 or len(matches) > 1 or not anchor.text) and anchor.row:
        rows, expected = [set(_get_row_texts(e, elements)) for e in matches], set(anchor.row)
        # Another window width shows a subset or a superset of the row's text, but never another row's text.
        matches = [e for e, row in zip(matches, rows, strict=True) if row and (row <= expected or row >= expected)]
    if len(matches) == anchor.duplicate_count > 1:
        matches = [matches[anchor.duplicate_index]]
    elif anchor.duplicate_count > 1 and not anchor.row:
        return None
    if len(matches) != 1 or not (is_same_size or math.hypot(*anchor.offset) <= _MAX_OFFSET):
        return None
    (element,), (dx, dy) = matches, anchor.offset
    return ResolvedTarget(Point(element.point.x + dx, element.point.y + dy), None if dx or dy else element)


def _build_anchor(point: Point, element: Element | None, elements: list[Element]) -> Anchor:
    """With `element` None, anchors `point` to the nearest of `elements` that has text."""
    offset = 0, 0
    if element:
        # The element is absent from `elements` if an earlier step revealed it, or an error listed it as a candidate.
        element = {e.id: e for e in elements}.get(element.id, element)
    elif element := min((e for e in elements if e.text), key=lambda e: math.dist(point, e.point), default=None):
        offset = point.x - element.point.x, point.y - element.point.y
    else:
        return Anchor(point=point)
    duplicates = _find_duplicates(element.kind, element.text, elements if element in elements else [*elements, element])
    return Anchor(
        point=point,
        kind=element.kind,
        text=element.text,
        offset=offset,
        row=_get_row_texts(element, elements),
        duplicate_count=len(duplicates),
        duplicate_index=duplicates.index(element),
    )


def _format_screen_key(screen: ScreenState) -> str:
    return f"{screen.surface} {screen.size[0]}×{screen.size[1]}"


def _find_duplicates(kind: str, text: str, elements: Sequence[Element]) -> list[Element]:
    """Distinguishes only inputs from other kinds, because vision reports a link or a flat button as text."""
    return [e for e in elements if e.text == text and (e.kind in _INPUT_KINDS) == (kind in _INPUT_KINDS)]


def _get_row_texts(element: Element, elements: Sequence[Element]) -> list[str]:
    row = (e for e in elements if abs(e.point.y - element.point.y) <= _ROW_TOLERANCE)
    return [e.text for e in row if e.text not in ("", element.text)]
