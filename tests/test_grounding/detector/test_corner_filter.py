"""Rejection of container corners that were detected as fields."""

import numpy as np

from grounding import Box
from grounding.detector.corner_filter import is_container_corner
from grounding.detector.decoding import Detection


def test_container_corner_is_rejected_but_bordered_and_underlined_fields_are_kept():
    pixels = np.full((200, 300, 3), 255, np.uint8)
    pixels[[20, 120], 20:220] = pixels[20:120, [20, 220]] = pixels[170, 20:220] = 90
    boxes = [Box(20, 90, 110, 121), Box(20, 20, 221, 121), Box(20, 145, 220, 171)]
    assert [is_container_corner(Detection("field", box, 1), pixels) for box in boxes] == [True, False, False]
