"""Parses backend names. It imports no model, so a command can validate a name immediately."""

import re
from urllib.parse import urlsplit

from grounding.errors import GroundingError
from model_clients import MODEL_PREFIXES

DEFAULT_BACKEND = "clicksight"
_NAME_PATTERN = re.compile(rf"{DEFAULT_BACKEND}|omniparser:\S+|(assist:)?({'|'.join(MODEL_PREFIXES)}):.+")


def split_backend(name: str) -> tuple[str, str]:
    """Return the parts of `name` before and after the first colon."""
    if not _NAME_PATTERN.fullmatch(name):  # the message omits `name`, since a URL may contain a key
        raise GroundingError(
            f"backend must be {DEFAULT_BACKEND}, omniparser:URL, a model (openai:NAME, anthropic:NAME or local:NAME), "
            "or assist: followed by a model."
        )
    kind, _, argument = name.partition(":")
    return kind, argument


def redact_backend_name(name: str) -> str:
    """Return `name` without the credentials, path and query of its URL."""
    kind, argument = split_backend(name)
    if kind != "omniparser":
        return name
    url = urlsplit(argument if "//" in argument else f"//{argument}")
    return f"{kind}:{url.netloc.rpartition('@')[2]}"
