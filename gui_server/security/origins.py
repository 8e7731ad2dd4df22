"""Origins, and the patterns that match them."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from pydantic_core import Url

from gui_protocol.errors import ActionError

_WEB_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_PATTERN_SYNTAX = re.compile(r"(?:(https?|wss?)://)?(\*|(?:\*\.)?[^\s/:*?#@\[\]\\,;]+|\[[\da-f:.]+\])(?::(\d+|\*))?/?")


class Origin(NamedTuple):
    scheme: str
    """A WebSocket has the scheme of its handshake."""
    host: str
    port: int

    def __str__(self) -> str:
        has_default_port = self.port == (443 if self.scheme == "https" else 80)
        return f"{self.scheme}://{self.host}" + f":{self.port}" * (not has_default_port)


def parse_origin(url: str) -> Origin | None:
    """Parses `url` as a browser does, so "0x7f.1" is 127.0.0.1. Returns None unless it is a valid web URL."""
    try:
        parsed = Url(url.removeprefix("blob:"))
    except ValueError:
        return None
    if parsed.scheme not in _WEB_SCHEMES or not parsed.host:
        return None
    return Origin(_WEB_SCHEMES[parsed.scheme], parsed.host.rstrip("."), parsed.port or 0)


@dataclass(frozen=True)
class OriginPattern:
    text: str
    scheme: str | None
    host: str
    """A host, "*.suffix" for its subdomains, or "*"."""
    port: int | None

    @classmethod
    def parse_text(cls, text: str) -> Self:
        """A pattern without a scheme matches any port unless it has one. With a scheme, the default port applies."""
        if match := _PATTERN_SYNTAX.fullmatch(text.strip().lower()):
            scheme, host, port = match.groups()
            wildcard = host[:2] if host.startswith("*") else ""
            authority = f"{host.removeprefix(wildcard) or 'any'}:{(port or '').strip('*')}"
            if origin := parse_origin(f"{scheme or 'http'}://{authority}"):
                has_port = port != "*" and (port or scheme)
                host = host if host == "*" else wildcard + origin.host
                return cls(text, scheme and origin.scheme, host, origin.port if has_port else None)
        message = f"{text!r} is not an origin such as https://example.org:8443, or a host such as *.example.org."
        raise ActionError("invalid_argument", message)

    @property
    def regex(self) -> str:
        """Matches "scheme://host:port", in Python and in JavaScript."""
        host = re.escape(self.host).replace(r"\*", ".+")
        return f"^{self.scheme or 'https?'}://{host}:{self.port or '[0-9]+'}$"

    def matches_origin(self, origin: Origin) -> bool:
        return bool(re.match(self.regex, f"{origin.scheme}://{origin.host}:{origin.port}"))
