import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding import Box, Element, Screen
from gui_server.actions.postconditions import (
    check_replaced_text,
    check_typed_value,
    check_visible_text,
    is_formatted_value,
)
from gui_server.surfaces.fields import FieldState

TEXT = st.text("ab 1", max_size=6)


@given(TEXT, TEXT, TEXT, TEXT.filter(bool))
def test_text_in_place_of_selection_is_confirmed(prefix, selected, suffix, text):
    field = FieldState("1", "area", prefix + selected + suffix, selected)
    assert check_typed_value(field, text, prefix + text + suffix).outcome == "confirmed"


@given(TEXT, st.text("ab1", min_size=1, max_size=6), st.sampled_from(["line", "area"]), st.data())
def test_lost_character_fails(previous, text, kind, data):
    index = data.draw(st.integers(0, len(text) - 1))
    actual = previous + text[:index] + text[index + 1 :]
    assert check_typed_value(FieldState("1", kind, previous), text, actual).outcome == "failed"


@pytest.mark.parametrize(
    ("expected", "actual", "is_formatted"),
    [
        ("5551234567", "(555) 123-4567", True),
        ("555-123-4567", "+1 (555) 123 4567", True),
        ("4242424242424242", "4242 4242 4242 4242", True),
        ("1234.5", "$1,234.50", True),
        ("sw1a1aa", "SW1A 1AA", True),
        ("14032027", "14.03.2027", True),
        ("1234", "12.34", False),
        ("1.5", "15", False),
        ("-5", "5", False),
        ("007", "7", False),
        ("ada@example.com", "adaexamplecom", False),
        ("Ada Lovelace", "AdaLovelace", False),
        ("AB12 345", "12345", False),
    ],
)
def test_formatting_is_distinguished_from_loss(expected, actual, is_formatted):
    assert is_formatted_value(expected, actual) == is_formatted


def test_failure_in_secret_field_quotes_no_value():
    postcondition = check_typed_value(FieldState("1", "line", "", is_secret=True), "hunter2", "hunter")
    assert postcondition.outcome == "failed"
    assert "hunter" not in repr(postcondition)


@pytest.mark.parametrize(("value", "outcome"), [("new", "confirmed"), ("newold", "not_checkable")])
def test_replacement_is_confirmed_by_vision_only_without_the_previous_text(value, outcome):
    box = Box(0, 0, 9, 9)
    screens = [
        Screen(np.zeros((9, 9, 3), np.uint8), [Element(1, "field", "Name", box, box.center, 1, text)])
        for text in ("old", value)
    ]
    assert check_visible_text(*screens, "new", is_replacement=True).outcome == outcome


@pytest.mark.parametrize(
    ("text", "value", "outcome"),
    [("new", "new", "confirmed"), ("", None, "confirmed"), ("new", "newold", "failed"), ("o", "old", None)],
)
def test_vision_detects_previous_text_after_clear(text, value, outcome):
    box = Box(0, 0, 9, 9)
    fields = [Element(1, "field", "Name", box, box.center, 1, content, label_box=box) for content in ("old", value)]
    screens = [Screen(np.zeros((9, 9, 3), np.uint8), [field]) for field in fields]
    postcondition = check_replaced_text(*screens, text, fields[0])
    assert (postcondition and postcondition.outcome) == outcome
