"""Provider-independent message types and the `Model` protocol."""

import base64
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504, 529)
_CONTEXT_OVERFLOW = re.compile("context.{0,12}(length|size|window)|prompt is too long|too many tokens|too.large", re.I)


class ModelError(Exception):
    """The model cannot be reached, or refuses the request."""


class ContextOverflowError(ModelError):
    """The request exceeds the context window. A shorter conversation may succeed."""


class TransientModelError(ModelError):
    """The provider is overloaded or limits the request rate. The same request may succeed later."""


def create_error(model: str, status: int, message: str, api_key: str | None) -> ModelError:
    """Redacts `api_key`, because some servers echo a rejected key in `message`."""
    message = message.replace(api_key, "…") if api_key and len(api_key) > 7 else message
    error_type: type[ModelError] = ModelError
    if status == 413 or _CONTEXT_OVERFLOW.search(message):
        error_type = ContextOverflowError
    elif status in _TRANSIENT_STATUSES and "insufficient_quota" not in message:
        error_type = TransientModelError
    return error_type(f"{model} answered {status}: {message[:600]}")


class Picture(NamedTuple):
    data: bytes
    mime_type: str

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.mime_type};base64,{self.base64}"


class Tool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(8)}", compare=False)
    problem: str | None = None
    """The parse error, which is returned to the model."""


@dataclass(frozen=True)
class User:
    text: str
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    calls: Sequence[Call] = ()
    tokens_in: int = 0
    tokens_out: int = 0
    cut_off: bool = False
    """Generation stopped at the token limit."""
    raw: Any = field(default=None, repr=False, compare=False)
    """Provider data to include in later requests, such as signed reasoning."""
    stale: bool = False
    """An earlier message has been edited, which invalidates the signatures in `raw`."""
    refused: bool = False
    """The model or the provider's content filter declined the request."""


def create_refusal(explanation: str | None, tokens_in: int, tokens_out: int) -> Reply:
    """The reply has no calls, because a filter may have truncated them."""
    return Reply(f"The model refused. {explanation or ''}".strip(), (), tokens_in, tokens_out, refused=True)


@dataclass(frozen=True)
class Outcome:
    """The result of a tool call. A Reply is followed by one Outcome per call."""

    call: Call
    text: str
    pictures: Sequence[Picture] = ()
    is_error: bool = False


type Message = User | Reply | Outcome


class Model(Protocol):
    name: str
    context: int
    """A conservative limit on the token count of a request."""

    async def reply(self, system: str, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply: ...
