"""Phrases that are words inside a line, on explicit elements and on rendered text."""

import numpy as np
import pytest

import grounding
from grounding import Box, Element, Point, Screen, Word


def build_screen(*lines):
    """Each line is "text" or "kind:text". Every word is 60 pixels wide."""
    elements = []
    for row, line in enumerate(lines):
        kind, _, text = line.rpartition(":")
        words = tuple(Word(w, Box(60 * i, 40 * row, 60 * i + 60, 40 * row + 20)) for i, w in enumerate(text.split()))
        box = words[0].box._replace(x2=words[-1].box.x2)
        elements.append(Element(row + 1, kind or "text", text, box, box.center, 1.0, words=words))
    return Screen(np.zeros((400, 900, 3), np.uint8), elements)


SENTENCE = "The parcel crossed several borders, then two rivers."


@pytest.mark.parametrize(
    ("phrase", "x"),
    [("several", 210), ("borders", 270), ("two rivers", 420), ('click "several"', 210), ("the word parcel", 90)],
)
def test_unique_words_are_sure_at_their_center(phrase, x):
    screen = build_screen("button:Save", SENTENCE)
    best_match = screen.locate(phrase)[0]
    assert (best_match.sure, best_match.point, best_match.element) == (True, (x, 50), screen.elements[1])
    assert best_match.element.point == best_match.point != screen.elements[1].point


@pytest.mark.parametrize(
    ("phrase", "lines"),
    [
        ("Delete", ["button:Delete all"]),
        ("Delete", ["button:Delete every file in this folder and its subfolders."]),
        ("Delete", ["Delete all"]),
        ("delete", ["delete all"]),
        ("Delete", ["Delete all browsing data"]),
        ("Save", ["Do Not Save Changes"]),
        ("Delete", ["Do you want to delete this file?"]),
        ("delete", ["Do you want to delete this file?", "button:Delete all"]),
        ("the parcel button", [SENTENCE]),
        ("sever", [SENTENCE]),
        ("several", [SENTENCE, "There are several more."]),
        ("very", ["It is a very, very long way."]),
    ],
)
def test_partial_labels_and_repeated_words_are_not_sure(phrase, lines):
    assert not build_screen(*lines).locate(phrase)[0].sure


def test_element_name_outranks_a_word_and_kinds_exclude_words():
    screen = build_screen(SENTENCE, "button:Borders", "field:several apples and pears")
    assert [(m.element.id, m.sure) for m in screen.locate("borders")[:1]] == [(2, True)]
    assert not screen.locate("apples", ("select", "button"))[0].sure


def test_map_coordinates_transforms_words():
    element = build_screen("one two").elements[0].map_coordinates(lambda p: Point(p.x // 2, p.y + 1))
    assert element.words == (Word("one", Box(0, 1, 30, 21)), Word("two", Box(30, 1, 60, 21)))


@pytest.mark.parametrize("scale", [1, 2])
def test_rendered_words_are_located_at_their_centers(render, scale):
    lines = [
        "It took several attempts before Nguyễn found a way home",
        "Mustang 2017款 性能版 was sold there last year.",
    ]
    html = "".join("<p>" + " ".join(f'<span id="{word}">{word}</span>' for word in line.split()) for line in lines)
    image, boxes = render(html, (600, 120), scale)
    screen = grounding.parse(image)
    for word in ("several", "attempts", "found", "home", "Mustang", "sold"):
        best_match = screen.locate(word)[0]
        assert best_match.sure, word
        assert best_match.point == pytest.approx(Box(*boxes[word]).center, abs=4 * scale), word
