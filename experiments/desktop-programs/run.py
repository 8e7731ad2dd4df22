"""Runs jobs in real desktop programs by names alone, and judges each by the files that the program saved.

A job is done if no call failed and its judge accepts. It is a false success if no call failed and its judge rejects.
A program starts once, on a virtual desktop with an empty home directory, and again after a job that is not done.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from jobs import PROGRAMS, ROUND_NUMBERS
from jobs.definition import Job, Program

from gui_server import ActionError
from gui_server.scripting import ScriptClient
from gui_server.settings import ServerSettings, Sight

SAVE_TIMEOUT = 20  # seconds; Chromium writes its preferences every 10
SCREEN_SIZE = (1366, 768)


@contextmanager
def start_program(program: Program, sight: Sight = "auto") -> Iterator[tuple[ScriptClient, Path]]:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        chdir(home),
        patch.dict(os.environ, variables | {"HOME": home, "LC_ALL": "C.UTF-8"}, clear=True),
    ):
        for name, content in program.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)
        if program.setup_command:
            subprocess.run(shlex.split(program.setup_command), check=True, capture_output=True)
        with ScriptClient(ServerSettings("desktop", sight, virtual=program.command, viewport=SCREEN_SIZE)) as desktop:
            desktop.wait(program.ready_text, timeout=60)
            yield desktop, Path(home)


def is_accepted(job: Job, home: Path) -> bool:
    try:
        return bool(job.judge(home))
    except OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile:
        return False


def run_job(desktop: ScriptClient, home: Path, job: Job, is_verbose: bool) -> dict[str, Any]:
    if is_accepted(job, home):
        raise RuntimeError(f"The judge of {job.request!r} accepts the initial state.")
    error, transcript = None, []
    try:
        for method, arguments, options in job.steps:
            transcript.append(f"> {method} {arguments}")
            transcript.append(getattr(desktop, method)(*arguments, **options))
    except ActionError as exception:
        error = f"{transcript[-1]}: {exception}"
    deadline = time.monotonic() + SAVE_TIMEOUT * (error is None)
    while not (accepted := is_accepted(job, home)) and time.monotonic() < deadline:
        time.sleep(0.2)
    is_done = accepted and not error
    if is_verbose and not is_done:
        print(*transcript, error, sep="\n")
    return {"request": job.request, "done": is_done, "false_success": not accepted and not error, "error": error}


def run_program(name: str, options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    program, session = PROGRAMS[name], None
    with ExitStack() as stack:
        for number in options.jobs:
            session = session or stack.enter_context(start_program(program))
            if options.screenshots and number == options.jobs[0]:
                session[0].screenshot().save(options.screenshots / f"{name}.png")
            result = run_job(*session, program.jobs[number - 1], options.verbose)
            status = "done" if result["done"] else "FALSE SUCCESS" if result["false_success"] else "FAILED"
            print(f"{name} {number}: {status}. {result['request']}", flush=True)
            yield {"program": name, "round": ROUND_NUMBERS[name], "job": number} | result
            if not result["done"]:
                if options.screenshots:
                    session[0].screenshot().save(options.screenshots / f"{name}-{number}.png")
                stack.close()
                session = None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--jobs", nargs="+", type=int, choices=range(1, 6), default=range(1, 6))
    parser.add_argument("--out", type=Path, help="JSON file for the results")
    parser.add_argument(
        "--screenshots",
        type=lambda text: Path(text).resolve(),
        help="directory for first screens and failures",
    )
    parser.add_argument("--verbose", action="store_true", help="print the results of a failed job's calls")
    options = parser.parse_args()
    results = [result for name in options.programs for result in run_program(name, options)]
    done_count, false_count = (sum(result[key] for result in results) for key in ("done", "false_success"))
    print(f"{done_count} of {len(results)} jobs done, {false_count} false successes")
    if options.out:
        options.out.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
