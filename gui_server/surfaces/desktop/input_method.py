"""Suspends IBus and Fcitx 5, which would convert typed Latin letters to another script."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from gui_server.surfaces.desktop.dbus_client import DBusCallError, DBusClient, get_session_bus_address

_CALL_TIMEOUT = 2.0  # seconds
_FORWARDING_DELAY = 0.1  # seconds for the program to forward its last key events to the input method
_IBUS = "org.freedesktop.IBus"
_IBUS_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "IBUS_ADDRESS")  # they select the daemon
_IBUS_LAYOUT_PREFIX, _IBUS_DIRECT_ENGINE = "xkb:", "xkb:us::eng"
_FCITX_CONTROLLER = "org.fcitx.Fcitx.Controller1"
_FCITX_ACTIVE_STATE = 2


@contextmanager
def suspend_input_method(wait_for_program: Callable[[], object] = lambda: None) -> Iterator[None]:
    """`wait_for_program` blocks until the focused program has received the keys. It runs only after a suspension."""
    with ExitStack() as stack:
        is_suspended = False
        for suspend_framework in (_suspend_ibus, _suspend_fcitx):
            with suppress(DBusCallError, subprocess.TimeoutExpired):  # that framework is not running
                is_suspended |= suspend_framework(stack)
        if is_suspended:
            stack.callback(time.sleep, _FORWARDING_DELAY)
            stack.callback(wait_for_program)
        yield


def _get_ibus_address() -> str:
    """The daemon replaces its address file when it starts, which changes the modification time of the directory."""
    config_directory = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    address_file = os.environ.get("IBUS_ADDRESS_FILE")
    directory = Path(address_file).parent if address_file else Path(config_directory, "ibus", "bus")
    modification_time = None
    with suppress(OSError):
        modification_time = directory.stat().st_mtime_ns
    return _query_ibus_address((directory, modification_time, *map(os.environ.get, _IBUS_VARIABLES)))


@lru_cache(maxsize=1)
def _query_ibus_address(cache_key: tuple[object, ...]) -> str:
    """Starting the process takes longer than typing a line."""
    if not shutil.which("ibus"):
        return ""
    return subprocess.run(
        ["ibus", "address"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_CALL_TIMEOUT
    ).stdout.strip()


def _suspend_ibus(stack: ExitStack) -> bool:
    if not (address := _get_ibus_address()).startswith("unix:"):
        return False
    client = stack.enter_context(closing(DBusClient(address, _IBUS, "/org/freedesktop/IBus", _CALL_TIMEOUT)))
    engine_name = client.call_method(f"{_IBUS}.GetGlobalEngine").body[0].value[2]  # of an IBusEngineDesc
    if engine_name.startswith(_IBUS_LAYOUT_PREFIX):
        return False
    stack.callback(_restore_state, client, f"{_IBUS}.SetGlobalEngine", "s", engine_name)
    client.call_method(f"{_IBUS}.SetGlobalEngine", "s", _IBUS_DIRECT_ENGINE)
    return True


def _suspend_fcitx(stack: ExitStack) -> bool:
    client = DBusClient(get_session_bus_address(), "org.fcitx.Fcitx5", "/controller", _CALL_TIMEOUT)
    stack.callback(client.close)
    if client.call_method(f"{_FCITX_CONTROLLER}.State").body[0] != _FCITX_ACTIVE_STATE:
        return False
    stack.callback(_restore_state, client, f"{_FCITX_CONTROLLER}.Activate")
    client.call_method(f"{_FCITX_CONTROLLER}.Deactivate")
    return True


def _restore_state(client: DBusClient, method: str, *arguments: str) -> None:
    with suppress(DBusCallError):  # the text has been typed, so the call must not fail
        client.call_method(method, *arguments)
