import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from grounding import Box, Element, Screen
from gui_server.observation.tracking import ElementTracker


@given(st.lists(st.lists(st.integers(0, 7), unique=True, min_size=2), min_size=2, max_size=5))
def test_id_of_duplicate_never_moves_to_another_row(observations):
    tracker, owners = ElementTracker(), {}
    for rows in observations:
        cells = [(row, kind, text, Box(x, 30 * y, x + 80, 30 * y + 20)) for y, row in enumerate(rows) for x, kind, text in [(0, "text", f"Row {row}"), (200, "button", "Delete")]]  # fmt: skip
        screen = Screen(
            np.zeros((300, 300, 3), np.uint8),
            [Element(0, kind, text, box, box.center, 1) for _, kind, text, box in cells],
        )
        first, second = (tracker.assign_ids(screen, [None] * len(cells)).elements for _ in range(2))
        assert first == second
        for cell, element in zip(cells, first, strict=True):
            assert owners.setdefault(element.id, cell[:2]) == cell[:2]


def test_duplicate_shifted_into_same_position_gets_new_id():
    def get_ids(top):
        boxes = [
            (text, Box(20, top + 45 * n, 90, top + 45 * n + 22)) for n, text in enumerate(["Delete", "Delete", "Next"])
        ]
        screen = Screen(
            np.zeros((300, 300, 3), np.uint8), [Element(0, "text", text, box, box.center, 1) for text, box in boxes]
        )
        return [element.id for element in tracker.assign_ids(screen, [None] * 3).elements]

    tracker = ElementTracker()
    assert get_ids(20) == get_ids(21) == [1, 2, 3]
    assert get_ids(66)[0] != 2
