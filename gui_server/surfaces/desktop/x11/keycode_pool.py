"""Assigns unused keycodes to keysyms that the layout lacks."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from Xlib import X, Xatom

from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.x11.ping import ping_focused_window

_GRACE_PERIOD = 0.5  # seconds to wait for a program that does not support _NET_WM_PING
_FIRST_MEDIA_KEYCODE = 135  # higher keycodes are media keys, which are safe to read and write back
_TIMEOUT_MESSAGE = "The program is not responding. Wait for it, then type the rest."

type KeyStroke = tuple[int, bool]  # a keycode, and whether it needs shift


def read_keymap(display: Any) -> dict[int, list[int]]:
    first, last = display.display.info.min_keycode, display.display.info.max_keycode
    return dict(enumerate(map(list, display.get_keyboard_mapping(first, last - first + 1)), first))


class KeycodePool:
    """A program resolves a keycode when it processes the event, so the assignment must last until then.

    Assignments are stored in a root window property, so the next server process can release them after a crash.
    """

    def __init__(self, display: Any) -> None:
        self._display = display
        self._root = display.screen().root
        self._assignments_atom = display.get_atom("_CLICKSIGHT_LENT_KEYS")
        self._pending_codes: set[int] = set()  # assigned since the last `release_consumed_keycodes`
        self._last_key_time = 0.0

    def get_assigned_keycodes(self, rows: Mapping[int, Sequence[int]]) -> list[int]:
        """Excludes keycodes that the user has since remapped."""
        reply = self._root.get_full_property(self._assignments_atom, Xatom.CARDINAL)
        pairs = reply.value if reply else ()
        return [code for code, symbol in zip(pairs[::2], pairs[1::2], strict=True) if rows[code][0] == symbol]

    def assign_keycodes(self, symbols: Iterable[int]) -> dict[int, KeyStroke]:
        """Assigns as many `symbols` as fit, possibly overwriting earlier assignments."""
        rows = read_keymap(self._display)
        # Some toolkits treat keycode 8 as no key.
        unused_codes = [code for code, row in rows.items() if not any(row) and code > 8]
        codes = [code for code in unused_codes if code >= _FIRST_MEDIA_KEYCODE]
        if not codes and (codes := self.get_assigned_keycodes(rows)) and not self._wait_until_consumed():
            raise ActionError("timeout", _TIMEOUT_MESSAGE)
        if not (codes := codes or unused_codes[-1:]):
            raise ActionError(
                "surface_error", "The keyboard layout lacks a character and has no unused keycode for it."
            )
        pairs = list(dict.fromkeys(symbols))[: 2 * len(codes)]
        changes = {code: (pairs[n : n + 2] * 2)[:2] for code, n in zip(codes, range(0, len(pairs), 2), strict=False)}
        self._write_keymap(changes)
        self._pending_codes |= set(changes)
        # Chromium receives keymap changes and key events on separate connections, in either order.
        if ping_focused_window(self._display) is False:
            raise ActionError("timeout", _TIMEOUT_MESSAGE)
        return {symbol: (codes[n // 2], bool(n % 2)) for n, symbol in enumerate(pairs)}

    def mark_key_sent(self) -> None:
        self._last_key_time = time.monotonic()

    def release_consumed_keycodes(self) -> None:
        """Releases the pending keycodes if the program replies to a ping. Otherwise they stay until reassigned."""
        codes, self._pending_codes = self._pending_codes, set()
        if codes and ping_focused_window(self._display):
            self._write_keymap({code: [] for code in codes})

    def close(self) -> None:
        if self._last_key_time and (codes := self.get_assigned_keycodes(read_keymap(self._display))):
            self._wait_until_consumed()
            self._write_keymap({code: [] for code in codes})

    def _wait_until_consumed(self) -> bool:
        has_replied = ping_focused_window(self._display)
        if has_replied is None:
            time.sleep(max(0, self._last_key_time + _GRACE_PERIOD - time.monotonic()))
        return has_replied is not False

    def _write_keymap(self, changes: Mapping[int, list[int]]) -> None:
        """Sends one request, because each request makes every X client reload the keymap."""
        rows = read_keymap(self._display)
        assigned_codes = {*self.get_assigned_keycodes(rows), *changes}
        for code, symbols in changes.items():
            rows[code] = symbols + [X.NoSymbol] * (len(rows[code]) - len(symbols))
        pairs = [value for code in sorted(assigned_codes) if rows[code][0] for value in (code, rows[code][0])]
        self._root.change_property(self._assignments_atom, Xatom.CARDINAL, 32, pairs)
        self._display.change_keyboard_mapping(min(changes), [rows[n] for n in range(min(changes), max(changes) + 1)])
        self._display.sync()
