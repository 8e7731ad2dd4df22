import cv2
import numpy as np
import pytest

from grounding import Box, Element
from gui_server.observation.scroll_bars import correct_scroll_arrows

UP, DOWN, TICK = [(5, 11), (9, 7), (13, 11)], [(5, 7), (9, 11), (13, 7)], [(5, 9), (8, 12), (13, 5)]


@pytest.mark.parametrize(
    ("glyphs", "expected"),
    [((UP, DOWN), ["scroll up", "scroll down"]), ((TICK, TICK), ["Label"] * 2), (([], []), ["Label"] * 2)],
)
def test_only_mirrored_glyphs_are_scroll_arrows(glyphs, expected):
    pixels, elements = np.full((300, 200, 3), 240, np.uint8), []
    for y, glyph in zip((10, 250), glyphs, strict=True):
        box = Box(150, y, 169, y + 19)
        cv2.rectangle(pixels, (150, y), (168, y + 18), (150, 150, 150))
        if glyph:
            cv2.polylines(pixels, [np.array(glyph) + box[:2]], False, (0, 0, 0), lineType=cv2.LINE_AA)
        elements.append(Element(0, "checkbox", "Label", box, box.center, 1, label_box=Box(0, y, 40, y + 14)))
    corrected = correct_scroll_arrows(pixels, elements)
    assert [element.text for element in corrected] == expected
    assert all((element.label_box is None) == (element.kind == "icon") for element in corrected)
