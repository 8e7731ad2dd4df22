"""Assigns element and window ids that are stable across observations and never reused."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding import INPUT_KINDS, TOGGLE_KINDS, Element, Pixels, Screen
from gui_server.observation.windowed_screen import WindowedScreen
from gui_server.surfaces.interfaces import Window

_FAMILIES = dict.fromkeys(INPUT_KINDS, "input") | dict.fromkeys(TOGGLE_KINDS, "toggle")
_MAX_HIDDEN_COUNT = 1000
_MIN_REPAINT_SIMILARITY = 0.95

type ElementKey = tuple[str, str]


@dataclass(frozen=True)
class _TrackedElement:
    """An element with the context that distinguishes it from its duplicates."""

    element: Element
    node_id: str | None
    key: ElementKey
    is_unique: bool
    row: tuple[str, ...]
    duplicate_count: int
    """The number of elements with this `key` and `row`."""
    neighbor: str
    offset: tuple[int, ...]
    """The position relative to `neighbor`."""
    appearance: NDArray[np.float32] | None


class ElementTracker:
    """An ambiguous match gets a new id: a stale id fails safely, while a reused id would click the wrong element."""

    def __init__(self, ids: Iterator[int] | None = None) -> None:
        self._ids = ids or itertools.count(1)
        self._tracked: list[_TrackedElement] = []
        self._hidden: list[_TrackedElement] = []
        """Desktop elements that have left the screen, as when a menu covers them."""
        self.cell_ids: dict[str, int] = defaultdict(lambda: next(self._ids))
        """The ids of spreadsheet cells by node id. They are kept while a cell is empty."""

    def assign_ids(self, screen: Screen, node_ids: Sequence[str | None]) -> Screen:
        """Returns `screen` with stable ids. `node_ids` has each element's source node id, or None."""
        previous_by_key: dict[tuple[ElementKey, str | None], list[_TrackedElement]] = defaultdict(list)
        for tracked in self._tracked:
            previous_by_key[tracked.key, tracked.node_id].append(tracked)
        for tracked in self._hidden:
            if tracked.node_id and (tracked.key, tracked.node_id) not in previous_by_key:
                previous_by_key[tracked.key, tracked.node_id].append(tracked)
        described = list(_describe_elements(screen, node_ids))
        element_ids: list[int | None] = []
        for current in described:
            candidates = previous_by_key[current.key, current.node_id]
            matches = [index for index, previous in enumerate(candidates) if _is_same_element(previous, current)]
            element_ids.append(candidates.pop(matches[0]).element.id if len(matches) == 1 else None)

        matched_ids = set(element_ids)
        unmatched = [t for t in self._hidden + self._tracked if t.element.id not in matched_ids]
        unmatched = [t for t in unmatched if t.element.window is not None]
        self._tracked = []
        for current, element_id in zip(described, element_ids, strict=True):
            if isinstance(screen, WindowedScreen) and current.element.kind == "cell" and current.node_id:
                element_id = self.cell_ids[current.node_id]
            elif element_id is None and (previous := next((t for t in unmatched if _is_repainted(t, current)), None)):
                element_id, unmatched = previous.element.id, [t for t in unmatched if t is not previous]
            self._tracked.append(replace(current, element=replace(current.element, id=element_id or next(self._ids))))
        hidden = [t for t in unmatched if t.key[1] or t.node_id or t.element.kind == "icon"]
        self._hidden = [t for t in hidden if t.element.kind != "cell"][-_MAX_HIDDEN_COUNT:]
        return replace(screen, elements=[tracked.element for tracked in self._tracked])


def _is_repainted(previous: _TrackedElement, current: _TrackedElement) -> bool:
    """A program may recreate a widget, and vision may regroup its neighbors, while it stays as and where it was."""
    a, b = previous.element, current.element
    return (
        previous.key == current.key
        and (bool(current.key[1]) or _compute_similarity(previous, current, 0) > _MIN_REPAINT_SIMILARITY)
        and a.window == b.window
        and a.box.contains_point(b.point)
        and b.box.contains_point(a.point)
        and ((previous.is_unique and current.is_unique) or previous.row == current.row)
    )


def _compute_similarity(previous: _TrackedElement, current: _TrackedElement, default: float) -> float:
    """Returns `default` unless both elements are unnamed ones of vision."""
    if previous.appearance is None or current.appearance is None:
        return default
    return float(previous.appearance @ current.appearance)


