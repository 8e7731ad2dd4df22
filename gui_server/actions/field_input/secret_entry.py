"""Substitutes secrets in typed text, and registers typed passwords for masking."""

import re
from typing import TYPE_CHECKING

from grounding import Element
from gui_protocol.errors import ActionError
from gui_protocol.redaction import PASSWORD_LABEL
from gui_protocol.results import Postcondition
from gui_server.surfaces.fields import FieldState

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_PASSWORD_SHAPE = re.compile(r"\S{1,128}\n?")


def prepare_text(context: SurfaceContext, field: FieldState | None, element: Element | None, text: str) -> str:
    """Returns `text` with its secrets substituted. Raises ActionError if `field` must not receive one of them."""
    label = element.text if element else ""
    if secrets := context.secrets.find_secrets(text):
        if field and field.kind == "other":
            raise ActionError("not_editable", "A secret is typed only into a field, and none has the focus.")
        text = context.secrets.substitute_secrets(text, field.frame_urls if field else ())
        for secret in secrets:
            secret.label = label
    if (field and field.is_secret) or (PASSWORD_LABEL.search(label) and _may_be_revealed(field, label)):
        register_password(context, text, label)
    return text


async def register_field_value(
    context: SurfaceContext, field: FieldState | None, element: Element | None, secret_text: str | None = None
) -> None:
    """Registers the whole value of a password field, or of a line that altered `secret_text`, as an input mask does."""
    access = context.surface.field_access
    if access and field and (field.is_secret or (secret_text and field.kind == "line")):
        value = await access.read_typed_value() or ""
        if value.strip("•●*") and (field.is_secret or (secret_text or "").rstrip("\n") not in value):
            register_password(context, value, element.text if element else "")


def register_hidden_text(
    context: SurfaceContext, field: FieldState | None, text: str, postcondition: Postcondition
) -> None:
    """Where no field can be inspected, a word that does not appear on a screen that asks for a password is one."""
    if not _is_inspectable(field) and postcondition.outcome != "confirmed" and _PASSWORD_SHAPE.fullmatch(text):
        elements = context.latest_screen.elements if context.observer.latest else []
        if any(PASSWORD_LABEL.search(element.text) for element in elements):
            register_password(context, text, "")


def register_password(context: SurfaceContext, text: str, label: str) -> None:
    if (value := text.rstrip("\n")).strip():
        is_new = value not in context.secrets.secrets
        secret = context.secrets.add_password(value)
        secret.label = label or secret.label
        if is_new and context.observer.latest and value.replace(" ", "").isalpha():
            word = re.compile(rf"\b{re.escape(value)}\b", re.IGNORECASE)
            secret.is_screen_text = any(word.search(e.text) for e in context.latest_screen.elements)


def _may_be_revealed(field: FieldState | None, label: str) -> bool:
    """A revealed password field is an ordinary line, whose label ends with the word, unlike "Password hint"."""
    ends_with_word = any(not label[match.end() :].strip(" :*") for match in PASSWORD_LABEL.finditer(label))
    return not _is_inspectable(field) or (field is not None and field.kind == "line" and ends_with_word)


def _is_inspectable(field: FieldState | None) -> bool:
    return field is not None and field.kind != "opaque"
