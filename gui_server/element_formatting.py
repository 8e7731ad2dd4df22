"""Elements, differences and candidates as the lines that a model reads."""

from collections.abc import Sequence
from copy import replace

from grounding import Element, quote_text
from gui_protocol.errors import Candidate
from gui_protocol.results import ElementDiff
from gui_protocol.targets import ResolvedTarget

_MAX_ELEMENTS = 600
_MAX_CHANGES = 150
_MAX_REMOVED = 12
_MAX_CHARACTERS = 300  # of one element's text or value


def format_element(element: Element) -> str:
    return str(replace(element, text=_truncate_text(element.text), value=_truncate_text(element.value or "")))


def format_element_list(elements: Sequence[Element]) -> list[str]:
    """Lists the elements under their windows. Text that could not be read is only counted."""
    listed = [element for element in elements if element.text or element.kind != "text" or element.window is None]
    lines = []
    groups = _group_by_window(listed[:_MAX_ELEMENTS])
    for window, group in groups.items():
        lines += [_format_window_heading(window)] * (len(groups) > 1) + [format_element(e) for e in group]
    lines += _format_omitted_count(len(listed) - _MAX_ELEMENTS)
    return lines + [f"Unreadable fragments: {len(elements) - len(listed)}"] * (len(listed) < len(elements))


def format_element_diff(diff: ElementDiff) -> list[str]:
    lines = []
    appeared, changed = (_group_by_window(elements[:_MAX_CHANGES]) for elements in (diff.appeared, diff.changed))
    windows = sorted(appeared | changed, key=lambda window: (*diff.windows, window).index(window))
    for window in windows:
        lines += [_format_window_heading(window)] * (len(windows) > 1 or window not in (None, diff.active_window))
        for heading, groups in (("Appeared:", appeared), ("Changed:", changed)):
            lines += [heading, *map(format_element, groups[window])] if window in groups else []
    lines += _format_omitted_count(sum(max(0, len(group) - _MAX_CHANGES) for group in (diff.appeared, diff.changed)))
    if diff.focused:
        lines.append(f"Focus: {format_element(replace(diff.focused, focused=False, value=None, placeholder=None))}")
    if diff.removed or diff.closed_windows:
        removed = [f"window {quote_text(title[:40])}" for title in diff.closed_windows]
        names = ", ".join(removed + [f"[{e.id}] {quote_text(e.text[:40])}" for e in diff.removed[:_MAX_REMOVED]])
        omitted_count = len(diff.removed) - _MAX_REMOVED
        lines.append(f"Went: {names}" + f" and {omitted_count} more" * (omitted_count > 0))
    counts = {
        "Moved, keeping their ids": diff.moved_count,
        "Covered": diff.covered_count,
        "Uncovered, keeping their ids": diff.uncovered_count,
        "Unnamed, listed by `screenshot`": diff.unnamed_count,
    }
    lines += [f"{heading}: {count}" for heading, count in counts.items() if count]
    return lines or ["No element changed, though some pixels did." if diff.has_pixel_change else "Nothing changed."]


def format_candidate(candidate: Candidate) -> str:
    score = "" if candidate.score is None else f" score={candidate.score:.2f}"
    row = f" row={quote_text(candidate.row_text)}" if candidate.row_text else ""
    return f"{format_element(candidate.element)}{score}{' sure' * candidate.sure}{row}"


def format_target(target: ResolvedTarget) -> str:
    if element := target.element:
        return f"[{element.id}] {element.kind} {quote_text(element.text[:80])}"
    return f"({target.point.x},{target.point.y})"


def _group_by_window(elements: Sequence[Element]) -> dict[str | None, list[Element]]:
    groups: dict[str | None, list[Element]] = {}
    for element in elements:
        groups.setdefault(element.window, []).append(element)
    return groups


def _format_window_heading(title: str | None) -> str:
    return "Outside the windows:" if title is None else f"In {quote_text(title[:80])}:"


def _format_omitted_count(count: int) -> list[str]:
    return [f"… and {count} more; `screenshot` with a `region` lists them."] * (count > 0)


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + "…"
