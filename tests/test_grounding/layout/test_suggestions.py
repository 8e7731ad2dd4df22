import pytest

from grounding import Box, Element
from grounding.layout.suggestions import correct_suggestions


@pytest.mark.parametrize(
    ("text", "top", "expected"), [("Portugal", 21, "text"), ("Password", 21, "field"), ("Portugal", 34, "field")]
)
def test_only_an_attached_completion_is_a_suggestion(text, top, expected):
    boxes = {"por": Box(0, 0, 150, 20), text: Box(0, top, 150, top + 20)}
    fields = [Element(0, "field", content, box, box.center, 1) for content, box in boxes.items()]
    assert [element.kind for element in correct_suggestions(fields)] == ["field", expected]
