"""Sorts elements into reading order and assigns their ids."""

from collections.abc import Iterable
from copy import replace

from grounding.element import Element


def sort_reading_order(elements: Iterable[Element]) -> list[Element]:
    return [element for line in group_lines(elements) for element in line]


def assign_ids(elements: Iterable[Element]) -> list[Element]:
    return [replace(element, id=element_id) for element_id, element in enumerate(sort_reading_order(elements), 1)]


def group_lines(elements: Iterable[Element]) -> list[list[Element]]:
    """Group `elements` into rows, ordered top to bottom, each ordered left to right."""
    lines: list[list[Element]] = []
    for element in sorted(elements, key=lambda e: e.point.y):
        first = lines[-1][0] if lines else None
        if first and element.point.y - first.point.y <= min(first.box.height, element.box.height) / 2:
            lines[-1].append(element)
        else:
            lines.append([element])
    return [sorted(line, key=lambda e: e.box.x1) for line in lines]
