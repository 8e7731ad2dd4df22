"""Compares the elements of two screens by id."""

from collections.abc import Sequence

from grounding import Element, Screen
from gui_protocol.results import ElementDiff
from gui_server.observation.coordinates import CoordinateMapper
from gui_server.observation.pixel_diff import has_pixel_change
from gui_server.observation.windowed_screen import WindowedScreen, find_window
from gui_server.surfaces.interfaces import SourceWindow


def compute_element_diff(previous: Screen, current: Screen) -> ElementDiff:
    """The screens must have the same size. The result is in screenshot pixels, and omits labels and title bars."""
    map_element = CoordinateMapper(current.size).map_element
    previous_by_id, current_ids = {e.id: e for e in previous.elements}, {e.id for e in current.elements}
    pairs = [(previous_by_id[e.id], e) for e in current.elements if e.id in previous_by_id]
    added = [e for e in current.elements if e.id not in previous_by_id and _is_reported(current, e)]
    removed = [e for e in previous.elements if e.id not in current_ids and _is_reported(previous, e)]
    # A modal dialog disables and enables every element behind it, which is no change of theirs.
    blocked_titles = {w.title for screen in (previous, current) for w in _get_windows(screen) if w.is_blocked}
    changed = []
    for a, b in pairs:
        ignored_states = ("focused", "disabled") if blocked_titles & {a.window, b.window} else ("focused",)
        if _get_state(a, ignored_states) != _get_state(b, ignored_states) and _is_reported(current, b):
            changed.append(b)

    max_previous_id = max(previous_by_id, default=0)
    uncovered = {e.id for e in added if e.id <= max_previous_id and _is_covered(e, current, previous)}
    covered = {e.id for e in removed if _is_covered(e, previous, current)}
    current_handles = {window.handle for window in _get_windows(current)}
    closed = [window for window in _get_windows(previous) if window.handle not in current_handles]
    removed = [e for e in removed if not (isinstance(previous, WindowedScreen) and previous.get_window(e) in closed)]
    previous_boxes = [e.box for e in removed]  # a fragment in the same position was only repainted
    unnamed = {e.id for e in added if _is_unnamed(e)} - uncovered
    appeared = [e for e in added if e.id not in uncovered and e.id not in unnamed and not _is_empty_cell(e)]
    listed_ids = {e.id for e in appeared + changed}
    newly_focused = (
        e for e in current.elements if e.focused and not (e.id in previous_by_id and previous_by_id[e.id].focused)
    )
    windows = sorted(_get_windows(current), key=lambda window: (not window.is_menu, not window.is_active))
    return ElementDiff(
        appeared=list(map(map_element, appeared)),
        changed=list(map(map_element, changed)),
        removed=[map_element(e) for e in removed if not (e.id in covered or _is_unnamed(e) or _is_empty_cell(e))],
        moved_count=sum(not a.box.contains_point(b.point) and not b.box.contains_point(a.point) for a, b in pairs),
        has_pixel_change=has_pixel_change(previous.pixels, current.pixels),
        focused=next((map_element(e) for e in newly_focused if e.id not in listed_ids), None),
        closed_windows=[window.title for window in closed if not window.is_tooltip],
        unnamed_count=sum(
            not any(box.contains_point(e.point) for box in previous_boxes) for e in added if e.id in unnamed
        ),
        covered_count=len(covered),
        uncovered_count=len(uncovered),
        windows=[window.title for window in windows],
        active_window=next((window.title for window in windows if window.is_active), None),
    )


def _get_state(element: Element, ignored_states: Sequence[str]) -> tuple[object, ...]:
    """Of the states that vision estimates, only `checked` is stable enough to report."""
    states = [s for s in element.states if s not in ignored_states and (s == "checked" or not element.is_estimated)]
    return element.text, element.value or None, states


def _get_windows(screen: Screen) -> Sequence[SourceWindow]:
    return screen.windows if isinstance(screen, WindowedScreen) else ()


def _is_reported(screen: Screen, element: Element) -> bool:
    return not screen.is_label(element) and not (isinstance(screen, WindowedScreen) and screen.is_in_title_bar(element))


def _is_unnamed(element: Element) -> bool:
    return element.window is not None and not element.text and element.kind in ("text", "icon", "image", "button")


def _is_empty_cell(element: Element) -> bool:
    """An empty spreadsheet cell is an element only while it has the focus."""
    return element.window is not None and element.kind == "cell" and not element.value


def _is_covered(element: Element, screen: Screen, other: Screen) -> bool:
    """Returns True if the window of `element`, which is on `screen`, is under another one at that point on `other`."""
    if not isinstance(screen, WindowedScreen) or not (window := screen.get_window(element)):
        return False
    windows = _get_windows(other)
    top = find_window(windows, element.point)
    return top is not None and top.handle != window.handle and any(w.handle == window.handle for w in windows)
