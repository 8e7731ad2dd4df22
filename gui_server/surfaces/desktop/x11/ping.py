"""_NET_WM_PING: a reply proves that the focused program has processed all earlier events."""

import select
import time
from typing import Any

from Xlib import X
from Xlib.error import XError
from Xlib.protocol.event import ClientMessage

_PING_TIMEOUT = 5.0  # seconds


def ping_focused_window(display: Any) -> bool | None:
    """Returns True on a reply, False after `_PING_TIMEOUT`, and None if the window does not support pings."""
    ping, protocols = display.get_atom("_NET_WM_PING"), display.get_atom("WM_PROTOCOLS")
    root = display.screen().root
    window = _find_pingable_window(display, ping)
    if window is None:
        return None
    root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)  # Qt needs the second mask
    deadline = time.monotonic() + _PING_TIMEOUT
    timestamp = time.monotonic_ns() % (1 << 31)
    message = ClientMessage(window=window, client_type=protocols, data=(32, [ping, timestamp, window.id, 0, 0]))
    window.send_event(message, onerror=lambda *_: True)
    try:
        while time.monotonic() < deadline:
            window.get_attributes()
            if not display.pending_events():
                select.select([display], [], [], 0.05)
            for _ in range(display.pending_events()):
                event = display.next_event()
                if event.type == X.ClientMessage and list(event.data[1][:2]) == [ping, timestamp]:
                    return True
    except XError:  # the window was destroyed
        return True
    finally:
        root.change_attributes(event_mask=0)
    return False


def _find_pingable_window(display: Any, ping: int) -> Any:
    window = display.get_input_focus().focus
    try:
        while not isinstance(window, int) and window.id != display.screen().root.id:
            if ping in (window.get_wm_protocols() or ()):
                return window
            window = window.query_tree().parent
    except XError:  # the window was destroyed
        pass
    return None
