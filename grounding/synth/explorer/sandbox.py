"""Runs a program on a private X display, without network access and without the user's files. Linux only."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from grounding.errors import GroundingError
from grounding.synth.explorer.appearance import Appearance

_REQUIRED_PACKAGES = "bubblewrap xvfb openbox dbus-daemon at-spi2-core"
_SCREEN_SIZE = (1366, 800)  # at scale 1
_SYSTEM_DIRECTORIES = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt", "/etc", "/var/cache/fontconfig", "/var/lib")
_ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "GSETTINGS_BACKEND": "memory",
    "GIO_USE_VFS": "local",
    "GTK_MODULES": "gail:atk-bridge",
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "SAL_USE_VCLPLUGIN": "gtk3",
}


class Sandbox(NamedTuple):
    display_name: str
    bus_address: str
    program: subprocess.Popen[str]


def check_installed(program: str) -> None:
    for executable in ("bwrap", "Xvfb", "openbox", "dbus-daemon", program):
        if not shutil.which(executable):
            raise GroundingError(
                f"{executable} is not installed. Capturing needs the recipe's programs and: {_REQUIRED_PACKAGES}"
            )


@contextmanager
def start_sandbox(command: Sequence[str], appearance: Appearance) -> Iterator[Sandbox]:
    """Start `command` with a temporary home directory, the only host directory that it can write to.

    It can read the system directories, the directory of its executable, and the absolute paths among its arguments.
    """
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="home", ignore_cleanup_errors=True))
        width, height = (round(side * appearance.scale) for side in _SCREEN_SIZE)
        server = f"Xvfb -displayfd 1 -screen 0 {width}x{height}x24 -dpi 96 -nolisten tcp -noreset -extension GLX"
        display_index = _read_line(stack.enter_context(_run_process(server.split())), "Xvfb")
        environment = _ENVIRONMENT | appearance.write_settings(Path(home))
        environment |= {"HOME": home, "XDG_RUNTIME_DIR": home, "DISPLAY": f":{display_index}"}
        environment["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={home}/bus"
        display_socket = f"/tmp/.X11-unix/X{display_index}"
        prefix = _build_bwrap_command(home, [display_socket], environment)
        bus = ["dbus-daemon", "--session", "--nofork", "--print-address", f"--address=unix:path={home}/bus"]
        bus_address = _read_line(stack.enter_context(_run_process([*prefix, *bus])), "dbus-daemon under bwrap")
        stack.enter_context(_run_process([*prefix, "openbox"]))
        executable = Path(shutil.which(command[0]) or command[0]).absolute()
        paths = [str(executable.parent), *(argument for argument in command[1:] if argument.startswith("/"))]
        prefix = _build_bwrap_command(home, [display_socket, *paths], environment)
        program = stack.enter_context(_run_process([*prefix, str(executable), *command[1:]]))
        yield Sandbox(environment["DISPLAY"], bus_address, program)


def _build_bwrap_command(home: str, readable_paths: list[str], environment: dict[str, str]) -> list[str]:
    # The IPC namespace stays shared, because the MIT-SHM extension of X needs it.
    command = ["bwrap", "--unshare-user", "--unshare-net", "--unshare-pid", "--die-with-parent"]
    command += ["--cap-drop", "ALL", "--clearenv", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    for path in (*_SYSTEM_DIRECTORIES, *readable_paths):
        command += ["--ro-bind-try", path, path]
    for name, value in environment.items():
        command += ["--setenv", name, value]
    return [*command, "--bind", home, home, "--chdir", home, "--"]


@contextmanager
def _run_process(command: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        command, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def _read_line(process: subprocess.Popen[str], process_name: str) -> str:
    assert process.stdout
    if line := process.stdout.readline().strip():
        return line
    raise GroundingError(f"{process_name} exited with status {process.wait()} during startup.")
