"""Parses key names into surface-independent chords."""

import json
import re
import sys
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from gui_protocol.errors import ActionError

MODIFIERS = ("ctrl", "alt", "shift", "meta")
COMMAND_MODIFIER = "meta" if sys.platform == "darwin" else "ctrl"  # what `cmd+s` means here
CONTROL_KEYS = {"\n": "enter", "\t": "tab"}  # characters that are typed as keys
MAX_CHORDS = 200
_ACCENTS = {
    "grave": "\u0300",
    "acute": "\u0301",
    "circumflex": "\u0302",
    "tilde": "\u0303",
    "diaeresis": "\u0308",
    "cedilla": "\u0327",
}
_ACCENTED = re.compile(f"([a-zA-Z])({'|'.join(_ACCENTS)})")  # xdotool's eacute
_CODE_POINT = re.compile("U([0-9A-Fa-f]{4,5})")  # xdotool's U20AC
_TWO_WORD_NAME = re.compile(r"\b(page|arrow|caps|print) (?=(?:up|down|left|right|lock|screen)\b)", re.IGNORECASE)
_DASHED_MODIFIER = re.compile(r"\b(ctrl|control|alt|shift|cmd|meta|super)-(?=\S)", re.IGNORECASE)


class KeyCodes(TypedDict):
    """The codes of a named key on each platform."""

    web: str
    x11: int
    evdev: int
    windows: int
    mac: int | None
    aliases: list[str]


class Chord(NamedTuple):
    modifiers: tuple[str, ...]
    key: str
    """A name in `load_key_codes()`, or one character."""


@cache
def load_key_codes() -> dict[str, KeyCodes]:
    table: dict[str, KeyCodes] = json.loads(Path(__file__).with_name("key_codes.json").read_bytes())
    return table


@cache
def _load_aliases() -> dict[str, str]:
    names = {alias: name for name, codes in load_key_codes().items() for alias in (name, *codes["aliases"])}
    symbol_names: dict[str, str] = json.loads(Path(__file__).with_name("key_aliases.json").read_bytes())
    return names | symbol_names | dict.fromkeys(("cmd", "command", "⌘", "mod", "controlormeta"), COMMAND_MODIFIER)


def parse_keys(keys: str) -> list[Chord]:
    """Spaces separate chords, and `+` separates the keys of a chord."""
    text = _DASHED_MODIFIER.sub(r"\1+", _TWO_WORD_NAME.sub(r"\1", keys)).replace("ISO_Left_Tab", "shift+tab")
    chords: list[list[str]] = []
    expects_key = False
    for token in re.findall(r"\+|[^\s+]+", text):
        if expects_key:
            chords[-1].append(_parse_key(token))
            expects_key = False
        elif token == "+" and chords and chords[-1][-1] in MODIFIERS:
            expects_key = True
        else:
            chords.append([_parse_key(token)])
    if expects_key or not 0 < len(chords) <= MAX_CHORDS:
        raise ActionError(
            "invalid_argument",
            f"Give from 1 to {MAX_CHORDS} keys or whole chords, such as `ctrl+s` or `tab tab enter`.",
        )
    if re.search(r"[^\s+]\+[^\s+]", text) and ["+"] in chords:
        raise ActionError(
            "invalid_argument", f"Only {', '.join(MODIFIERS)} can be held with `+`. Separate other keys with spaces."
        )
    return [_build_chord(chord[:-1], chord[-1]) for chord in chords]


def parse_modifiers(names: str) -> tuple[str, ...]:
    modifiers = tuple(dict.fromkeys(_parse_key(name) for name in re.findall(r"[^\s+,]+", names)))
    if not set(modifiers) <= set(MODIFIERS):
        raise ActionError("invalid_argument", f"The modifiers are {', '.join(MODIFIERS)}.")
    return modifiers


def _build_chord(modifiers: list[str], key: str) -> Chord:
    # "Ctrl+S" is how menus write ctrl+s; it does not imply shift.
    return Chord(tuple(dict.fromkeys(modifiers)), key.lower() if modifiers and len(key.lower()) == 1 else key)


def _parse_key(token: str) -> str:
    if name := _load_aliases().get(re.sub(r"[-_]", "", token.lower())):
        return name
    character = token
    if match := _ACCENTED.fullmatch(token):
        character = unicodedata.normalize("NFC", match[1] + _ACCENTS[match[2]])
    elif match := _CODE_POINT.fullmatch(token):
        character = chr(int(match[1], 16))
    if len(character) == 1 and character.isprintable():
        return character
    raise ActionError(
        "invalid_argument",
        f"There is no key {token[:40]!r}, so nothing was pressed. Use one character or one of: "
        f"{' '.join(load_key_codes())}. To enter text, use `type`.",
    )
