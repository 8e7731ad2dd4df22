"""A headless sway, and programs on it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.processes import wait_until
from support.x_display import Display, build_isolated_env

_CONFIG = """xwayland disable
output * mode 1280x720
for_window [app_id="galculator"] floating enable
"""
# The bus activates only AT-SPI: a portal would delay each program's start.
_BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={0}/session-bus</listen><servicedir>{0}/services</servicedir>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


class WaylandDisplay(Display):
    def __init__(self, home):
        # sway refuses to run as root, and another user cannot access pytest's directories.
        self.directory = Path(tempfile.mkdtemp(prefix="sway-"))
        (config := self.directory / "config").write_text(_CONFIG)
        credentials = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}
        if credentials:
            shutil.chown(self.directory, "nobody")
        self.env = build_isolated_env(home) | {
            "XDG_RUNTIME_DIR": str(self.directory),
            "SWAYSOCK": str(self.directory / "ipc"),
        }
        variables = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "HOME": str(self.directory)}
        command = ["sway", "--unsupported-gpu", "--config", config]
        options = {"env": self.env | variables, "cwd": self.directory, "stderr": subprocess.DEVNULL}
        self.programs = [subprocess.Popen(command, **options, **credentials)]
        wait_until(lambda: "HEADLESS" in self.run_command("swaymsg", "-t", "get_outputs"))
        self.env["WAYLAND_DISPLAY"] = next(self.directory.glob("wayland-?")).name

    def start_accessibility_bus(self):
        (services := self.directory / "services").mkdir()
        Path("/usr/share/dbus-1/services/org.a11y.Bus.service").copy_into(services)
        (config := self.directory / "bus.conf").write_text(_BUS_CONFIG.format(self.directory))
        del self.env["NO_AT_BRIDGE"]
        command = ("dbus-daemon", f"--config-file={config}", "--nofork", "--print-address")
        daemon = self.start_program(*command, stdout=subprocess.PIPE)
        with daemon.stdout:  # the services inherit the pipe, so it would not reach EOF when the daemon exits
            self.env["DBUS_SESSION_BUS_ADDRESS"] = daemon.stdout.readline().decode().strip()
        daemon.stdout = None

    def close(self):
        super().close()
        shutil.rmtree(self.directory)
