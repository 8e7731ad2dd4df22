"""Derives the cells of a spreadsheet that no tree describes from its column letters, row numbers and grid lines."""

import itertools
import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding import Box, Element, Pixels, Point, Word
from gui_server.observation.windowed_screen import find_window
from gui_server.surfaces.interfaces import SourceNode, SourceWindow

_TEXT_KINDS = ("text", "link", "tab", "menuitem", "button")
_MIN_HEADER_COUNT = 3  # consecutive letters or numbers
_MIN_LINE_CONTRAST = 8  # gray levels
_MIN_LINE_COVERAGE = 0.88
_MIN_BAND_SIZE = 8  # pixels
_MIN_FRAME_IOU = 0.5  # vision takes the frame of the selected cell for a field or a button

type Gray = NDArray[np.int16]
type Bands = dict[int, tuple[int, int]]
"""The start and end coordinate of each column or row, by its number."""


class _Header(NamedTuple):
    number: int
    box: Box
    """Transposed for a row header, so that headers always follow one another along x."""


def extract_cells(
    pixels: Pixels, windows: Sequence[SourceWindow], detected: list[Element]
) -> tuple[list[SourceNode], list[Element]]:
    """Returns the visible cells, empty or not, and the elements of `detected` that are not their content or headers."""
    cells: list[SourceNode] = []
    scopes: list[SourceWindow | None] = [*windows] or [None]
    for window in scopes:
        elements = [e for e in detected if find_window(windows, e.point) is window]
        if grid := _find_grid(pixels, elements):
            window_cells, consumed = _create_cells(*grid, elements, windows, window)
            cells, detected = cells + window_cells, [e for e in detected if e not in consumed]
    return cells, detected


def _find_grid(pixels: Pixels, elements: Sequence[Element]) -> tuple[Gray, Box, Bands, Bands] | None:
    """Returns the gray image, the corner between the two header strips, the columns and the rows."""
    words = [word for e in elements if e.kind in _TEXT_KINDS for word in _get_words(e)]
    names = [Word("I" if word.text in ("1", "l", "|") else word.text, word.box) for word in words]
    letters = [_Header(_parse_column(w.text), w.box) for w in names if re.fullmatch("[A-Z]{1,3}|[a-z]", w.text)]
    for top in _group_headers(letters):
        top_strip = _compute_strip(top)
        below = [w for w in words if w.box.center.y > top_strip[1] and w.box.center.x < top[0].box.x1]
        numbers = [_Header(int(w.text), _transpose_box(w.box)) for w in below if re.fullmatch("[0-9]{1,7}", w.text)]
        if left := next(_group_headers(numbers), None):
            left_strip = _compute_strip(left)
            gray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.int16)
            columns = _number_bands(_find_bands(gray, top_strip, left_strip[1] - 2), top)
            rows = _number_bands(_find_bands(gray.T, left_strip, top_strip[1] - 2), left)
            if min(len(columns), len(rows)) >= _MIN_HEADER_COUNT - 1:
                return gray, Box(left_strip[0], top_strip[0], left_strip[1], top_strip[1]), columns, rows
    return None


def _group_headers(candidates: Sequence[_Header]) -> Iterator[list[_Header]]:
    """Yields each line of `candidates` that has a run of consecutive numbers, topmost first."""
    remaining = sorted(candidates, key=lambda header: header.box.center.y)
    while len(remaining) >= _MIN_HEADER_COUNT:
        first = remaining[0].box
        count = sum(header.box.center.y - first.center.y <= min(first.width, first.height) for header in remaining)
        line, remaining = sorted(remaining[:count], key=lambda header: header.box.x1), remaining[count:]
        if sum(b.number - a.number == 1 for a, b in itertools.pairwise(line)) >= _MIN_HEADER_COUNT - 1:
            yield line


def _compute_strip(headers: Sequence[_Header]) -> tuple[int, int]:
    """The strip is higher than a glyph, so only a separator crosses all of it."""
    start, end = np.percentile([h.box.y1 for h in headers], 25), np.percentile([h.box.y2 for h in headers], 75)
    return max(0, int(start) - 1), int(end) + 1


def _find_bands(gray: Gray, strip: tuple[int, int], min_x: int) -> list[tuple[int, int]]:
    """Returns the intervals between the vertical lines that cross the rows `strip`, to the right of `min_x`."""
    edges = np.abs(np.diff(gray[slice(*strip), min_x:])) >= _MIN_LINE_CONTRAST
    separators = (np.flatnonzero(edges.mean(axis=0) > _MIN_LINE_COVERAGE) + min_x + 1).tolist()
    return [(start, end) for start, end in itertools.pairwise(separators) if end - start >= _MIN_BAND_SIZE]


