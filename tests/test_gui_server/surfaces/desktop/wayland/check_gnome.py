"""The portal driver on a headless Mutter with GNOME's portal backend. `scripts/test-gnome` runs this file."""

import string
from contextlib import closing

import pytest
from support.mcp_client import start_server
from support.processes import wait_until
from support.x_display import Display, build_isolated_env

# Acts as the user in the consent dialog. Debian's pyatspi needs the system's Python.
CONSENT_SCRIPT = """
import time, pyatspi
def find_nodes(predicate):
    return pyatspi.findAllDescendants(pyatspi.Registry.getDesktop(0), predicate)
while not (buttons := find_nodes(lambda node: "Share" in node.name and node.getRole() == pyatspi.ROLE_PUSH_BUTTON)):
    time.sleep(0.2)
for switch in find_nodes(lambda node: node.getRole() == pyatspi.ROLE_CHECK_BOX):
    if not switch.getState().contains(pyatspi.STATE_CHECKED):
        switch.queryAction().doAction(0)
time.sleep(0.5)
buttons[0].queryAction().doAction(0)
"""


class GnomeDisplay(Display):
    def __init__(self, home):
        (runtime_directory := home / "run").mkdir(0o700)
        bus_address = f"unix:path={runtime_directory}/bus"
        self.programs = []
        self.env = build_isolated_env(home) | {
            "XDG_RUNTIME_DIR": str(runtime_directory),
            "XDG_CURRENT_DESKTOP": "GNOME",
            "XDG_SESSION_TYPE": "wayland",
            "DBUS_SESSION_BUS_ADDRESS": bus_address,
            "DBUS_SYSTEM_BUS_ADDRESS": bus_address,
            "WAYLAND_DISPLAY": "wayland-0",
            "GSK_RENDERER": "cairo",
        }
        for socket_name, *command in (
            ("bus", "dbus-daemon", "--session", f"--address={bus_address}"),
            ("pipewire-0", "pipewire"),
            ("pipewire-0", "wireplumber"),
            ("wayland-0", "mutter", "--headless", "--no-x11", "--virtual-monitor", "1280x720"),
        ):
            self.start_program(*command)
            wait_until((runtime_directory / socket_name).exists, 60)
        self.run_command("gdbus", "wait", "--session", "--timeout", "60", "org.gnome.Mutter.RemoteDesktop")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def gnome(home):
    with closing(GnomeDisplay(home)) as display:
        yield display


@pytest.fixture(scope="module")
def desktop(gnome):
    gnome.start_program("/usr/bin/python3", "-c", CONSENT_SCRIPT)
    with start_server("--surface", "desktop", "--clipboard", env=gnome.env) as client:
        assert client.capture_image().size == (1280, 720)
        yield client


def test_calculator_computes_product(desktop):
    desktop("open", url="Galculator")
    desktop("wait", text="Calculator", timeout=30)
    for key in "7*8=":
        desktop("click", target=key)
    desktop("press", keys="ctrl+c")
    assert 'Clipboard: "56"' in desktop("clipboard")
    desktop("press", keys="ctrl+q")


def test_editor_saves_typed_and_pasted_text(gnome, desktop, home):
    (path := home / "note.txt").touch()
    gnome.start_program("mousepad", path)
    desktop("wait", text="Document", timeout=30)
    text = f"{string.punctuation} Mixed Case\tafter a tab\n"
    desktop("type", text=text)
    assert "layout lacks" in desktop.expect_error("type", text="ab你")
    assert "above U+FFFF" in desktop.expect_error("type", text="a" * 300 + "🙂")
    desktop("clipboard", text="café 你好 🙂")
    desktop("press", keys="ctrl+v")
    desktop("press", keys="ctrl+s")
    assert wait_until(path.read_text) == text + "café 你好 🙂"
