"""Output that the commands share. Results go to stdout; errors and progress go to stderr."""

import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, Task

_MIN_LOG_INTERVAL, _MAX_LOG_INTERVAL = 5, 60  # seconds; the interval grows with the elapsed time


def print_error(error: Exception) -> None:
    print(f"clicksight: {error}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


@contextmanager
def create_progress_bar() -> Iterator[Progress]:
    """Shows a bar on a terminal. If stderr is not one, prints a line with the same figures at intervals."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console, is_finished = Console(stderr=True), threading.Event()
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        disable=not console.is_terminal,
        speed_estimate_period=600,  # a shard or a batch of model requests can take minutes
        redirect_stdout=sys.stdout.isatty(),  # else results would go to stderr
    )
    if bar.disable:
        threading.Thread(target=_log_progress, args=(bar, is_finished), daemon=True).start()
    try:
        with bar:
            yield bar
    finally:
        is_finished.set()


def track_progress[Item](items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    with create_progress_bar() as bar:
        task = bar.add_task(description, total=total)
        for item in items:
            bar.advance(task)
            yield item


def _log_progress(bar: Progress, is_finished: threading.Event) -> None:
    interval: float = _MIN_LOG_INTERVAL
    while not is_finished.wait(interval):
        for task in bar.tasks:
            if task.visible:
                print(_format_progress(task), file=sys.stderr, flush=True)
        interval = min(_MAX_LOG_INTERVAL, interval * 1.1)


def _format_progress(task: Task) -> str:
    count = f" ({task.completed:.0f} of {task.total:.0f})" if task.total and task.total > 1 else ""
    remaining = task.time_remaining
    if remaining is None and task.total and task.completed and task.elapsed:  # the speed needs two updates
        remaining = task.elapsed * (task.total / task.completed - 1)
    estimate = "" if remaining is None else f", about {timedelta(seconds=round(remaining))} remaining"
    elapsed = timedelta(seconds=round(task.elapsed or 0))
    return f"{task.description}: {task.percentage:.0f}%{count}, {elapsed} elapsed{estimate}"


@contextmanager
def show_training_progress(steps: int) -> Iterator[Callable[[int, float], None]]:
    """Yields a callback that takes the step number and its loss."""
    from grounding.training.loop import is_leader

    with create_progress_bar() as bar:
        task = bar.add_task("Preparing", total=steps, visible=is_leader())

        def report_step(step: int, loss: float) -> None:
            bar.update(task, completed=step, description=f"Loss {loss:.3f}")

        yield report_step
