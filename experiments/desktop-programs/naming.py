"""Counts the controls of each program's first screen that are listed with their name.

controls.json is model-labelled from the screenshots. It omits title bars, scroll bars, cells, swatches and the arrows
of split buttons. A control counts if an element's name starts with its label; each element counts for one control.
The names are counted twice: in the first listing, and after failed targets have made the server read the tooltips.
"""

import argparse
import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from jobs import PROGRAMS
from run import start_program

from gui_server import ActionError

ABSENT_PHRASE = "zebra quartz"
SCAN_COUNT = 5


def find_missing_labels(labels: list[str], names: list[str]) -> list[str]:
    remaining, missing = sorted((name.casefold() for name in names), key=len), []
    for label in sorted(labels, key=len, reverse=True):
        if name := next((name for name in remaining if name.startswith(label.casefold())), None):
            remaining.remove(name)
        else:
            missing.append(label)
    return missing


def list_names(program: str) -> dict[str, list[str]]:
    with start_program(PROGRAMS[program]) as (desktop, _):
        first_names = [element.text for element in desktop.elements()]
        for _ in range(SCAN_COUNT):
            with suppress(ActionError):
                desktop.move(ABSENT_PHRASE)
        return {"first listing": first_names, "after tooltips": [element.text for element in desktop.elements()]}


def main() -> None:
    controls = json.loads(Path(__file__).with_name("controls.json").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=controls, default=list(controls))
    named_counts, total_count = Counter[str](), 0
    for program in parser.parse_args().programs:
        labels = controls[program].split("|")
        total_count += len(labels)
        for stage, names in list_names(program).items():
            missing = find_missing_labels(labels, names)
            named_counts[stage] += len(labels) - len(missing)
            print(f"{program}, {stage}: {len(labels) - len(missing)} of {len(labels)}; missing {missing}", flush=True)
    for stage, count in named_counts.items():
        print(f"{stage}: {count} of {total_count} ({count / total_count:.1%})")


if __name__ == "__main__":
    main()
