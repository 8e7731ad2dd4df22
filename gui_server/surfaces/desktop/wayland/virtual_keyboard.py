"""Exact typing through zwp_virtual_keyboard_v1, whose keymap is independent of the user's layout."""

import tempfile
import time
from collections.abc import Sequence

from gui_server.surfaces.desktop.driver import HoldCallback
from gui_server.surfaces.desktop.wayland.connection import WaylandConnection
from gui_server.surfaces.desktop.wayland.driver import KEY_INTERVAL
from gui_server.surfaces.keys import CONTROL_KEYS, load_key_codes

KEYBOARD_MANAGER = "zwp_virtual_keyboard_manager_v1"
_CREATE_KEYBOARD = 0
_KEYMAP, _KEY, _MODIFIERS = 0, 1, 2
_XKB_V1_FORMAT = 1
_MODIFIER_MASKS = {"shift": 0x1, "ctrl": 0x4, "alt": 0x8, "meta": 0x40}
_LEVEL_MASKS = (0x0, 0x1, 0x80, 0x81)  # none, Shift, Mod5 (AltGr), both
# The US layout by rows: the XKB name prefix, the first evdev code, and the characters of levels 1 and 2.
_ROWS = (
    ("AE", 2, "1234567890-=", "!@#$%^&*()_+"),
    ("AD", 16, "qwertyuiop[]", "QWERTYUIOP{}"),
    ("AC", 30, "asdfghjkl;'", 'ASDFGHJKL:"'),
    ("AB", 44, "zxcvbnm,./", "ZXCVBNM<>?"),
)
_PRINTABLE_KEYS = [
    (f"{prefix}{index + 1:02}", first_code + index, "".join(characters))
    for prefix, first_code, *levels in _ROWS
    for index, characters in enumerate(zip(*levels, strict=True))
] + [("TLDE", 41, "`~"), ("BKSL", 43, "\\|")]
_KEYMAP_TEMPLATE = """xkb_keymap {{
xkb_keycodes {{ include "evdev" }}; xkb_types {{ include "complete" }}; xkb_compat {{ include "complete" }};
xkb_symbols {{ include "pc+us+inet(evdev)" {keys} }}; }};"""


class VirtualKeyboard:
    """Uses the US layout, with other characters on levels 3 and 4 of its printable keys.

    Chromium interprets a key by its code too, so a character must not be assigned to a code such as Escape's.
    A program receives a keymap in order with the key events, so a new keymap needs no delay.
    """

    def __init__(self, connection: WaylandConnection, seat: int) -> None:
        self._connection = connection
        manager = connection.bind_global(KEYBOARD_MANAGER)
        self._keyboard = connection.create_object()
        connection.send_request(manager, _CREATE_KEYBOARD, seat, self._keyboard)
        self._modifier_mask = 0
        self._base_strokes = {name: (codes["evdev"], 0) for name, codes in load_key_codes().items()}
        self._base_strokes |= {key: self._base_strokes[name] for key, name in (CONTROL_KEYS | {" ": "space"}).items()}
        for _, code, characters in _PRINTABLE_KEYS:
            self._base_strokes |= {character: (code, level) for level, character in enumerate(characters)}
        self._upload_keymap(())

    def set_modifier(self, name: str, down: bool) -> None:
        mask = _MODIFIER_MASKS[name]
        self._modifier_mask = self._modifier_mask | mask if down else self._modifier_mask & ~mask
        self._send_key(self._strokes[name][0], down)
        self._send_modifiers(0)
        self._connection.wait_for_roundtrip()

    def send_keys(self, keys: Sequence[str], hold_callback: HoldCallback | None = None) -> None:
        """Each of `keys` is a key name or one character."""
        for index, key in enumerate(keys):
            if key not in self._strokes:
                self._upload_keymap(keys[index:])
            code, level = self._strokes[key]
            self._send_modifiers(_LEVEL_MASKS[level])
            self._send_key(code, True)
            if hold_callback:
                self._send_modifiers(_LEVEL_MASKS[level] | _MODIFIER_MASKS.get(key, 0))
                hold_callback()
            self._send_key(code, False)
            self._send_modifiers(0)
            self._connection.wait_for_roundtrip()
            time.sleep(KEY_INTERVAL)

    def _send_key(self, code: int, down: bool) -> None:
        self._connection.send_request(self._keyboard, _KEY, time.monotonic_ns() // 1_000_000, code, down)

    def _send_modifiers(self, key_mask: int) -> None:
        """The compositor does not derive the modifier state from a virtual keyboard's key events."""
        self._connection.send_request(self._keyboard, _MODIFIERS, self._modifier_mask | key_mask, 0, 0, 0)

    def _upload_keymap(self, keys: Sequence[str]) -> None:
        """Assigns as many of the characters in `keys` as fit."""
        characters = [key for key in dict.fromkeys(keys) if key not in self._base_strokes]
        self._strokes, definitions = dict(self._base_strokes), []
        for index, (name, code, base_characters) in enumerate(_PRINTABLE_KEYS):
            if assigned := characters[2 * index : 2 * index + 2]:
                self._strokes |= {character: (code, level) for level, character in enumerate(assigned, 2)}
                symbols = ", ".join(f"U{ord(character):04X}" for character in (*base_characters, *assigned))
                definitions.append(f'replace key <{name}> {{ type = "FOUR_LEVEL", [ {symbols} ] }};')
        keymap = _KEYMAP_TEMPLATE.format(keys="\n".join(definitions)).encode() + b"\0"
        with tempfile.TemporaryFile(buffering=0) as file:
            descriptor = file.fileno()
            file.write(keymap)
            self._connection.send_request(self._keyboard, _KEYMAP, _XKB_V1_FORMAT, len(keymap), descriptor=descriptor)