def _number_bands(bands: Sequence[tuple[int, int]], headers: Sequence[_Header]) -> Bands:
    """Columns can be hidden, and OCR misreads single characters, so a number must agree with another band's."""
    indices_by_offset: dict[int, list[int]] = {}
    for index, (start, end) in enumerate(bands):
        if len(numbers := [h.number for h in headers if start <= h.box.center.x < end]) == 1:
            indices_by_offset.setdefault(numbers[0] - index, []).append(index)
    runs: list[tuple[int, int, int]] = []
    for offset, indices in sorted(indices_by_offset.items(), key=lambda item: -len(item[1])):
        first, last = 0 if offset == 1 else indices[0], indices[-1]
        is_ordered = all(last < start if offset < other else first > end for start, end, other in runs)
        if len(indices) > 1 and is_ordered:
            runs.append((first, last, offset))
    numbered = {index + offset: bands[index] for first, last, offset in runs for index in range(first, last + 1)}
    return dict(sorted(numbered.items()))


def _create_cells(
    gray: Gray,
    corner: Box,
    columns: Bands,
    rows: Bands,
    elements: Sequence[Element],
    windows: Sequence[SourceWindow],
    window: SourceWindow | None,
) -> tuple[list[SourceNode], set[Element]]:
    boxes = {f"column {_format_column(n)}": corner._replace(x1=x1, x2=x2) for n, (x1, x2) in columns.items()}
    boxes |= {f"row {n}": corner._replace(y1=y1, y2=y2) for n, (y1, y2) in rows.items()}
    consumed = {e for e in elements if any(box.contains_point(e.point) for box in boxes.values())}
    header_boxes = {element.box for element in consumed}
    values: dict[str, list[str]] = {}
    for row, (y1, y2) in rows.items():
        row_boxes = {f"{_format_column(n)}{row}": Box(x1, y1, x2, y2) for n, (x1, x2) in columns.items()}
        # Without a window list, a missing grid line is the only sign of a dialog that covers the cell.
        row_boxes = {name: box for name, box in row_boxes.items() if window or _has_line(gray.T, y2, box.x1, box.x2)}
        boxes |= row_boxes
        for element in sorted((e for e in elements if y1 <= e.point.y < y2), key=lambda e: e.box.x1):
            is_frame = any(element.box.compute_iou(box) > _MIN_FRAME_IOU for box in row_boxes.values())
            is_content = (
                (element.kind in _TEXT_KINDS and element.kind != "button")
                or is_frame
                or element.label_box in header_boxes
            )
            if is_content and (pairs := _assign_words(gray, element, row_boxes)):
                consumed.add(element)
                for name, text in pairs:
                    values.setdefault(name, []).append(text)
    title, handle = (window.title, window.handle) if window else (None, "")
    cells = [
        Element(0, "cell", name, box, box.center, 1.0, value=" ".join(values.get(name, ())).strip(), window=title)
        for name, box in boxes.items()
        if find_window(windows, box.center) is window
    ]
    return [SourceNode(cell, f"grid:{handle}#{cell.text}") for cell in cells], consumed


def _assign_words(gray: Gray, element: Element, boxes: dict[str, Box]) -> list[tuple[str, str]]:
    """Returns the address and text of each word. Text that overflows its cell hides the grid line."""
    pairs: list[tuple[str, str]] = []
    for word in _get_words(element):
        point = Point(min(word.box.x1 + _MIN_BAND_SIZE // 2, word.box.center.x), element.point.y)
        if (name := next((name for name, box in boxes.items() if box.contains_point(point)), None)) is None:
            return []
        box = boxes[name]
        pairs.append((pairs[-1][0] if pairs and not _has_line(gray, box.x1, box.y1, box.y2) else name, word.text))
    return pairs


def _has_line(gray: Gray, x: int, y1: int, y2: int) -> bool:
    """Returns whether a vertical line runs from `y1` to `y2` within two pixels of `x`."""
    edges = np.abs(np.diff(gray[y1 + 2 : y2 - 2, max(0, x - 3) : x + 3])) >= _MIN_LINE_CONTRAST
    return bool(edges.size and edges.mean(axis=0).max() > _MIN_LINE_COVERAGE)


def _get_words(element: Element) -> Sequence[Word]:
    text = (element.value or "") if element.label_box else element.text
    return element.words if element.words and text else [Word(text, element.box)]


def _transpose_box(box: Box) -> Box:
    return Box(box.y1, box.x1, box.y2, box.x2)


def _parse_column(letters: str) -> int:
    return sum((ascii_uppercase.index(c) + 1) * 26**power for power, c in enumerate(reversed(letters.upper())))


def _format_column(number: int) -> str:
    return _format_column((number - 1) // 26) + ascii_uppercase[(number - 1) % 26] if number else ""
