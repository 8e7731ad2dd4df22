"""Reports held keys and buttons to a process that releases them if this process is killed."""

import json
import subprocess
import sys
from contextlib import suppress
from typing import Literal

type InputKind = Literal["key", "button"]

# Runs until EOF on stdin, and imports the driver only if the last line lists an input.
_WATCHDOG_SCRIPT = """
import json, sys
held_inputs = []
for line in sys.stdin:
    held_inputs = json.loads(line)
if held_inputs:
    from gui_server.surfaces.desktop.driver_selection import create_driver
    driver = create_driver(None)
    for kind, code in reversed(held_inputs):
        driver.release_input(kind, code)
    driver.close()
"""


class InputWatchdog:
    """Call `mark_down` before a press is sent, and `mark_up` after the system has received its release."""

    def __init__(self) -> None:
        self._held_inputs: list[tuple[InputKind, int]] = []
        self._process: subprocess.Popen[bytes] | None = None

    def mark_down(self, kind: InputKind, code: int) -> None:
        if (kind, code) not in self._held_inputs:
            self._write_state([*self._held_inputs, (kind, code)])

    def mark_up(self, kind: InputKind, *codes: int) -> None:
        remaining = [held for held in self._held_inputs if held[0] != kind or held[1] not in codes]
        if remaining != self._held_inputs:
            self._write_state(remaining)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()

    def _write_state(self, held_inputs: list[tuple[InputKind, int]]) -> None:
        self._held_inputs = held_inputs
        if not self._process or self._process.poll() is not None:
            # A separate session or console survives a signal to this process's group.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _WATCHDOG_SCRIPT],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the next call restarts the process
            self._process.stdin.write(json.dumps(held_inputs).encode() + b"\n")
