"""A private Xvfb desktop that runs one program, isolated from the user's pointer and keyboard."""

import asyncio
import os
import secrets
import shlex
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gui_protocol.errors import ActionError

if TYPE_CHECKING:
    from gui_server.surfaces.desktop.x11.driver import X11Driver

_WINDOW_MANAGERS = ("openbox", "xfwm4", "fluxbox", "icewm", "metacity", "marco")
_STARTUP_TIMEOUT = 30.0  # seconds
# Through the user's compositor or session bus, a program would open its window on the real desktop.
_ISOLATION_VARIABLES = {
    "WAYLAND_DISPLAY": "",
    "SESSION_MANAGER": "",
    "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    "XDG_SESSION_TYPE": "x11",
    "GDK_BACKEND": "x11",
    "QT_QPA_PLATFORM": "xcb",
    "AT_SPI_BUS_ADDRESS": "",
}
_ACCESSIBILITY_VARIABLES = {
    "NO_AT_BRIDGE": "",
    "GTK_A11Y": "",
    "GTK_MODULES": "gail:atk-bridge",  # GTK 2
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "ACCESSIBILITY_ENABLED": "1",  # Chromium and Electron
}
_ACCESSIBILITY_SERVICE = "dbus-1/services/org.a11y.Bus.service"
# The bus activates no other service: a portal or a keyring would reach the user's session, or delay programs.
_BUS_CONFIG = """<busconfig><type>session</type><auth>EXTERNAL</auth><listen>unix:dir={0}</listen>
<servicedir>{0}/services</servicedir><policy context="default"><allow own="*"/>
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/></policy></busconfig>"""
# Reads EOF when this process exits for any reason, then kills its own process group.
_WATCHDOG_SCRIPT = 'read _; rm -r "$0"; trap "" TERM; kill 0; sleep 2; kill -9 0'


