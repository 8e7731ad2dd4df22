"""Argument types and validation that tolerate the forms in which models write tool calls."""

from typing import Annotated, Any, Literal

import pydantic_core
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from gui_protocol.errors import ActionError
from gui_server.surfaces.keys import parse_keys, parse_modifiers

MAX_TEXT_LENGTH = 100_000
MAX_WAIT_SECONDS = 300
MODEL_CONFIG = ConfigDict(
    extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
)


def _check_keys(keys: str) -> str:
    parse_keys(keys)
    return keys


def _check_modifiers(modifiers: str) -> str:
    parse_modifiers(modifiers)
    return modifiers


FROM_JSON = BeforeValidator(lambda value: pydantic_core.from_json(value) if isinstance(value, str) else value)
_FROM_LIST = BeforeValidator(lambda value: " ".join(map(str, value)) if isinstance(value, list) else value)

Id = Annotated[int | None, BeforeValidator(lambda value: value.strip("[]# ") if isinstance(value, str) else value)]
KeyNames = Annotated[str, _FROM_LIST, Field(max_length=4000)]
KeySequence = Annotated[KeyNames, AfterValidator(_check_keys)]
Modifiers = Annotated[KeyNames, AfterValidator(_check_modifiers)]
Region = Annotated[list[float] | None, FROM_JSON, Field(min_length=4, max_length=4)]
Direction = Literal["up", "down", "left", "right"]


def validate_arguments[Model: BaseModel](tool: str, model: type[Model], arguments: dict[str, Any]) -> Model:
    """Ignores null and "", with which models fill unused arguments, unless a required `text` is ""."""
    keeps_empty_text = "text" in model.model_fields and model.model_fields["text"].is_required()
    values = {k: v for k, v in arguments.items() if v is not None and (v != "" or (k == "text" and keeps_empty_text))}
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # The values are omitted, because one may be a password.
        problems = "; ".join(f"`{'.'.join(map(str, e['loc']))[:40]}`: {e['msg']}" for e in error.errors()[:5])
        raise ActionError("invalid_argument", f"{problems}. `{tool}` takes: {', '.join(model.model_fields)}.") from None
