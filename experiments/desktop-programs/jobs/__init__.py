"""Five jobs for each program. A job names its targets, and is judged by the files that the program saved.

From round 2 on, a round's jobs were written before its programs were first run; first_runs.json has that run.
"""

import pkgutil
from importlib import import_module

ROUNDS = {
    int(module.name.removeprefix("round_")): import_module(f"jobs.{module.name}").PROGRAMS
    for module in pkgutil.iter_modules(__path__)
    if module.name.startswith("round_")
}
PROGRAMS = {name: program for programs in ROUNDS.values() for name, program in programs.items()}
ROUND_NUMBERS = {name: number for number, programs in ROUNDS.items() for name in programs}