class VirtualDesktop:
    """While it runs, DISPLAY and XAUTHORITY in `os.environ` refer to it."""

    def __init__(self, program: str, size: tuple[int, int]) -> None:
        try:
            self._program = shlex.split(program)
        except ValueError as error:
            raise ActionError(
                "invalid_argument", f"The virtual desktop's program is not a valid command line: {error}."
            ) from None
        self._window_manager = next(filter(shutil.which, _WINDOW_MANAGERS), "")
        if sys.platform != "linux" or not shutil.which("Xvfb") or not self._window_manager:
            raise ActionError(
                "surface_unavailable",
                "A virtual desktop needs Linux, Xvfb and a window manager. "
                "On Debian or Ubuntu: sudo apt-get install xvfb openbox",
            )
        if self._program and not shutil.which(self._program[0]):
            raise ActionError(
                "invalid_argument", f"There is no program {self._program[0]!r} to start on the virtual desktop."
            )
        self._size = size
        self._processes: list[subprocess.Popen[bytes]] = []  # the watchdog, the X server, then its clients
        self._saved_variables: dict[str, str | None] = {}
        self._has_started_programs = False

    @property
    def process_group(self) -> int:
        """The group that is killed when the desktop stops."""
        return self._processes[0].pid

    def start_server(self) -> None:
        """Does nothing if the X server is running."""
        if self._processes and self._processes[1].poll() is None:
            return
        self.stop_processes()
        if os.environ.get("CLICKSIGHT_VIRTUAL") == str(os.getpid()):
            raise ActionError(
                "busy", "This process already has a virtual desktop. Close it first, or use another process."
            )
        self._directory = directory = Path(tempfile.mkdtemp(prefix="clicksight-"))
        self._spawn_process("sh", "-c", _WATCHDOG_SCRIPT, str(directory), stdin=subprocess.PIPE)
        (authority := directory / "authority").write_bytes(_build_authority_entry())
        screen = "{}x{}x24".format(*self._size)
        options = ("-displayfd", "1", "-screen", "0", screen, "-nolisten", "tcp", "-noreset", "-auth", str(authority))
        server = self._spawn_process("Xvfb", *options, stdout=subprocess.PIPE)
        assert server.stdout
        if not (display_number := server.stdout.readline().strip().decode()):
            self.stop_processes()
            raise ActionError(
                "surface_unavailable", "Xvfb exited during startup. Run it in a terminal to see its error."
            )
        authority.write_bytes(_build_authority_entry(authority.read_bytes()[-16:], display_number))
        variables = _ISOLATION_VARIABLES | {
            "DISPLAY": f":{display_number}",
            "XAUTHORITY": str(authority),
            "CLICKSIGHT_VIRTUAL": str(os.getpid()),
        }
        self._saved_variables = {name: os.environ.get(name) for name in variables | _ACCESSIBILITY_VARIABLES}
        _set_variables(variables)
        self._start_accessibility_bus()

    def start_programs(self, driver: X11Driver) -> None:
        """Starts the window manager and the program once, and waits for an active window."""
        if self._has_started_programs:
            return
        self._has_started_programs = True
        deadline = time.monotonic() + _STARTUP_TIMEOUT
        for command, is_ready in (
            ([self._window_manager], driver.has_window_manager),
            (self._program, driver.has_active_window),
        ):
            process = self._spawn_process(*command) if command else None
            while process and not is_ready() and time.monotonic() < deadline:
                if status := process.poll():
                    self.stop_processes()
                    raise ActionError(
                        "surface_unavailable", f"{command[0]} exited with status {status} on the virtual desktop."
                    )
                time.sleep(0.02)

    def stop_processes(self) -> None:
        _set_variables(self._saved_variables)
        self._has_started_programs = False
        processes, self._processes, self._saved_variables = self._processes, [], {}
        if processes and processes[0].stdin:
            processes[0].stdin.close()
        for process in processes[1:]:
            process.communicate()
        if processes:  # all other processes have exited, so skip the watchdog's delay
            with suppress(ProcessLookupError):
                os.killpg(processes[0].pid, signal.SIGKILL)
            processes[0].wait()
            shutil.rmtree(self._directory, ignore_errors=True)

    def _start_accessibility_bus(self) -> None:
        """Starts a private session bus with AT-SPI on it. Without D-Bus or at-spi2-core, vision parses everything."""
        from gui_server.surfaces.desktop.accessibility.atspi.bus import set_accessibility_enabled
        from gui_server.surfaces.desktop.accessibility.tree import TreeError

        data_directories = [*os.environ.get("XDG_DATA_DIRS", "").split(":"), "/usr/local/share", "/usr/share"]
        services = (Path(directory, _ACCESSIBILITY_SERVICE) for directory in data_directories if directory)
        if not (service := next(filter(Path.exists, services), None)) or not shutil.which("dbus-daemon"):
            return
        (self._directory / "services").mkdir()
        service.copy_into(self._directory / "services")
        (config := self._directory / "bus.conf").write_text(_BUS_CONFIG.format(self._directory))
        # The AT-SPI launcher inherits these, and so leaves the user's socket and settings alone.
        isolation = (f"XDG_RUNTIME_DIR={self._directory}", "GSETTINGS_BACKEND=memory")
        options = (f"--config-file={config}", "--nofork", "--print-address")
        daemon = self._spawn_process("env", *isolation, "dbus-daemon", *options, stdout=subprocess.PIPE)
        assert daemon.stdout
        with daemon.stdout:  # the services inherit the pipe, so it would not reach EOF when the daemon exits
            address = daemon.stdout.readline().strip().decode()
        daemon.stdout = None
        if address:
            _set_variables(_ACCESSIBILITY_VARIABLES | {"DBUS_SESSION_BUS_ADDRESS": address})
            with suppress(TreeError, TimeoutError):
                asyncio.run(asyncio.wait_for(set_accessibility_enabled(address, True), _STARTUP_TIMEOUT))

    def _spawn_process(self, *command: str, **pipes: Any) -> subprocess.Popen[bytes]:
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | pipes
        env = {name: value for name, value in os.environ.items() if not name.startswith("CLICKSIGHT_")}
        process_group = self._processes[0].pid if self._processes else 0
        self._processes.append(subprocess.Popen(command, env=env, process_group=process_group, **streams))
        return self._processes[-1]


def _build_authority_entry(cookie: bytes = b"", display_number: str = "") -> bytes:
    """Returns a local Xauthority entry. The server reads only `cookie`, before `display_number` is known."""
    fields = (
        os.uname().nodename.encode(),
        display_number.encode(),
        b"MIT-MAGIC-COOKIE-1",
        cookie or secrets.token_bytes(16),
    )
    return struct.pack(">H", 256) + b"".join(struct.pack(">H", len(field)) + field for field in fields)


def _set_variables(values: dict[str, str] | dict[str, str | None]) -> None:
    for name, value in values.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)
