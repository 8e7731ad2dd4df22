"""Enters text into the focused field, and reads it back."""

from copy import replace
from typing import TYPE_CHECKING, Literal

from grounding import Element
from gui_protocol.errors import ActionError
from gui_protocol.results import Postcondition
from gui_server.actions.postconditions import FIELD_GONE, check_replaced_text, check_typed_value, check_visible_text
from gui_server.surfaces.fields import FieldState
from gui_server.surfaces.keys import COMMAND_MODIFIER, Chord

if TYPE_CHECKING:
    from grounding import Pixels
    from gui_server.actions.context import SurfaceContext

_SELECTION_CHORDS = {
    "all": Chord((COMMAND_MODIFIER,), "a"),
    "end": Chord(("meta",), "down") if COMMAND_MODIFIER == "meta" else Chord(("ctrl",), "end"),
}
_BACKSPACE, _DELETE = Chord((), "backspace"), Chord((), "delete")


async def enter_text(
    context: SurfaceContext, field: FieldState | None, element: Element | None, text: str, clear: bool
) -> Postcondition:
    """`field` is the state of the focused element, and `element` the target that was clicked, if any."""
    await context.surface.check_text(text)  # before `clear` erases the value
    if field and field.kind in ("line", "area"):
        return await _type_into_field(context, field, element, text, clear)
    is_field = element is not None and element.kind == "field"
    is_cell = element is not None and element.kind == "cell" and bool(text)  # typing replaces a cell's content
    # A field that only vision sees, as in a streamed remote desktop, takes keys whatever has the focus.
    is_drawn = element is not None and context.surface.element_source and element.id not in context.node_ids
    if field and field.kind in ("other", "choice") and not (is_drawn and is_field):
        if (clear and not is_cell) or (element and is_field and element.id in context.node_ids):
            message = "The focused element is not editable, so no text was typed. Open its editor, or give a field."
            raise ActionError("not_editable", message)
        if text:
            return await _type_into_container(context, element, text, clear)
    if clear and element and element.kind == "cell" and element.window is not None and not text:
        await context.begin_input().press_chord(_DELETE)
    elif clear and not is_cell:
        # Outside a field, Backspace after select-all deletes rows or files. Typed text replaces a selection anyway.
        if not is_field and not text:
            raise ActionError("not_editable", "The focused element may not be a field. Give `clear` a `target`.")
        await _select_all_by_keys(context)
        if is_field:
            await context.begin_input().press_chord(_BACKSPACE)
    elif is_field:
        await context.begin_input().press_chord(_SELECTION_CHORDS["end"])  # the click may have been inside the value
    return await _type_unverified(context, text, text, clear, element)


async def _select_all_by_keys(context: SurfaceContext) -> None:
    """In Tk and with Emacs key bindings, Ctrl+A only moves the caret. If it highlights nothing, motion keys select."""
    from gui_server.observation.pixel_diff import has_new_highlight

    if context.surface.navigator or COMMAND_MODIFIER == "meta":
        await context.begin_input().press_chord(_SELECTION_CHORDS["all"])
        return
    previous = await _capture_stable_pixels(context)
    await context.begin_input().press_chord(_SELECTION_CHORDS["all"])
    if not has_new_highlight(previous, await _capture_stable_pixels(context)):
        for chord in (_SELECTION_CHORDS["end"], Chord(("ctrl", "shift"), "home")):
            await context.begin_input().press_chord(chord)


async def _capture_stable_pixels(context: SurfaceContext) -> Pixels:
    pixels = await context.stability.wait_until_stable()
    return await context.surface.capture_pixels() if pixels is None else pixels


async def _type_into_field(
    context: SurfaceContext, field: FieldState, element: Element | None, text: str, clear: bool
) -> Postcondition:
    if clear:
        await _set_selection(context, "all")
        # A number field may turn an intermediate "" into "0". In an empty editor, Backspace can remove an attachment.
        if not text if field.kind == "line" else field.value != "" or field.is_partial:
            await context.begin_input().press_chord(_DELETE if field.is_cell else _BACKSPACE)
        field = replace(field, value=field.value if field.is_partial else "", selected_text="")
    elif element and element.kind == "field" and (field.is_partial or (field.value or "").strip("_ ()-/.")):
        await _set_selection(context, "end")  # in an empty input mask, the page has placed the caret
        field = replace(field, selected_text="")
    if field.value is None:
        return await _type_unverified(context, text, text, clear)
    await context.begin_input().type_text(text)
    return await _read_back(context, field, text)


async def _type_into_container(
    context: SurfaceContext, element: Element | None, text: str, clear: bool
) -> Postcondition:
    """A grid opens a cell's editor on the first key, and would lose the keys that arrive meanwhile."""
    assert context.surface.field_access
    await context.begin_input().type_text(text[0])
    await context.stability.wait_until_stable()
    field = await context.surface.field_access.read_field()
    if field and field.kind in ("line", "area") and field.value is not None:
        if clear and field.value != text[0]:
            return await _type_into_field(context, field, None, text, clear)
        await context.begin_input().type_text(text[1:])
        if field.value.endswith(text[0]):
            return await _read_back(context, replace(field, value=field.value[:-1], selected_text=""), text)
        return await _read_back(context, field, text)
    if element and element.kind != "cell":
        return Postcondition("failed", "the target opened no text field, so typing stopped after one character")
    postcondition = await _type_unverified(context, text[1:], text)
    return (
        postcondition
        if postcondition.outcome == "confirmed"
        else replace(postcondition, detail="no field has the focus")
    )


async def _type_unverified(
    context: SurfaceContext, remaining_text: str, text: str, clear: bool = False, target: Element | None = None
) -> Postcondition:
    previous = context.latest_screen if context.observer.latest else None
    await context.begin_input().type_text(remaining_text)
    context.can_continue_typing = not {"\n", "\t"} & set(text)
    if context.settings.observe == "none":
        return Postcondition("not_checkable", "no field could be read back")
    current = await context.observe_effect()
    replacement = check_replaced_text(previous, current, text, target) if clear and previous else None
    return replacement or check_visible_text(previous, current, text, clear)


async def _read_back(context: SurfaceContext, field: FieldState, text: str) -> Postcondition:
    """Waits for a stable screen, because a page can revert a value late; with observe="none", only on a mismatch."""
    assert context.surface.field_access
    for should_wait in (False, True) if context.settings.observe == "none" else (True,):
        if should_wait:
            await context.stability.wait_until_stable()
        if (actual := await context.surface.field_access.read_typed_value()) is None:
            return FIELD_GONE
        if (postcondition := check_typed_value(field, text, actual)).outcome != "failed":
            break
    return postcondition


async def _set_selection(context: SurfaceContext, extent: Literal["all", "end"]) -> None:
    surface = context.begin_input()
    if not (surface.field_access and await surface.field_access.set_selection(extent)):
        await surface.press_chord(_SELECTION_CHORDS[extent])
