"""Sets controls that hold a value but take no free text: sliders, and date, time and color pickers."""

from typing import TYPE_CHECKING

from gui_protocol.errors import ActionError
from gui_protocol.results import Postcondition
from gui_server.actions.postconditions import CONFIRMED, FIELD_GONE, parse_number
from gui_server.surfaces.fields import FieldState
from gui_server.surfaces.keys import Chord

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_MAX_SLIDER_STEPS = 1000


async def set_picker_value(context: SurfaceContext, field: FieldState, text: str) -> Postcondition:
    """`field` must be the current field of the surface's `field_access`."""
    access = context.begin_input().field_access
    assert access
    if not await access.assign_value(text):
        raise ActionError("not_editable", f"The field {field.constraint}. Its value was not changed.")
    expected, actual = text.strip().replace(" ", "T"), await _read_stable_value(context)
    if actual is None:
        return FIELD_GONE
    is_equal = actual.casefold() == expected.casefold()
    return CONFIRMED if is_equal else Postcondition("failed", "the field has another value", expected, actual)


async def set_slider_value(context: SurfaceContext, field: FieldState, text: str) -> Postcondition:
    """`field` must be the current field of the surface's `field_access`."""
    if (expected := parse_number(text)) is None:
        raise ActionError("not_editable", "`text` must be a number, because the target is a slider.")
    access = context.begin_input().field_access
    assert access
    if not await access.assign_value(f"{expected:.15g}"):
        if field.constraint:
            raise ActionError("not_editable", f"The slider {field.constraint}. Its value was not changed.")
        await _step_slider(context, parse_number(field.value or ""), expected)
    if (actual := await _read_stable_value(context)) is None:
        return FIELD_GONE
    is_equal = abs((parse_number(actual) or 0) - expected) < 1e-6
    return CONFIRMED if is_equal else Postcondition("failed", "the slider has another value", text, actual)


async def _step_slider(context: SurfaceContext, initial: float | None, expected: float) -> None:
    """Measures the step with one arrow key, and then presses as many as are needed."""
    if initial is None or initial == expected:
        return
    keys = ["up", "down"] if expected > initial else ["down", "up"]  # left and right swap in right-to-left layouts
    await context.begin_input().press_chord(Chord((), keys[0]))
    if (current := parse_number(await _read_stable_value(context) or "")) is None or current == initial:
        return
    step_count = round((expected - current) / (current - initial))
    for _ in range(min(abs(step_count), _MAX_SLIDER_STEPS)):
        await context.begin_input().press_chord(Chord((), keys[step_count < 0]))


async def _read_stable_value(context: SurfaceContext) -> str | None:
    assert context.surface.field_access
    await context.stability.wait_until_stable()
    return await context.surface.field_access.read_typed_value()
