"""Masks secrets in the text and the pixels of a result. Targets are resolved on the unmasked screen."""

from collections.abc import Sequence
from copy import replace
from dataclasses import fields
from functools import lru_cache
from typing import Any

import cv2

import grounding
from grounding import Box, Element, Pixels, Screen
from gui_protocol.redaction import MASK, PASSWORD_LABEL, Scope, map_strings
from gui_protocol.results import StepCall
from gui_protocol.secret_matching import Span, find_misread_span
from gui_server.actions.context import SurfaceContext
from gui_server.security.secret_store import SecretStore

_CONTENT_KINDS = ("text", "field", "cell")  # the text of any other kind is a control's name
_ESTIMATED_CONTENT_KINDS = (*_CONTENT_KINDS, "link", "tab", "menuitem", "button")  # vision can give these to any text
_BOX_MARGIN = 2  # pixels
_BOX_COLOR, _DOT_COLOR = (208, 208, 208), (64, 64, 64)


class ScreenRedactor:
    """Masks results that describe a screen with `elements`."""

    def __init__(self, store: SecretStore, elements: Sequence[Element]) -> None:
        self._store = store
        self._labels = {secret.label for secret in store.secrets.values() if secret.label}
        # Without a password's label on screen, a text that equals a short password is a coincidence.
        self._value_scope: Scope = "values" if any(self._is_label(e.text) for e in elements) else "context"
        self._misreadings = {
            text[start:end]
            for element in elements
            for text in (element.text, element.value or "")
            for start, end in self._find_misread_spans(element, text)
        }

    def redact_value[T](self, value: T) -> T:
        redacted: T = map_strings(value, self._redact_text, self._redact_dataclass)
        return redacted

    def redact_element(self, element: Element) -> Element:
        def redact(text: str, scope: Scope) -> str:
            return self._store.redact_text(text, scope, self._find_misread_spans(element, text))

        secret = self._store.secrets.get(element.text)
        content_kinds = _ESTIMATED_CONTENT_KINDS if element.is_estimated else _CONTENT_KINDS
        is_content = element.kind in content_kinds and not element.value and not (secret and secret.is_screen_text)
        scopes: dict[str, Scope] = {
            "text": self._value_scope if is_content else "context",
            "value": "values" if self._is_label(element.text) else self._value_scope,
        }
        changes: dict[str, Any] = {
            field.name: masked
            for field in fields(element)
            if field.name != "kind"
            and isinstance(text := getattr(element, field.name), str)
            and (masked := redact(text, scopes.get(field.name, "context"))) != text
        }
        return replace(element, **changes, words=()) if changes else element

    def find_secret_boxes(self, elements: Sequence[Element]) -> list[Box]:
        """Includes password fields, because one that the page has revealed is still reported with a masked value."""
        return [e.box for e in elements if e.value == MASK or replace(self.redact_element(e), window=e.window) != e]

    def _redact_text(self, text: str) -> str:
        for misreading in self._misreadings:
            text = text.replace(misreading, MASK)
        secret = self._store.secrets.get(text)
        return self._store.redact_text(text, "context" if secret and secret.is_screen_text else self._value_scope)

    def _redact_dataclass(self, value: Any) -> Any:
        if isinstance(value, StepCall):
            return self._store.redact_call(value, self._store.bindings)
        return self.redact_element(value) if isinstance(value, Element) else None

    def _is_label(self, text: str) -> bool:
        return text in self._labels or bool(PASSWORD_LABEL.search(text))

    def _find_misread_spans(self, element: Element, text: str) -> list[Span]:
        if element.score >= 1:  # an element source's text is exact
            return []
        values = [secret.value for secret in list(self._store.secrets.values()) if secret.is_distinctive]
        return [span for value in values if (span := find_misread_span(text, value))]


@lru_cache(maxsize=1)
def mask_screen(screen: Screen, context: SurfaceContext, secret_count: int) -> Screen:
    """Returns `screen` with its secrets painted over. `secret_count` is only a cache key."""
    store, settings = context.secrets, context.settings
    redactor = ScreenRedactor(store, screen.elements)
    boxes = redactor.find_secret_boxes(screen.elements)
    if context.surface.element_source and store.secrets:
        # An element source omits text that is legible but inert, as under a translucent dialog.
        parsed = grounding.parse(screen.pixels, settings.device, settings.weights).elements
        boxes += redactor.find_secret_boxes([replace(e, score=0) for e in parsed])
    return replace(screen, pixels=_paint_boxes(screen.pixels, boxes)) if boxes else screen


def _paint_boxes(pixels: Pixels, boxes: Sequence[Box]) -> Pixels:
    painted = pixels.copy()
    for box in boxes:
        x1, y1, x2, y2 = box.add_margin(_BOX_MARGIN, _BOX_MARGIN)
        cv2.rectangle(painted, (x1, y1), (x2, y2), _BOX_COLOR, cv2.FILLED)
        for x in range(x1 + 10, min(x2 - 4, x1 + 50), 10):
            cv2.circle(painted, (x, (y1 + y2) // 2), 3, _DOT_COLOR, cv2.FILLED)
    return painted
