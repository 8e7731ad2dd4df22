"""The locator, on screens built from explicit elements."""

from copy import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding import Box, Element, GroundingError, Screen, attach_labels
from grounding.element import IconPrediction


def build_screen(*rows):
    """Lay out `rows` on a grid. Each row is a list of "text" or "kind:text" cells."""
    elements = []
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            kind, _, text = cell.rpartition(":")
            box = Box(20 + 240 * x, 20 + 60 * y, 180 + 240 * x, 40 + 60 * y)
            elements.append(Element(len(elements) + 1, kind or "text", text, box, box.center, 1.0))
    return Screen(np.zeros((60 * len(rows) + 1, 960, 3), np.uint8), attach_labels(elements))


PAGE = build_screen(
    ["Sign in", "button:Open file", "button:Save", "button:Save as…"],
    ["Email address", "field:"],
    ["checkbox:I agree to the terms of use", "link:Inbox (3)", "button:儲存草稿", "button:取消"],
    ["Invoice 1041", "$5.00", "button:Edit", "button:Delete"],
    ["Invoice 1042", "$50.0", "button:Edit", "button:Delete"],
    ["Invoice 1043", "-5", "button:Edit", "button:Delete"],
    ["button:Sign in", "button:Archive all", "field:Last name", "button:Preferences"],
    ["button:Help", "button:*", "button:C++", "button:Help"],
)


@pytest.mark.parametrize(
    ("phrase", "expected_id"),
    [
        ("Save", 3), ("save as", 4), ("Open file", 2), ("click the Save button", 3), ('press "Save"', 3), ("save the file", 3),
        ("ＳＡＶＥ", 3), ("Sign in", 23), ("email address", 6), ("the email field", 6), ("agree to the terms", 7), ("the checkbox", 7),
        ("Inbox", 8), ("儲存草稿", 9), ("點擊「取消」按鈕", 10), ("×", 28), ("Last name", 25), ("$5.00", 12),
        ("the second Edit", 17), ("last Delete", 22), ("第三个Edit", 21), ("Delete in the row of invoice 1042", 18),
        ("Edit for Invoice 1043", 21), ("Invoice 1041那一行的Delete", 14), ("Help at the bottom right", 30), ("the left Help", 27),
    ],
)  # fmt: skip
def test_unique_match_is_sure(phrase, expected_id):
    best, *others = PAGE.locate(phrase)
    assert (best.element.id, best.sure) == (expected_id, True)
    assert best.point == best.element.point
    assert not any(other.sure for other in others)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Prefrences", "Preferences"),
        ("settings", "Preferences"),
        ("log in", "Sign in"),
        ("cancel", "取消"),
        ("帮助", "Help"),
        ("remove", "Delete"),
    ],
)
def test_synonym_or_misspelling_ranks_first_but_is_not_sure(phrase, text):
    best = PAGE.locate(phrase)[0]
    assert (best.element.text, best.sure) == (text, False)


@pytest.mark.parametrize(
    "phrase",
    [
        "Delete", "Help", "Archive", "Save all", "Do not save", "Sign out", "Invoice 1044", "5", "$500", "C", "the fourth Edit",
        "Delete in the row of invoice 1044", "Delete in the row of invoice", "Save the draft of Bob", "Save at the bottom left",
        "the Save checkbox", "First name", "email", "儲存", "purple elephant",
    ],
)  # fmt: skip
def test_absent_or_ambiguous_target_is_not_sure(phrase):
    assert not any(match.sure for match in PAGE.locate(phrase))


def test_unique_button_is_not_sure_for_another_row():
    screen = build_screen(["Alice", "button:Delete"])
    assert screen.locate("Delete for Alice")[0].sure
    assert not any(
        screen.locate(phrase)[0].sure for phrase in ("Delete Bob", "Delete for Bob", "Delete all", "second Delete")
    )


def test_i_and_l_are_equivalent_only_in_ocr_confusable_positions():
    screen = build_screen(["button:lnbox", "button:Mall"])
    assert screen.locate("Inbox")[0].sure
    assert not screen.locate("Mail")[0].sure


def test_kinds_filter_matches():
    assert [m.element.id for m in PAGE.locate("email", ["field"])] == [6, 25]
    assert PAGE.locate("email", ["field"])[0].sure
    assert PAGE.locate("email", ["slider"]) == []


@pytest.mark.parametrize("phrase", ["", "  ", "a" * 1001])
def test_empty_or_overlong_phrase_raises(phrase):
    with pytest.raises(GroundingError, match="1000"):
        PAGE.locate(phrase)


WORDS = st.sampled_from(
    ["the", "first", "last", "for", "top", "left", "Edit", "button", "的", "第二个", "click", '"', "+", "of", "0th"]
)


@given(st.one_of(st.text(min_size=1, max_size=40), st.lists(WORDS, min_size=1).map(" ".join)).filter(str.strip))
def test_any_phrase_ranks_every_element_once(phrase):
    matches = PAGE.locate(phrase)
    scores = [match.score for match in matches]
    assert sorted(match.element.id for match in matches) == [e.id for e in PAGE.elements]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= sum(scores) <= 1.01


@given(st.text(min_size=1, max_size=20).filter(lambda text: text.strip() and ":" not in text))
def test_duplicate_names_are_not_sure(text):
    assert not build_screen([f"button:{text}"], [f"button:{text}"]).locate(text)[0].sure


def test_homoglyph_match_ranks_first_but_is_not_sure():
    best = build_screen(["button:6Xm", "button:b20", "button:Q7"]).locate("b2O")[0]
    assert (best.element.text, best.sure) == ("b20", False)


@pytest.mark.parametrize(
    ("phrase", "expected_id"), [("Go to the last page", 2), ("the first page", 1), ("last Delete", 5)]
)
def test_ordinal_in_an_icon_phrase_is_not_a_position(phrase, expected_id):
    screen = build_screen(["icon:first", "icon:last", "Page"], ["button:Delete", "button:Delete"])
    elements = [
        replace(e, icon_prediction=IconPrediction({e.text: 0.95}, np.zeros(128, np.float32))) if e.kind == "icon" else e
        for e in screen.elements
    ]
    assert Screen(screen.pixels, elements).locate(phrase)[0].element.id == expected_id


@pytest.mark.parametrize(
    ("phrase", "expected_text"),
    [("I forgot my passcode", "Reset password"), ("make the letters bigger", "Increase font size"), ("退出账号", "Log out")],
)  # fmt: skip
def test_goal_without_the_label_words_ranks_its_control_first_but_is_not_sure(phrase, expected_text):
    screen = build_screen(
        ["Account", "button:Reset password", "button:Log out"],
        ["Reading", "button:Increase font size", "button:Print"],
    )
    best = screen.locate(phrase)[0]
    assert (best.element.text, best.sure) == (expected_text, False)
