"""Corrects a list of one suggestion, whose frame looks like a second field."""

from copy import replace

from grounding.element import Element

_MAX_OFFSET = 0.3  # of the field's height, between its bottom left corner and the top left corner of the list


def correct_suggestions(elements: list[Element]) -> list[Element]:
    """A field becomes text if it is attached below another field, and its text completes that field's text."""
    fields = [element for element in elements if element.kind == "field" and element.text]
    suggestions = [element for element in fields if any(_is_suggestion(element, field) for field in fields)]
    return [replace(element, kind="text") if element in suggestions else element for element in elements]


def _is_suggestion(element: Element, field: Element) -> bool:
    offset = max(abs(element.box.x1 - field.box.x1), abs(element.box.y1 - field.box.y2))
    typed = field.text.rstrip("|").casefold()  # OCR can read the caret
    is_completion = bool(typed) and len(element.text) > len(typed) and element.text.casefold().startswith(typed)
    return offset <= _MAX_OFFSET * field.box.height and is_completion
