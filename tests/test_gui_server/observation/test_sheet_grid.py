"""Spreadsheet cells from drawn headers and grid lines. The elements are given, so no model takes part."""

import cv2
import numpy as np
import pytest

from grounding import Box, Element, Word
from gui_server.observation.sheet_grid import extract_cells

COLUMN_EDGES = [40, 100, 220, 260, 340, 420, 500]
ROW_EDGES = list(range(30, 171, 20))


def create_text(text, x, y, width=10):
    box = Box(x - width // 2, y - 6, x + width // 2, y + 6)
    return Element(0, "text", text, box, box.center, 1.0)


def draw_sheet(letters, numbers):
    """An empty string stands for a header that OCR did not read."""
    pixels = np.full((200, 520, 3), 255, np.uint8)
    for x in COLUMN_EDGES:
        cv2.line(pixels, (x, 8), (x, ROW_EDGES[-1]), (190, 190, 190))
    for y in ROW_EDGES:
        cv2.line(pixels, (0, y), (COLUMN_EDGES[-1], y), (190, 190, 190))
    elements = [create_text(text, sum(COLUMN_EDGES[i : i + 2]) // 2, 19) for i, text in enumerate(letters) if text]
    return pixels, elements + [create_text(text, 20, ROW_EDGES[i] + 10) for i, text in enumerate(numbers) if text]


def read_cells(pixels, elements):
    return {node.element.text: node.element for node in extract_cells(pixels, [], elements)[0]}


@pytest.mark.parametrize(
    ("letters", "numbers", "address", "column_index", "row_index"),
    [
        ("ABCDEF", "1234567", "C3", 2, 2),
        (["", "B", "C", "D", "", "F"], ["", "2", "3", "4", "8", "6", "7"], "A1", 0, 0),
        (["", "B", "C", "D", "", "F"], ["", "2", "3", "4", "8", "6", "7"], "E5", 4, 4),
        (["X", "Y", "Z", "AA", "AB", "AC"], [str(n) for n in range(98, 105)], "AB101", 4, 3),
        ("DEFGH1", "1234567", "I2", 5, 1),
        ("ABCFGH", "1236789", "F6", 3, 3),
    ],
)
def test_address_is_at_its_column_and_row(letters, numbers, address, column_index, row_index):
    point = read_cells(*draw_sheet(letters, numbers))[address].point
    assert COLUMN_EDGES[column_index] < point.x < COLUMN_EDGES[column_index + 1]
    assert ROW_EDGES[row_index] < point.y < ROW_EDGES[row_index + 1]


def test_unread_header_beside_hidden_columns_has_no_address():
    cells = read_cells(*draw_sheet(["A", "B", "C", "", "G", "H"], "1234567"))
    assert {name[0] for name in cells if name.endswith("1") and name[0].isupper()} == set("ABCGH")


def test_words_are_split_at_grid_lines_unless_they_overflow():
    pixels, elements = draw_sheet("ABCDEF", "1234567")
    pixels[51:70, 100] = 255
    for y in (40, 60):
        words = Word("red", Box(44, y - 6, 96, y + 6)), Word("boat", Box(104, y - 6, 140, y + 6))
        elements.append(Element(0, "text", "red boat", box := Box(44, y - 6, 140, y + 6), box.center, 1, words=words))
    values = {name: cell.value for name, cell in read_cells(pixels, elements).items() if cell.value}
    assert values == {"A1": "red", "B1": "boat", "A2": "red boat"}


def test_covered_cell_has_no_address():
    pixels, elements = draw_sheet("ABCDEF", "1234567")
    pixels[75:135, 215:345] = 230
    assert {"B3", "C3", "D4"} & read_cells(pixels, elements).keys() == {"B3"}


def test_letters_and_numbers_without_lines_are_no_sheet():
    pixels, elements = draw_sheet("ABCDEF", "1234567")
    assert extract_cells(np.full_like(pixels, 255), [], elements) == ([], elements)
