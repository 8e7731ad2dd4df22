"""Replaces an active input method with a keyboard layout, because it would convert typed Latin letters.

Text Input Source Services needs a main thread, and reports an outdated source in a process without a run loop. This
file therefore runs as a child process, with the standard library only. It restores the input method when its stdin
closes, which also happens if the server is killed.
"""

import ctypes
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_bool, c_int32, c_void_p
from typing import Any

_SWITCH_DELAY = 0.15  # seconds for the focused program to follow a change of source, or to read its last key events
_READY_LINE = b"ready\n"


class InputSourceError(Exception):
    """The keyboard layout could not be selected."""


@contextmanager
def suspend_input_method() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-IS", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if process.stdout.readline() != _READY_LINE:
            raise InputSourceError
        yield


@contextmanager
def select_keyboard_layout(carbon: Any, type_key: c_void_p, layout_type: c_void_p) -> Iterator[None]:
    """`type_key` is kTISPropertyInputSourceType, and `layout_type` is kTISTypeKeyboardLayout."""
    source = carbon.TISCopyCurrentKeyboardInputSource()
    if carbon.CFEqual(carbon.TISGetInputSourceProperty(source, type_key), layout_type):
        yield
        return
    if status := carbon.TISSelectInputSource(carbon.TISCopyCurrentASCIICapableKeyboardLayoutInputSource()):
        raise InputSourceError(f"TISSelectInputSource returned {status}.")
    try:
        time.sleep(_SWITCH_DELAY)
        yield
    finally:
        time.sleep(_SWITCH_DELAY)
        carbon.TISSelectInputSource(source)


def _load_carbon() -> ctypes.CDLL:
    carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
    for function, result_type, argument_count in (
        (carbon.TISCopyCurrentKeyboardInputSource, c_void_p, 0),
        (carbon.TISCopyCurrentASCIICapableKeyboardLayoutInputSource, c_void_p, 0),
        (carbon.TISGetInputSourceProperty, c_void_p, 2),
        (carbon.TISSelectInputSource, c_int32, 1),
        (carbon.CFEqual, c_bool, 2),
    ):
        function.restype, function.argtypes = result_type, [c_void_p] * argument_count
    return carbon


def _suspend_until_eof() -> None:
    carbon = _load_carbon()
    constants = (c_void_p.in_dll(carbon, name) for name in ("kTISPropertyInputSourceType", "kTISTypeKeyboardLayout"))
    with select_keyboard_layout(carbon, *constants):
        sys.stdout.buffer.write(_READY_LINE)
        sys.stdout.buffer.flush()
        sys.stdin.buffer.read()


if __name__ == "__main__":
    _suspend_until_eof()