def _is_same_element(previous: _TrackedElement, current: _TrackedElement) -> bool:
    if _compute_similarity(previous, current, 1) < 0.7:
        return False
    are_unique = previous.is_unique and current.is_unique
    if current.node_id is not None:
        # Lists recycle nodes, so a duplicate matches only if its row is unchanged.
        is_fixed_widget = current.element.window is not None and current.element.kind != "option"
        return are_unique or previous.row == current.row or (is_fixed_widget and _is_unmoved(previous, current))
    if current.key[1] and (
        (previous.is_unique and not current.is_unique) or current.duplicate_count != previous.duplicate_count
    ):
        return False  # vision cannot distinguish a duplicate from the original
    a, b = previous.element, current.element
    is_same_position = a.box.contains_point(b.point) and b.box.contains_point(a.point)
    if are_unique and current.key[1]:
        return is_same_position or previous.neighbor == current.neighbor
    # Elements scroll with their row, but an empty row is no evidence.
    is_scrolled = bool(current.row) and abs(a.point.x - b.point.x) <= 2 and previous.neighbor == current.neighbor
    # After a layout shift, a duplicate may occupy this element's previous position.
    is_anchored = previous.neighbor == current.neighbor and math.dist(previous.offset, current.offset) <= 8
    return previous.row == current.row and (is_scrolled or (is_same_position and (are_unique or is_anchored)))


def _is_unmoved(previous: _TrackedElement, current: _TrackedElement) -> bool:
    """Returns True if the box is the same, and text was only covered or uncovered in the row, not replaced."""
    rows = set(previous.row), set(current.row)
    return previous.element.box == current.element.box and (rows[0] <= rows[1] or rows[1] <= rows[0])


def _compute_key(element: Element, node_id: str | None) -> ElementKey:
    """Omits what vision reports inconsistently: text or button on hover, an unlabeled field's value, and spaces."""
    family = _FAMILIES.get(element.kind, element.kind if node_id and element.window is not None else "")
    is_unlabeled = family == "input" and node_id is None and element.label_box is None
    return family, "" if is_unlabeled else element.text if node_id else element.text.replace(" ", "")


def _describe_elements(screen: Screen, node_ids: Sequence[str | None]) -> Iterator[_TrackedElement]:
    """An element's context is its own window."""
    described: dict[int, _TrackedElement] = {}
    for window in {element.window for element in screen.elements}:
        indices = [index for index, element in enumerate(screen.elements) if element.window == window]
        elements, window_node_ids = [screen.elements[i] for i in indices], [node_ids[i] for i in indices]
        described |= dict(zip(indices, _describe_window(screen.pixels, elements, window_node_ids), strict=True))
    return (described[index] for index in range(len(described)))


def _describe_window(
    pixels: Pixels, elements: Sequence[Element], node_ids: Sequence[str | None]
) -> Iterator[_TrackedElement]:
    keys = [_compute_key(element, node_id) for element, node_id in zip(elements, node_ids, strict=True)]
    counts = Counter(keys)
    points = np.array([e.point for e in elements]).reshape(-1, 2)
    has_text = np.array([bool(key[1]) for key in keys], bool)
    is_landmark = has_text & np.array([counts[key] == 1 for key in keys], bool)
    rows = []
    for element, key in zip(elements, keys, strict=True):
        row_indices = np.flatnonzero(has_text & (element.box.y1 <= points[:, 1]) & (points[:, 1] < element.box.y2))
        rows.append(tuple(sorted(keys[other][1] for other in row_indices if keys[other] != key)))
    duplicate_counts = Counter(zip(keys, rows, strict=True))
    for index, (element, key, node_id, row) in enumerate(zip(elements, keys, node_ids, rows, strict=True)):
        distances = np.where(is_landmark, np.abs(points - element.point) @ (1, 3), np.inf)
        distances[index] = np.inf
        nearest = int(distances.argmin()) if np.isfinite(distances.min()) else index
        neighbor, offset = keys[nearest][1] * (nearest != index), tuple((points[index] - points[nearest]).tolist())
        appearance = _compute_appearance(pixels, element) if key == ("", "") and node_id is None else None
        yield _TrackedElement(
            element, node_id, key, counts[key] == 1, row, duplicate_counts[key, row], neighbor, offset, appearance
        )


def _compute_appearance(pixels: Pixels, element: Element) -> NDArray[np.float32]:
    """Returns a unit vector of the element's pixels that is invariant to brightness changes on hover."""
    gray = cv2.cvtColor(pixels[element.box.slices], cv2.COLOR_RGB2GRAY)
    thumbnail = cv2.resize(gray, (8, 8), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    vector = np.append(thumbnail - thumbnail.mean(), np.float32(1))  # the 1 makes two uniform patches match
    return np.asarray(vector / np.linalg.norm(vector))


class WindowTracker:
    """Assigns stable window ids, so that closing a window does not renumber the others."""

    def __init__(self) -> None:
        self._ids: dict[object, int] = {}
        self._counter = itertools.count(1)

    def assign_ids(self, windows: Sequence[Window]) -> dict[int, Window]:
        """`windows` must be all that are open. A system may give a closed window's handle to a new one."""
        keys = [(window.handle, window.creation_id) for window in windows]
        self._ids = {key: self._ids.get(key) or next(self._counter) for key in keys}
        return {self._ids[key]: window for key, window in zip(keys, windows, strict=True)}
