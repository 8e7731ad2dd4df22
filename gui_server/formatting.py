"""Renders a CallResult as the text of a tool result. No other code produces or parses that text."""

from collections.abc import Sequence

from grounding import quote_text
from gui_protocol.errors import Failure
from gui_protocol.results import CallResult, Postcondition, ScreenState
from gui_server.actions.base import Step
from gui_server.element_formatting import format_candidate, format_element, format_element_diff, format_element_list


def format_result(steps: Sequence[Step], result: CallResult) -> str:
    """`result` is the result of `steps`."""
    lines = []
    for number, (step, step_result) in enumerate(zip(steps, result.steps, strict=True), 1):
        prefix = f"{number}. " * (len(steps) > 1)
        if step_result.failure:
            lines.append(
                prefix + _format_failure(step_result.failure) + _format_postcondition(step_result.postcondition)
            )
            if prefix:
                lines.insert(0, f"Step {number} of {len(steps)} failed, and the steps after it did not run.")
        elif step_result.status == "completed" and (summary := step.action.format_summary(step_result)):
            lines.append(prefix + summary + _format_postcondition(step_result.postcondition))
    if result.observation_failure:
        lines.append(f"That was done, but the observation after it failed. {result.observation_failure.message}")
    if result.failure:
        return f"{result.surface}: " + "\n".join([*lines, *result.notices])
    if not (screen := result.screen):
        return "\n".join([result.surface, *result.notices, *lines])
    heading = f"{screen.surface} {screen.size[0]}×{screen.size[1]} {screen.title}".rstrip()
    if scroll := screen.scroll_position:
        heading += f"\nScroll position ({scroll.x},{scroll.y}) in {scroll.width}×{scroll.height}"
    return "\n".join([heading, *result.notices, *lines, *format_screen(screen)])


def format_screen(screen: ScreenState) -> list[str]:
    if screen.elements is None:
        return format_element_diff(screen.diff) if screen.diff else []
    zoom_note = ["Zoomed in. Coordinates are still those of the whole screenshot."] * screen.is_zoomed
    return zoom_note + (format_element_list(screen.elements) or ["No elements."])


def _format_postcondition(postcondition: Postcondition | None) -> str:
    """The detail of a failed postcondition is already in the failure's message."""
    if postcondition is None:
        return ""
    outcome = {"confirmed": " Confirmed", "not_checkable": " Not checkable"}.get(postcondition.outcome)
    sentence = f"{outcome}{f': {postcondition.detail}' * bool(postcondition.detail)}." if outcome else ""
    values = {"expected": postcondition.expected, "actual": postcondition.actual}
    return sentence + "".join(f" {name}={quote_text(value)}" for name, value in values.items() if value is not None)


def _format_failure(failure: Failure) -> str:
    subject = f"{format_element(failure.element)}: " if failure.element else ""
    return "\n".join([subject + failure.message, *map(format_candidate, failure.candidates)])
