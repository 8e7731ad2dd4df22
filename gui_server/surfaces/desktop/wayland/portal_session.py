"""A RemoteDesktop session of the desktop portal, with the user's consent stored as a restore token."""

import asyncio
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dbus_fast import Message, MessageType, Variant

from grounding import Box
from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.dbus_client import DBusCallError, DBusClient, get_session_bus_address

_SERVICE, _PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
_REMOTE_DESKTOP, _SCREEN_CAST = "org.freedesktop.portal.RemoteDesktop", "org.freedesktop.portal.ScreenCast"
_RESPONSE_RULE = "type='signal',interface='org.freedesktop.portal.Request',member='Response'"
_KEYBOARD_AND_POINTER, _MONITOR_SOURCE, _PERSIST_UNTIL_REVOKED = 3, 1, 2
_CALL_TIMEOUT = 30.0  # seconds, including the portal's activation
_CONSENT_TIMEOUT = 60.0  # seconds


class Stream(NamedTuple):
    node_id: int
    box: Box


class PortalSession:
    """The portal ends the session, and the compositor releases its keys and buttons, when the bus disconnects."""

    def __init__(self) -> None:
        state_directory = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        self._token_path = state_directory / "clicksight" / "portal-restore-token"
        self._responses: asyncio.Queue[Message] = asyncio.Queue()
        try:
            self._client = DBusClient(get_session_bus_address(), _SERVICE, _PATH, _CALL_TIMEOUT, auto_start=True)
            try:
                self.streams = self._start_session()
            except BaseException:
                self.close()
                raise
        except DBusCallError as error:
            raise ActionError(
                "surface_unavailable",
                f"This compositor needs the RemoteDesktop portal, which failed ({error}). Install xdg-desktop-portal "
                "with its GNOME or KDE backend, and check DBUS_SESSION_BUS_ADDRESS in this server's `env`.",
            ) from error

    def send_event(self, member: str, signature: str, *arguments: float) -> None:
        self._call_session_method(f"{_REMOTE_DESKTOP}.{member}", signature, *arguments)

    def open_pipewire_remote(self) -> int:
        """Returns a file descriptor, which the caller must close."""
        reply = self._call_session_method(f"{_SCREEN_CAST}.OpenPipeWireRemote", "")
        return int(reply.unix_fds[reply.body[0]])

    def close(self) -> None:
        self._client.close()

    def _call_session_method(self, method: str, signature: str, *arguments: float) -> Message:
        try:
            return self._client.call_method(method, f"oa{{sv}}{signature}", self._handle, {}, *arguments)
        except DBusCallError:
            # The user may have stopped the session, so the next one must ask again.
            self._token_path.unlink(missing_ok=True)
            self.close()
            raise

    def _start_session(self) -> list[Stream]:
        bus_name = "org.freedesktop.DBus"
        self._client.send_message(
            Message(bus_name, "/org/freedesktop/DBus", bus_name, "AddMatch", signature="s", body=[_RESPONSE_RULE])
        )
        self._client.bus.add_message_handler(self._queue_response)
        results = self._send_request(f"{_REMOTE_DESKTOP}.CreateSession", "", session_handle_token=_create_token())
        self._handle: str = results["session_handle"]
        # Version 1 of the interface ignores `persist_mode` and `restore_token`, and asks each time.
        options = {"types": Variant("u", _KEYBOARD_AND_POINTER), "persist_mode": Variant("u", _PERSIST_UNTIL_REVOKED)}
        with suppress(OSError, ValueError):
            options["restore_token"] = Variant("s", self._token_path.read_text())
            self._token_path.unlink()  # it is valid once, and the portal rejects a malformed one
        self._send_request(f"{_REMOTE_DESKTOP}.SelectDevices", "o", self._handle, **options)
        sources = {"types": Variant("u", _MONITOR_SOURCE), "multiple": Variant("b", True)}
        self._send_request(f"{_SCREEN_CAST}.SelectSources", "o", self._handle, **sources)
        results = self._send_request(f"{_REMOTE_DESKTOP}.Start", "os", self._handle, "")
        if ~results.get("devices", 0) & _KEYBOARD_AND_POINTER or not results.get("streams"):
            message = "The user must allow remote interaction and share a monitor. The next call asks again."
            raise ActionError("denied", message)
        if restore_token := results.get("restore_token"):
            with suppress(OSError):  # without a writable home, the next session asks again
                self._token_path.parent.mkdir(parents=True, exist_ok=True)
                self._token_path.touch(0o600)
                self._token_path.write_text(restore_token)
        return [_parse_stream(*stream) for stream in results["streams"]]

    def _send_request(self, method: str, signature: str, *arguments: str, **options: Variant) -> dict[str, Any]:
        """Returns the results of the request's Response signal."""
        options["handle_token"] = _create_token()
        reply = self._client.call_method(method, f"{signature}a{{sv}}", *arguments, options)
        try:
            status, results = self._client.run_coroutine(self._wait_for_response(reply), _CONSENT_TIMEOUT)
        except DBusCallError:
            message = f"The user did not answer the desktop's dialog within {_CONSENT_TIMEOUT:g} s. Ask them."
            raise ActionError("denied", message) from None
        if status:
            raise ActionError("denied", "The user or the desktop denied remote control. The next call asks again.")
        return {name: variant.value for name, variant in results.items()}

    def _queue_response(self, message: Message) -> None:
        if message.message_type == MessageType.SIGNAL and message.member == "Response":
            self._responses.put_nowait(message)

    async def _wait_for_response(self, reply: Message) -> list[Any]:
        while True:
            response = await self._responses.get()
            if (response.sender, response.path) == (reply.sender, reply.body[0]):
                return list(response.body)


def _create_token() -> Variant:
    return Variant("s", f"clicksight_{secrets.token_hex(8)}")


def _parse_stream(node_id: int, properties: dict[str, Variant]) -> Stream:
    x, y = properties["position"].value if "position" in properties else (0, 0)
    return Stream(node_id, Box(0, 0, *properties["size"].value).apply_offset(x, y))
