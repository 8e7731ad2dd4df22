"""Consent and restore tokens, against a mock of version 2 of the RemoteDesktop portal on a private bus."""

import subprocess
from contextlib import closing

import pytest
from anyio.from_thread import start_blocking_portal
from dbus_fast import Message, Variant
from dbus_fast.aio import MessageBus

from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.wayland.portal_session import PortalSession


class MockPortal:
    def __init__(self):
        self.prompt_count = self.token_count = self.prompt_status = 0
        self.device_mask, self.valid_token, self.device_options = 3, None, {}

    async def connect_bus(self, address):
        self.bus = await MessageBus(address).connect()
        self.bus.add_message_handler(self.handle_call)
        await self.bus.request_name("org.freedesktop.portal.Desktop")

    def handle_call(self, message):
        if message.path != "/org/freedesktop/portal/desktop":
            return None
        if message.member.startswith("Notify"):
            return Message.new_error(message, "org.freedesktop.DBus.Error.AccessDenied", "Invalid session")
        options = {name: variant.value for name, variant in message.body[-1].items()}
        status, results = 0, {}
        if message.member == "CreateSession":
            results = {"session_handle": Variant("s", "/session")}
        elif message.member == "SelectDevices":
            self.device_options = options
        elif message.member == "Start":
            status, results = self.start_session()
        path = f"/request/{options['handle_token']}"
        self.bus.send(
            Message.new_signal(path, "org.freedesktop.portal.Request", "Response", "ua{sv}", [status, results])
        )
        return Message.new_method_return(message, "o", [path])

    def start_session(self):
        is_restored = self.device_options.get("restore_token", "") == self.valid_token
        self.prompt_count += not is_restored
        streams = [[42, {"position": Variant("(ii)", [-800, 0]), "size": Variant("(ii)", [800, 600])}]]
        results = {"devices": Variant("u", self.device_mask), "streams": Variant("a(ua{sv})", streams)}
        if self.device_options.get("persist_mode") == 2:
            self.token_count += 1
            self.valid_token = f"token-{self.token_count}"
            results["restore_token"] = Variant("s", self.valid_token)
        return 0 if is_restored else self.prompt_status, results


@pytest.fixture
def portal(tmp_path, monkeypatch):
    config = '<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">{}</policy></busconfig>'
    (tmp_path / "bus.conf").write_text(
        config.format('<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>')
    )
    command = ["dbus-daemon", f"--config-file={tmp_path / 'bus.conf'}", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon, start_blocking_portal() as loop:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address := daemon.stdout.readline().strip())
            monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
            loop.call((portal := MockPortal()).connect_bus, address)
            yield portal
            loop.call(portal.bus.disconnect)
        finally:
            daemon.terminate()


def test_consent_is_remembered_until_session_is_stopped(portal, tmp_path):
    for _ in range(3):
        with closing(PortalSession()) as session:
            assert session.streams == [(42, (-800, 0, 0, 600))]
    assert portal.prompt_count == 1
    assert (tmp_path / "clicksight/portal-restore-token").stat().st_mode & 0o777 == 0o600
    with pytest.raises(ConnectionError, match="AccessDenied"):
        PortalSession().send_event("NotifyPointerButton", "iu", 0x110, 1)
    PortalSession().close()
    assert portal.prompt_count == 2


@pytest.mark.parametrize(("status", "device_mask", "expected"), [(1, 3, "denied"), (0, 0, "allow remote interaction")])
def test_denial_is_reported_and_not_remembered(portal, status, device_mask, expected):
    portal.prompt_status, portal.device_mask = status, device_mask
    for _ in range(2):
        with pytest.raises(ActionError, match=expected):
            PortalSession()
    assert portal.prompt_count == 2


def test_missing_portal_names_packages(portal, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    with pytest.raises(ActionError, match="Install xdg-desktop-portal"):
        PortalSession()
