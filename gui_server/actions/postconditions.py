"""Checks of an action's effect that both surfaces share."""

import re
from typing import TYPE_CHECKING

from grounding import TOGGLE_KINDS, Element
from gui_protocol.results import Postcondition
from gui_server.surfaces.fields import FieldState

if TYPE_CHECKING:
    from grounding import Screen

CONFIRMED, NOT_CHECKABLE = Postcondition("confirmed"), Postcondition("not_checkable")
FIELD_GONE = Postcondition("not_checkable", "the field is gone, so its value could not be read back")
_EXCERPT_LENGTH = 120
_MAX_OCCURRENCES = 100  # of the typed text in a value, each of which may be the insertion point
_MIN_VIRTUALIZED_LINES = 30  # an editor may render only the visible part of a longer document
_SEPARATORS = re.compile(
    r"[\s()/_]|(?<=[\w)])[\s)]*-"
)  # an input mask may add or drop these; a leading minus is a sign
_NUMBER = re.compile(r"(-?)[^\w\s.+-]?\s?(-?)(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d*))?\s?[^\w\s.]?")


def check_typed_value(field: FieldState, text: str, actual: str) -> Postcondition:
    """`field` is the state before `text` was typed, and `actual` the value afterwards."""
    previous, text, actual = (value.replace("\xa0", " ") for value in (field.value or "", text, actual))
    if field.is_partial:
        is_visible = _contains_lines(actual, text) and actual != previous
        return CONFIRMED if is_visible else Postcondition("not_checkable", "the editor shows only part of its text")
    if _is_insertion(previous, field.selected_text, text, actual, ignores_final_newlines=field.kind == "area"):
        return CONFIRMED
    expected = previous.replace(field.selected_text, "", 1) + text
    if field.is_secret:
        detail = f"the field holds {len(actual)} characters that differ from the {len(expected)} expected"
        return Postcondition("failed", detail)
    if field.kind == "line" and is_formatted_value(expected, actual):
        return Postcondition("confirmed", "the field formatted the value", actual=actual[:_EXCERPT_LENGTH])
    if expected.count("\n") >= _MIN_VIRTUALIZED_LINES and _is_virtualized(expected, actual):
        return Postcondition("not_checkable", "the editor shows only part of its text")
    differences = (index for index, (a, b) in enumerate(zip(expected, actual, strict=False)) if a != b)
    start = max(0, next(differences, min(len(expected), len(actual))) - _EXCERPT_LENGTH // 2)
    detail = (
        f"the field, which {field.constraint}, has another value" if field.constraint else "the field has another value"
    )
    return Postcondition("failed", detail, _cut_excerpt(expected, start), _cut_excerpt(actual, start))


def is_formatted_value(expected: str, actual: str) -> bool:
    """Returns whether `actual` is `expected` as an input mask displays it, with no character lost or altered."""
    numbers = [parse_number(value) for value in (expected, actual)]
    if numbers[0] is not None and numbers[1] is not None:
        # A leading zero is part of a code. "1.234" may be a grouped integer, but "12.34" is another amount.
        is_grouped = bool(re.fullmatch(r"-?\d+\.\d{3}", actual)) and actual.replace(".", "") == expected
        return (numbers[0] == numbers[1] and not re.match(r"0\d", expected)) or is_grouped
    if not expected.lstrip().startswith("+"):
        actual = re.sub(r"^\+\d{1,3}(?=[\s(])", "", actual)  # a country code
    expected_characters, actual_characters = (_SEPARATORS.sub("", value).casefold() for value in (expected, actual))
    remaining = iter(actual_characters)
    has_same_words = [*filter(str.isalnum, expected_characters)] == [*filter(str.isalnum, actual_characters)]
    # Dropping the spaces between words is a loss, though dropping those between digits is not.
    loses_spaces = len(re.findall(r"[^\W\d]\s+[^\W\d]", expected)) > len(re.findall(r"[^\W\d]\W+[^\W\d]", actual))
    return has_same_words and not loses_spaces and all(character in remaining for character in expected_characters)


def parse_number(text: str) -> float | None:
    """Accepts a currency or percent sign, and commas between thousands."""
    if not (match := _NUMBER.fullmatch(text.strip())) or not (match[3] or match[4]):
        return None
    return float(f"{match[1] or match[2]}{match[3].replace(',', '') or 0}.{match[4] or 0}")


def check_visible_text(
    previous: Screen | None, current: Screen, text: str, is_replacement: bool = False
) -> Postcondition:
    """For a field that cannot be read back. OCR can confirm text, but its errors do not prove a failure."""
    query = _remove_whitespace(text)
    counts = [
        _remove_whitespace("".join(e.value or e.text for e in screen.elements)).count(query) if screen else 0
        for screen in (previous, current)
    ]
    if query and previous and counts[1] > counts[0]:
        # Some toolkits have no select-all shortcut, so the previous text may remain beside the new one.
        if is_replacement and not any(_remove_whitespace(e.value or e.text) == query for e in current.elements):
            return Postcondition("not_checkable", "the text is on screen, but the previous text may remain")
        return Postcondition("confirmed", "the text is on screen")
    return Postcondition("not_checkable", "no field could be read back")


def check_replaced_text(previous: Screen, current: Screen, text: str, target: Element | None) -> Postcondition | None:
    """Compares what vision reads in each one-line field before and after `clear`. None means no evidence."""
    is_target_editable = target is not None and target.kind in ("field", "cell")
    fields = [target] if target and is_target_editable else [e for e in previous.elements if e.kind == "field"]
    typed = _remove_whitespace(text)
    for field in fields:
        shown = _read_content(current, field)
        old, new = _remove_whitespace(_read_content(previous, field)), _remove_whitespace(shown)
        if field is target and new == typed and (typed or old):
            return Postcondition("confirmed", "the text is on screen" if typed else "the field is empty")
        if typed and len(old) > 1 and old != new and typed in new and old in new.replace(typed, "", 1):
            return Postcondition("failed", "the previous text remains", text[:_EXCERPT_LENGTH], shown[:_EXCERPT_LENGTH])
    return None


def _read_content(screen: Screen, field: Element) -> str:
    inside = (e for e in screen.elements if e.kind in ("text", "field", "cell") and field.box.contains_point(e.point))
    return " ".join(filter(None, (e.value if e.label_box or e.kind == "cell" else e.value or e.text for e in inside)))


def check_click(previous: Element, screen: Screen, is_exact: bool, has_new_elements: bool) -> Postcondition | None:
    """Compares the state of a clicked element. `is_exact` is False if vision estimated it. None means no evidence."""
    if not (current := next((element for element in screen.elements if element.id == previous.id), None)):
        return None
    if previous.kind not in TOGGLE_KINDS:
        changes = set(current.states) ^ set(previous.states)  # a button can take the focus and still do nothing
        return CONFIRMED if is_exact and changes - ({"focused"} if previous.kind != "field" else set()) else None
    expected = previous.kind == "radio" or not previous.checked
    if bool(current.checked) == expected:
        return CONFIRMED
    if not is_exact or has_new_elements:  # a confirmation dialog may be pending
        return Postcondition("not_checkable", f"the {previous.kind} shows no change")
    names = {True: "checked", False: "unchecked"}
    return Postcondition("failed", f"the {previous.kind} kept its state", names[expected], names[not expected])


def _is_insertion(previous: str, selected: str, text: str, actual: str, ignores_final_newlines: bool) -> bool:
    """Returns whether `actual` is `previous` with `text` in place of `selected`, at any position."""
    text = text.rstrip("\n") if ignores_final_newlines else text
    start = len(actual)
    for _ in range(_MAX_OCCURRENCES):
        if (start := actual.rfind(text, 0, start + len(text))) < 0:
            return False
        restored = actual[:start] + selected + actual[start + len(text) :]
        if restored == previous or (ignores_final_newlines and _are_lines_equal(restored, previous)):
            return True
        if (start := start - 1) < 0:
            return False
    return False


def _are_lines_equal(a: str, b: str) -> bool:
    """Editors add and drop empty blocks around an insertion."""
    return [line for line in a.split("\n") if line] == [line for line in b.split("\n") if line]


def _contains_lines(rendered: str, text: str) -> bool:
    """An editor renders its lines in any DOM order. The first and last line of `text` may continue existing ones."""
    rendered_lines, lines = {line.rstrip() for line in rendered.split("\n")}, text.strip("\n").split("\n")
    return bool(text.strip()) and all(
        line.rstrip() in rendered_lines
        or not line.strip()
        or (index == 0 and any(line.rstrip() in other for other in rendered_lines))
        or (index == len(lines) - 1 and any(other.startswith(line) for other in rendered_lines))
        for index, line in enumerate(lines)
    )


def _is_virtualized(expected: str, actual: str) -> bool:
    expected_lines, actual_lines = expected.rstrip("\n").split("\n"), actual.rstrip("\n").split("\n")
    return actual_lines[-1] == expected_lines[-1] and set(actual_lines) - {""} < set(expected_lines)


def _cut_excerpt(text: str, start: int) -> str:
    end = start + _EXCERPT_LENGTH
    return "…" * (start > 0) + text[start:end] + "…" * (len(text) > end)


def _remove_whitespace(text: str) -> str:
    return "".join(text.split())
