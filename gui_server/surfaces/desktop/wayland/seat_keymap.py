"""Reads the characters that the compositor's keymap can produce, through libxkbcommon."""

import ctypes
import os
from contextlib import closing
from ctypes import POINTER, byref, c_uint32, c_void_p
from itertools import product

from gui_server.surfaces.desktop.wayland.connection import Event, WaylandConnection

_CAPABILITIES, _KEYBOARD_CAPABILITY, _GET_KEYBOARD = 0, 2, 1  # wl_seat
_TEXT_V1_FORMAT = 1
_KEYCODES = range(8, 256)
_LEVEL_COUNT = 3  # Mutter applies Shift or AltGr, but not both


def read_keysyms() -> dict[str, int]:
    """Returns the keysym of each character. Without a keyboard on the seat, assumes ASCII."""
    keymap_text = _read_keymap_text()
    return _parse_keymap(keymap_text) if keymap_text else {chr(code): code for code in range(0x20, 0x7F)}


def _read_keymap_text() -> bytes:
    capabilities = 0

    def handle_seat_event(event: Event) -> None:
        nonlocal capabilities
        if event.opcode == _CAPABILITIES:
            capabilities = event.read_int()

    with closing(WaylandConnection()) as connection:
        seat = connection.bind_global("wl_seat", handle_seat_event)
        connection.wait_for_roundtrip()
        if capabilities & _KEYBOARD_CAPABILITY:
            connection.send_request(seat, _GET_KEYBOARD, connection.create_object())
            connection.wait_for_roundtrip()
    keymap_text = b""
    while connection.received_descriptors:
        descriptor = connection.received_descriptors.popleft()
        keymap_text = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
        os.close(descriptor)
    return keymap_text


def _parse_keymap(keymap_text: bytes) -> dict[str, int]:
    xkb = ctypes.CDLL("libxkbcommon.so.0")
    xkb.xkb_context_new.restype = xkb.xkb_keymap_new_from_string.restype = c_void_p
    context = c_void_p(xkb.xkb_context_new(0))
    keymap = c_void_p(xkb.xkb_keymap_new_from_string(context, keymap_text, _TEXT_V1_FORMAT, 0))
    xkb.xkb_context_unref(context)
    if not keymap:
        raise ValueError("libxkbcommon rejected the compositor's keymap.")
    keysyms, symbols = dict[str, int](), POINTER(c_uint32)()
    for layout, level, keycode in product(range(xkb.xkb_keymap_num_layouts(keymap)), range(_LEVEL_COUNT), _KEYCODES):
        if xkb.xkb_keymap_key_get_syms_by_level(keymap, keycode, layout, level, byref(symbols)) == 1:
            is_keypad = 0xFF80 <= symbols[0] <= 0xFFBD
            if (code_point := xkb.xkb_keysym_to_utf32(symbols[0])) and not is_keypad:
                keysyms.setdefault(chr(code_point), symbols[0])
    xkb.xkb_keymap_unref(keymap)
    return keysyms
