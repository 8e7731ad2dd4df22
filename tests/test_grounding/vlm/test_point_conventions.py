import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.vlm.coordinate_formats import CoordinateFormat, compute_request_size, parse_choice


@pytest.mark.parametrize(
    ("reply", "point"),
    [
        ("(120, 45.5)", (120, 45.5)),
        ("The image is 800x600. The dot is at about x = 120, y = 45.", (120, 45)),
        ('{"y": 45, "x": 120}', (120, 45)),
        ("First I thought (1, 2), but it is (120,45)", (120, 45)),
        ("<|box_start|>(110,40),(130,50)<|box_end|>", (120, 45)),
        ("click(start_box='<point>120 45</point>')", (120, 45)),
        ("紅點在（１２０，45）", (120, 45)),
        ("红点位于120,45附近", (120, 45)),
        ("At (120, 45). So the answer is (120, 4", (120, 45)),
        ("(-3, 900)", (-3, 900)),
        ("I cannot see a dot in this 800x600 image.", None),
        ("1, 2, 3", None),
        ('[{"point_2d": [120, 45], "label": "Pay $1,299"}]', (120, 45)),
        ('{"bbox_2d": [110, 40, 130, 50], "label": "Rows (1, 20)"}', (120, 45)),
        ("{'x': '120', 'y': '45', 'text': '10, 20'}", (120, 45)),
        ('{"action": "click(120, 45)"}', (120, 45)),
        ("(120, 45), the button for pages 1, 2", (120, 45)),
        ("It's at 120, 45, and it's labelled 'Seats 3, 4'.", (120, 45)),
        ("There is no Pay $1,299 button.", None),
        ('I cannot find "Rows (1, 20)".', None),
    ],
)
def test_point_is_parsed_from_reply(reply, point):
    assert CoordinateFormat().parse_point(reply, (800, 600)) == (point and pytest.approx(point))


def test_numbers_in_known_labels_are_not_points_or_choices():
    labels = {"Send 1,299 points", "Rows (1, 20)", "Step 2", "7"}
    for reply, point in (("No button has 1,299.", None), ("(1, 299) is rows (1, 20)", (1, 299))):
        assert CoordinateFormat().parse_point(reply, (800, 600), labels) == (point and pytest.approx(point))
    replies = ('3. button "Pay $1,299"', "Step 2", '3. button "7"', '"7"', "7", '{"answer": "3"}')
    assert [parse_choice(reply, 9, labels) for reply in replies] == [3, None, 3, None, 7, 3]


@given(
    st.sampled_from(["pixels", "unit", "1000"]),
    st.booleans(),
    st.tuples(*[st.integers(28, 4096)] * 2),
    st.tuples(*[st.floats(0, 1)] * 2),
)
def test_point_round_trips_in_every_convention(scale, y_first, size, fractions):
    input_size, convention = compute_request_size(size, "m"), CoordinateFormat(scale, y_first)
    assert min(input_size) <= 768 and max(input_size) <= 1366 and compute_request_size(size, "ui-tars")[0] % 28 == 0
    point = tuple(np.multiply(fractions, input_size))
    coordinates = convention.format_point(point, input_size)[:: -1 if y_first else 1]
    assert convention.parse_point(f"({coordinates[0]}, {coordinates[1]})", input_size) == pytest.approx(point, abs=1.4)
