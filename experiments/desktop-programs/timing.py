"""Measures the CPU time of observing LibreOffice Calc, with the accessibility tree and by vision alone.

The time is that of this process and of all its descendants, so it includes Calc's answers and the bus.
"""

import json
import os
import statistics
import subprocess
import time
from copy import replace
from pathlib import Path

from jobs import PROGRAMS
from run import start_program

from gui_server.scripting import ScriptClient

SCENARIOS = {
    "unchanged screen": [""] * 8,
    "after a cursor move": ["Down", "Right"] * 4,
    "after a cell edit": [f"{digit} Return" for digit in "12345678"],
    "after a menu opens or closes": ["alt+o", "Escape", "alt+d", "Escape", "alt+e", "Escape", "alt+i", "Escape"],
}


def measure_cpu_seconds(process_id: int) -> float:
    try:
        tasks = list(Path(f"/proc/{process_id}/task").iterdir())
        seconds = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
        children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    except OSError:
        return 0
    return seconds + sum(map(measure_cpu_seconds, children))


def measure_observation(desktop: ScriptClient, keys: str) -> float:
    """The keys are sent by another program, so that only the observation is measured."""
    if keys:
        subprocess.run(["xdotool", "key", *keys.split()], check=True)
        time.sleep(1)
    start = measure_cpu_seconds(os.getpid())
    desktop.elements()
    return measure_cpu_seconds(os.getpid()) - start


def main() -> None:
    results: dict[str, dict[str, int]] = {}
    for sight in ("auto", "pixels"):
        with start_program(replace(PROGRAMS["calc"], ready_text="Bolt"), sight=sight) as (desktop, _):
            subprocess.run(["xdotool", "getactivewindow", "windowsize", "1366", "740"], check=True)
            time.sleep(3)
            desktop.elements()
            for name, steps in SCENARIOS.items():
                seconds = statistics.median(measure_observation(desktop, keys) for keys in steps)
                results.setdefault(name, {})[sight] = round(1000 * seconds)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
