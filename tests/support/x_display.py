"""An X display, and programs on it."""

import json
import subprocess
import sys
from contextlib import contextmanager

from support.processes import HEADLESS_ENV, ROOT, wait_until


def build_isolated_env(home):
    return {name: value for name, value in HEADLESS_ENV.items() if not name.startswith(("XDG_", "XAUTH", "IBUS_"))} | {
        "HOME": str(home),
        "LC_ALL": "C.UTF-8",
        "NO_AT_BRIDGE": "1",
        "GSETTINGS_BACKEND": "memory",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }


class Display:
    """Xvfb with a window manager, and a home of its own."""

    def __init__(self, home, size="1280x800", number=None):
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
        command += [number] * bool(number)
        self.programs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)]
        self.env = build_isolated_env(home) | {"DISPLAY": f":{int(self.programs[0].stdout.readline())}"}
        self.start_program("openbox")
        wait_until(lambda: "window id" in self.run_command("xprop", "-root", "_NET_SUPPORTING_WM_CHECK"))

    def run_command(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def start_program(self, *command, title=None, stdout=subprocess.DEVNULL):
        self.programs.append(subprocess.Popen(command, env=self.env, stdout=stdout, stderr=subprocess.DEVNULL))
        if title:
            wait_until(lambda: title in self.run_command("xdotool", "getactivewindow", "getwindowname"))
        return self.programs[-1]

    def close(self):
        for program in reversed(self.programs):
            program.terminate()
            program.communicate()


@contextmanager
def record_events(display, tmp_path, dot=(300, 200)):
    log = tmp_path / "events"
    with log.open("w") as out:
        display.start_program(sys.executable, ROOT / "tests/support/event_recorder.py", *map(str, dot), stdout=out)
        wait_until(log.read_text)
        yield lambda: [row for row in map(json.loads, log.read_text().split("\n")[:-1]) if row != ["ready"]]


def get_pressed_inputs(display):
    code = "from Xlib.display import Display; d = Display(); print(sum(d.query_keymap()), d.screen().root.query_pointer().mask)"
    return display.run_command("env", "XAUTHORITY=/dev/null", sys.executable, "-c", code).splitlines()[-1]
