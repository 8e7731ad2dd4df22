"""Which words the agreement of the two CTC networks confirms."""

import numpy as np
import pytest

from grounding.ocr.alphabet import ICON_CLASS
from grounding.ocr.consensus import confirm_words
from grounding.ocr.ctc_recognizer import CtcWord


def create_crop(text_left=4):
    crop = np.full((18, 100, 3), 255, np.uint8)
    crop[4:14, text_left:96] = 0
    return crop


@pytest.mark.parametrize(
    ("text", "other", "text_left", "expected"),
    [
        ("Save", CtcWord("Save", 0.9, 2, 100), 4, 0.98),
        ("Save", CtcWord("Save", 0.5, 0, 100), 4, 0.8),
        ("Save", CtcWord("Sane", 0.99, 0, 100), 4, 0.8),
        ("Save", CtcWord("Save", 0.99, 50, 100), 4, 0.8),
        ("earch", CtcWord("earch", 0.99, 0, 100), 0, 0.8),
        ("MTO2", CtcWord("MTO2", 0.99, 0, 100), 4, 0.8),
        ("X", CtcWord("X", 0.99, 0, 100), 4, 0.8),
    ],
    ids=["equal", "low confidence", "different", "other columns", "cut", "O beside a digit", "single character"],
)
def test_agreement_raises_the_confidence_of_unambiguous_words(text, other, text_left, expected):
    (word,) = confirm_words([CtcWord(text, 0.8, 0, 100)], [other], create_crop(text_left))
    assert (word.text, word.confidence) == (text, pytest.approx(expected))


def test_uncertain_character_beside_a_label_becomes_an_icon():
    words = [CtcWord("Q", 0.6, 0, 20), CtcWord("Search", 0.99, 20, 100)]
    confirmed = confirm_words(words, [CtcWord(ICON_CLASS, 0.95, 0, 20)], create_crop())
    assert [word.text for word in confirmed] == [ICON_CLASS, "Search"]
