"""Keyboard actions."""

import dataclasses
import unicodedata
from copy import replace
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import AfterValidator, Field

from grounding import Element
from gui_protocol.errors import ActionError
from gui_protocol.results import Postcondition, StepResult
from gui_protocol.targets import ResolvedTargets, Target
from gui_server.actions.arguments import MAX_TEXT_LENGTH, KeySequence
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.actions.field_input import secret_entry
from gui_server.actions.field_input.select_options import assign_option, select_option
from gui_server.actions.field_input.text_entry import enter_text
from gui_server.actions.field_input.value_entry import set_picker_value, set_slider_value
from gui_server.element_formatting import format_target
from gui_server.surfaces.fields import FieldState
from gui_server.surfaces.keys import Chord, parse_keys

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext


def _normalize_text(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if invalid := next((c for c in text if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t"), None):
        raise ActionError("invalid_argument", f"U+{ord(invalid):04X} in `text` cannot be typed. Use `press` for keys.")
    return text


@dataclass(frozen=True)
class TypeOutput:
    postcondition: Postcondition = dataclasses.field(repr=False)
    is_option: bool = False
    ends_with_enter: bool = False
    """The field takes one line, so the final newline of the text is the Enter key."""


class TypeAction(BaseAction[TypeOutput]):
    """Type exactly `text`, in any language, into a field (`target` is its label or placeholder; or `id`; or `x`,`y`),
    or with none of these into the focused one. Chooses that option of a select, or sets a slider. `clear` empties the
    field first; `submit` presses Enter after."""

    spec: ClassVar = ActionSpec("type", ("default", "minimal"), targets={"target": "type"})
    target: Target | None = None
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(_normalize_text)]
    clear: bool = False
    submit: bool = False

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> TypeOutput:
        """Checks the postcondition itself, because wrong text must not be submitted."""
        target, access = targets.get("target"), context.surface.field_access
        element = target.element if target else None
        if element and element.read_only and element.kind == "field":
            raise ActionError(
                "not_editable", "It is read-only. No input was sent. `click` it if it has a picker.", element
            )
        output = (
            await self._operate_control(context, element) if element and element.kind in ("select", "slider") else None
        )
        if output is None:
            if target and not (element and element.kind == "select"):
                await context.begin_input().click_point(target.point, "left", 1, ())
            if not context.can_continue_typing:
                await context.stability.wait_until_stable()
            output = await self._enter_value(context, await access.read_field() if access else None, element)
        if (self.submit or output.ends_with_enter) and output.postcondition.outcome != "failed":
            await context.begin_input().press_chord(Chord((), "enter"))
        return output

    async def check_postcondition(
        self, context: SurfaceContext, targets: ResolvedTargets, output: TypeOutput
    ) -> Postcondition:
        return output.postcondition

    def format_summary(self, step: StepResult[TypeOutput]) -> str:
        target = step.targets.get("target")
        if step.output and step.output.is_option:
            return f"Chose from {format_target(target) if target else 'the focused select'}."
        subject = "a secret" if step.call.secret_names else f"{len(self.text)} characters"
        return f"Typed {subject}{f' into {format_target(target)}' if target else ''}."

    async def _operate_control(self, context: SurfaceContext, element: Element) -> TypeOutput | None:
        """Sets a select or slider. Returns None if `element` was clicked and turned out to take text."""
        access, node_id = context.surface.field_access, context.node_ids.get(element.id)
        field = await access.read_field(node_id) if access and node_id else None
        if field and (field.options or field.kind == "slider"):
            return await self._enter_value(context, field, element)
        if element.kind == "slider" and element.is_estimated:  # it may be a field
            return None
        if element.kind == "slider":
            raise ActionError("not_editable", "Its value cannot be read. No input was sent. `drag` it.", element)
        if context.secrets.find_secrets(self.text):
            raise ActionError("not_editable", "A secret cannot be chosen from this select. No input was sent.", element)
        if postcondition := await select_option(context, element, self.text):
            return TypeOutput(postcondition, is_option=True)
        focused = await access.read_field() if access else None
        if focused and focused.kind == "line" and focused.value == self.text:  # typed as a search, which found nothing
            return TypeOutput(Postcondition("not_checkable", "the text was typed, but no option matches it"))
        if (focused.kind in ("line", "area")) if focused and focused.kind != "opaque" else self.clear:
            return None
        raise ActionError("option_not_found", "It was clicked, but no list of options appeared.", element)

    async def _enter_value(
        self, context: SurfaceContext, field: FieldState | None, element: Element | None
    ) -> TypeOutput:
        """Substitutes secrets, which the postcondition must not quote."""
        text = secret_entry.prepare_text(context, field, element, self.text)
        output = await self.model_copy(update={"text": text})._send_value(context, field, element)
        await secret_entry.register_field_value(context, field, element, text if text != self.text else None)
        secret_entry.register_hidden_text(context, field, text, output.postcondition)
        if text != self.text:
            return replace(output, postcondition=replace(output.postcondition, expected=None, actual=None))
        return output

    async def _send_value(
        self, context: SurfaceContext, field: FieldState | None, element: Element | None
    ) -> TypeOutput:
        if field and field.options:
            return TypeOutput(await assign_option(context, field, self.text, not self.clear), is_option=True)
        if field and field.kind == "slider":
            return TypeOutput(await set_slider_value(context, field, self.text))
        if field and field.kind == "picker":
            return TypeOutput(await set_picker_value(context, field, self.text))
        if field and element:
            _check_focus(context, field, element)
        if field and field.is_cell and {"\t", "\n"} & set(self.text.rstrip("\n")):
            return TypeOutput(await enter_text(context, dataclasses.replace(field, value=None), None, self.text, False))
        if not (field and field.kind == "line"):
            return TypeOutput(await enter_text(context, field, element, self.text, self.clear))
        if "\n" in (line := self.text.rstrip("\n")):
            raise ActionError("not_editable", "The field accepts one line and `text` has several. No text was typed.")
        postcondition = await enter_text(context, field, element, line, self.clear)
        return TypeOutput(postcondition, ends_with_enter=line != self.text)


def _check_focus(context: SurfaceContext, field: FieldState, element: Element) -> None:
    """Raises ActionError if the focus is in another field than `element` that was already on screen."""
    if element.kind == "field" and element.id in context.node_ids:
        for other in context.latest_screen.elements:
            is_focused = other.kind == "field" and context.node_ids.get(other.id) == field.node_id
            if is_focused and not other.box.intersect_box(element.box).area:
                raise ActionError("not_editable", "The focus went to this field instead, so no text was typed.", other)


class PressAction(BaseAction[None]):
    """Press keys or shortcuts, e.g. "enter", "pagedown", "ctrl+s" or "tab tab enter"."""

    spec: ClassVar = ActionSpec("press", ("default", "minimal"))
    keys: KeySequence

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        await context.stability.wait_until_stable()
        chords, access = parse_keys(self.keys), context.surface.field_access
        field = await access.read_field() if access and any(len(chord.key) == 1 for chord in chords) else None
        for chord in chords:
            await context.begin_input().press_chord(chord)
        await secret_entry.register_field_value(context, field, None)

    def format_summary(self, step: StepResult[None]) -> str:
        return "Pressed."


class HoldKeyAction(BaseAction[None]):
    """Hold one key or chord for `seconds`."""

    spec: ClassVar = ActionSpec("hold_key", (), is_batchable=False)
    keys: KeySequence
    seconds: float

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        if len(chords := parse_keys(self.keys)) > 1:
            raise ActionError("invalid_argument", "Give one key or chord to hold, such as `shift` or `ctrl+down`.")
        await context.stability.wait_until_stable()
        await context.begin_input().press_chord(chords[0], self.seconds)

    def format_summary(self, step: StepResult[None]) -> str:
        return f"Held for {self.seconds:g} s."
