"""Reads gettext catalogues."""

import gettext
import re
from pathlib import Path

_MARKUP = re.compile(r"<[^<>]+>|['\"“«„(]?%[-\d$.*#l]*[a-zA-Z]['\"”»“)]?|&\w+;")
_MNEMONIC = re.compile(r"(?:(?<!\w)|(?<=[^\x00-\x7f]))[_&](?=\w)")


def read_catalog(path: Path) -> list[tuple[str, str]]:
    """Return each singular message, without its context, and its translation."""
    with path.open("rb") as file:
        catalog = gettext.GNUTranslations(file)._catalog  # type: ignore[attr-defined]  # no public iterator
    return [(source.split("\x04")[-1], text) for source, text in catalog.items() if source and isinstance(source, str)]


def clean_message(message: str) -> str:
    """Remove markup, format specifiers and mnemonic prefixes."""
    return _MNEMONIC.sub("", _MARKUP.sub("", message))
