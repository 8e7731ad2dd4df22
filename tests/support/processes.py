"""Runs the CLI and inspects processes."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLICKSIGHT = shutil.which("clicksight", path=sysconfig.get_path("scripts"))
HEADLESS_ENV = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
BROWSER_FLAGS = shlex.split(
    "--no-sandbox --no-first-run --disable-background-networking --disable-component-update --disable-sync --disable-quic "
    "--test-type --password-store=basic --use-mock-keychain"
)
THIRD_PARTY_DIRECTORY = Path(sys.prefix) / "others"


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.03)
    return value


def run_cli(*arguments, env=HEADLESS_ENV, cwd=None):
    return subprocess.run(
        [CLICKSIGHT, *map(str, arguments)], input="", capture_output=True, text=True, env=env, cwd=cwd
    )


@contextmanager
def start_listener(tmp_path, *arguments, token="sesame", env=HEADLESS_ENV):
    """Runs a command on a free port, and gives its address, its log and its process."""
    log = tmp_path / "log"
    command = [CLICKSIGHT, *map(str, arguments), "--port", "0"]
    with (
        log.open("w") as out,
        subprocess.Popen(command, stderr=out, env=env | {"CLICKSIGHT_TOKEN": token}) as process,
    ):
        try:
            yield wait_until(lambda: re.search(r"Listening on (\S+)", log.read_text()))[1], log, process
        finally:
            process.terminate()


def list_descendants(pid):
    listed = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True, text=True).stdout
    children = [int(n) for n in listed.split()]
    return children + [n for child in children for n in list_descendants(child)]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state) and not state.startswith("Z")
