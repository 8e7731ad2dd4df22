"""Exact typing on X11, through XTEST and the live keymap."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from Xlib import X
from Xlib.ext.xtest import fake_input

from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.driver import HoldCallback
from gui_server.surfaces.desktop.errors import PartialInputError
from gui_server.surfaces.desktop.input_watchdog import InputWatchdog
from gui_server.surfaces.desktop.x11.keycode_pool import KeycodePool, KeyStroke, read_keymap
from gui_server.surfaces.keys import CONTROL_KEYS, load_key_codes


def get_keysym(key: str) -> int:
    key = CONTROL_KEYS.get(key, key)
    if key in load_key_codes():
        return load_key_codes()[key]["x11"]
    return ord(key) if ord(key) < 0x100 else 0x1000000 + ord(key)


class Keyboard:
    """Maps a keysym that the layout lacks to an unused keycode until the program has read it."""

    def __init__(self, display: Any, watchdog: InputWatchdog) -> None:
        self._display = display
        self._watchdog = watchdog
        self._chord_codes: set[int] = set()  # their releases may still be in Xlib's buffer
        self._root = display.screen().root
        self._keycode_pool = KeycodePool(display)

    def send_keysyms(
        self, keysyms: Sequence[int], modifiers: Sequence[str] = (), hold_callback: HoldCallback | None = None
    ) -> None:
        layout = self._read_layout()
        shift = layout[get_keysym("shift")][0]
        modifier_codes = [layout[get_keysym(name)][0] for name in modifiers]
        assigned: dict[int, KeyStroke] = {}
        with self._clear_modifiers(layout):
            for start, symbol in enumerate(keysyms):
                if symbol not in layout and symbol not in assigned:
                    try:
                        assigned = self._keycode_pool.assign_keycodes(s for s in keysyms[start:] if s not in layout)
                    except ActionError as error:
                        raise PartialInputError(error.failure, start) from error
                code, needs_shift = layout.get(symbol) or assigned[symbol]
                self._send_chord(
                    *modifier_codes,
                    *[shift] * (needs_shift and shift not in modifier_codes),
                    code,
                    hold_callback=hold_callback,
                )
                if symbol in assigned:
                    self._keycode_pool.mark_key_sent()
            self._keycode_pool.release_consumed_keycodes()

    def close(self) -> None:
        self._keycode_pool.close()

    def set_modifier(self, name: str, down: bool) -> None:
        code = self._read_layout()[get_keysym(name)][0]
        self._watchdog.mark_down("key", code)
        fake_input(self._display, X.KeyPress if down else X.KeyRelease, code)
        self._display.sync()
        if not down:
            self._watchdog.mark_up("key", code)

    def _send_chord(self, *codes: int, hold_callback: HoldCallback | None = None) -> None:
        self._chord_codes.update(codes)
        for code in codes:
            self._watchdog.mark_down("key", code)
            fake_input(self._display, X.KeyPress, code)
        if hold_callback:
            self._display.sync()
            hold_callback()
        for code in reversed(codes):
            fake_input(self._display, X.KeyRelease, code)

    def _read_layout(self) -> dict[int, KeyStroke]:
        """Returns the keystroke of each keysym in the active group."""
        rows = read_keymap(self._display)
        for code in self._keycode_pool.get_assigned_keycodes(rows):
            del rows[code]
        group = self._root.query_pointer().mask >> 13 & 3
        layout: dict[int, KeyStroke] = {}
        for code, symbols in rows.items():
            # The core keymap shows two groups. Keys such as Enter are the same in all of them.
            levels = symbols[2 * group : 2 * group + 2] if group < 2 else []
            if 0xFF00 <= symbols[0] <= 0xFFFF:
                levels = symbols[:1]
            for level, symbol in enumerate(levels):
                layout.setdefault(symbol, (code, bool(level)))
        return layout

    @contextmanager
    def _clear_modifiers(self, layout: dict[int, KeyStroke]) -> Iterator[None]:
        """Releases stuck modifiers, and disables Caps Lock within the context."""
        down = self._display.query_keymap()
        for codes in self._display.get_modifier_mapping():
            for code in codes:
                if code and down[code // 8] >> code % 8 & 1:
                    fake_input(self._display, X.KeyRelease, code)
        caps_lock = layout.get(get_keysym("capslock")) if self._root.query_pointer().mask & X.LockMask else None
        if caps_lock:
            self._send_chord(caps_lock[0])
        try:
            yield
        finally:
            if caps_lock and not self._root.query_pointer().mask & X.LockMask:
                self._send_chord(caps_lock[0])
            self._display.sync()
            self._watchdog.mark_up("key", *self._chord_codes)
            self._chord_codes.clear()
