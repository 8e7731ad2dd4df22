"""Masks known secrets in text and in typed results."""

import dataclasses
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from copy import replace
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

from gui_protocol.results import StepCall
from gui_protocol.secret_matching import Span, find_secret_spans, is_distinctive

MASK = "••••"
PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_][\w.-]*)\s*\}\}")
SECRET_NAMES_META_KEY = "clicksight/secret_names"
"""In the `_meta` of the tool that types: the names that the server substitutes."""
PASSWORD_LABEL = re.compile(r"(?i:passw[oa]+r[dt]|passwd|passphrase|passcode|\bpwd?\b)|\bPIN\b")
type Scope = Literal["names", "context", "values", "words"]
"""Where a secret that is not distinctive is masked: nowhere; after a password's label, or as a quoted or assigned
value; also as the whole text; or wherever it is a word."""

_ENUMERATED_FIELDS = frozenset(
    ["kind", "status", "outcome", "code", "action", "tool", "surface", "level", "method", "resource_type", "mime_type"]
)
_MIN_DELIMITED_LENGTH = 4


@dataclass
class Secret:
    name: str
    value: str
    label: str = ""
    """The label of the field that it was last typed into."""
    is_screen_text: bool = False
    """The screen showed `value` as text before it was typed, so masking every occurrence would garble that text."""

    def __repr__(self) -> str:
        return f"Secret({self.name})"

    @property
    def is_distinctive(self) -> bool:
        return is_distinctive(self.value) and not self.is_screen_text


class Redactor:
    def __init__(self) -> None:
        self.secrets: dict[str, Secret] = {}
        """By value."""

    def add_secret(self, name: str, value: str) -> Secret:
        return self.secrets.setdefault(value, Secret(name, value))

    def redact_text(self, text: str, scope: Scope = "context", extra_spans: Iterable[Span] = ()) -> str:
        spans = list(extra_spans)
        for secret in list(self.secrets.values()):
            if secret.is_distinctive:
                spans += find_secret_spans(text, secret.value)
            elif scope != "names" and secret.value in text:
                spans += _find_contextual_spans(text, secret, scope)
        parts, position = list[str](), 0
        for start, end in sorted(spans):
            parts += [text[position:start], MASK] if start > position or not parts else []
            position = max(position, end)
        return "".join(parts) + text[position:]

    def redact_call(self, call: StepCall, known_names: Collection[str] = ()) -> StepCall:
        """Replaces the secrets in typed text with placeholders, so that the call can be repeated.

        `known_names` are those that the server substitutes.
        """
        names, arguments = set(call.secret_names), dict(call.arguments)
        text = arguments.pop("text", None) if call.action == "type" else None
        arguments = map_strings(arguments, lambda value: self.redact_text(value, "names"))
        if text is not None:
            for secret in sorted(self.secrets.values(), key=lambda secret: -len(secret.value)):
                if text.rstrip("\n") == secret.value or (secret.is_distinctive and secret.value in text):
                    text = insert_placeholder(text, secret)
                    names.add(secret.name)
            arguments["text"] = text
            names = set(PLACEHOLDER.findall(text)) & {*names, *known_names}
        return replace(
            call, arguments={key: arguments[key] for key in call.arguments}, secret_names=tuple(sorted(names))
        )


def map_strings(value: Any, convert: Callable[[str], str], override: Callable[[Any], Any] = lambda value: None) -> Any:
    """Returns a copy of `value` with `convert` applied to its free text. A result of `override` replaces its input."""
    if isinstance(value, str):
        return convert(value)
    if isinstance(value, dict):
        return {key: map_strings(item, convert, override) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_strings(item, convert, override) for item in value)
    if not is_dataclass(value) or isinstance(value, type):
        return value
    names = [field.name for field in fields(value) if field.init and field.name not in _ENUMERATED_FIELDS]
    changes = ((name, map_strings(getattr(value, name), convert, override)) for name in names)
    return override(value) or dataclasses.replace(value, **dict(changes))


def insert_placeholder(text: str, secret: Secret) -> str:
    """Leaves existing placeholders intact, because a password can be part of a name."""
    pattern = f"({re.escape(secret.value)})|{PLACEHOLDER.pattern}"
    return re.sub(pattern, lambda match: f"{{{{{secret.name}}}}}" if match[1] else match[0], text)


def _find_contextual_spans(text: str, secret: Secret, scope: Scope) -> Iterator[Span]:
    value, label = re.escape(secret.value), f"|{re.escape(secret.label)}" * bool(secret.label)
    patterns = [rf"(?:{PASSWORD_LABEL.pattern}{label})(?: is)?\W{{1,12}}?(?P<value>{value})(?!\w)"]
    if len(secret.value) >= _MIN_DELIMITED_LENGTH:
        patterns.append(rf"[\"'=](?P<value>{value})(?=\\?[\"'&]|$)")
    if scope == "values":
        patterns.append(rf"^\W*?(?P<value>{value})\W*$")
    if scope == "words" and len(secret.value) >= _MIN_DELIMITED_LENGTH:
        patterns.append(rf"(?<!\w)(?P<value>{value})(?!\w)")
    return (match.span("value") for pattern in patterns for match in re.finditer(pattern, text))
