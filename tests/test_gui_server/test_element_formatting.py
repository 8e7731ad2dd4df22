import json
import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from grounding import Box, Element, Screen, quote_text
from gui_server.element_formatting import format_element_diff
from gui_server.observation.element_diff import compute_element_diff


@given(st.text(st.characters()))
def test_quoted_text_is_one_line_and_round_trips(text):
    assert len(quote_text(text).splitlines()) == 1
    assert json.loads(quote_text(text)) == json.loads(json.dumps(text))


@given(st.lists(st.dictionaries(st.integers(1, 9), st.booleans(), max_size=8), min_size=2, max_size=2))
def test_formatted_diff_lists_exactly_the_changed_ids(states):
    def build_box(number):
        return Box(0, 30 * number, 20, 30 * number + 20)

    pixels, (previous, current) = np.zeros((300, 300, 3), np.uint8), states
    screens = [
        Screen(
            pixels,
            [Element(n, "checkbox", "x", build_box(n), build_box(n).center, 1, checked=on) for n, on in state.items()],
        )
        for state in states
    ]
    text = "\n".join(format_element_diff(compute_element_diff(*screens)))
    reported = {
        part.partition(":")[0]: set(map(int, re.findall(r"\[(\d)\]", part))) for part in re.split(r"\n(?=[A-Z])", text)
    }
    changed = {number for number in previous.keys() & current if previous[number] != current[number]}
    expected = {"Appeared": current.keys() - previous, "Changed": changed, "Went": previous.keys() - current}
    assert reported == ({name: ids for name, ids in expected.items() if ids} or {"Nothing changed.": set()})
