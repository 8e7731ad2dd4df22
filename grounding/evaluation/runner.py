"""Runs cases through the parser and the locator."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grounding.backends.loader import load_backend
from grounding.element import Element
from grounding.evaluation.cases import Case
from grounding.image import load_image
from grounding.parallel import run_jobs
from grounding.screen import Screen

_BATCH_SIZE = 8  # screens


@dataclass(frozen=True)
class Outcome:
    case: Case
    rank: int | None
    """The one-based rank of the first match inside the target, or None if no element's point is inside."""
    predicted: Element | None
    expected: Element | None
    """The element of the match at `rank`."""
    sure: bool
    foreign_sure: bool | None
    """Whether a phrase from another program's screen had a sure match on this screen."""
    element_count: int
    parse_seconds: float
    locate_seconds: float

    @property
    def cause(self) -> str | None:
        """The cause of the miss, estimated without the target's true text; None for a hit."""
        if self.rank == 1:
            return None
        if self.expected is None:
            return "not found"
        if self.expected.kind == "icon":
            return "misnamed" if (self.rank or 0) > 3 else "misranked"
        return "misread" if not self.expected.text or self.expected.score < 0.7 else "misranked"


class _Job(NamedTuple):
    cases: list[Case]
    foreign: list[str | None]


def run_cases(
    cases: Sequence[Case],
    device: str = "auto",
    weights: Path | None = None,
    ray: str | None = None,
    backend: str | None = None,
) -> Iterator[Outcome]:
    """With `ray`, the images and `weights` must have the same paths on every node."""
    rng, jobs = random.Random(0), defaultdict[Path, _Job](lambda: _Job([], []))
    for case in cases:
        others = (rng.choice(cases) for _ in range(20))
        foreign = next((o for o in others if o.image != case.image and (o.source != case.source or not o.source)), None)
        jobs[case.image].cases.append(case)
        jobs[case.image].foreign.append(foreign.instruction if foreign else None)
    ordered = list(jobs.values())
    batches = [ordered[start : start + _BATCH_SIZE] for start in range(0, len(ordered), _BATCH_SIZE)]
    # Batches run sequentially, since a parse uses all cores and is timed.
    for outcomes in run_jobs(partial(_run_batch, backend, device, weights), batches, 1, ray):
        yield from outcomes


def _run_batch(backend: str | None, device: str, weights: Path | None, jobs: list[_Job]) -> list[Outcome]:
    screens = load_backend(backend, device, weights).parse_many([load_image(job.cases[0].image) for job in jobs])
    outcomes = []
    for job in jobs:
        start = time.perf_counter()
        screen = next(screens)
        outcomes += _run_screen(job, screen, time.perf_counter() - start)
    return outcomes


def _run_screen(job: _Job, screen: Screen, parse_time: float) -> list[Outcome]:
    outcomes = []
    for case, foreign in zip(*job, strict=True):
        start = time.perf_counter()
        matches = screen.locate(case.instruction)
        locate_time = time.perf_counter() - start
        hits = ((rank, match.element) for rank, match in enumerate(matches, 1) if case.is_hit(match.element))
        rank, expected = next(hits, (None, None))
        predicted, sure = (matches[0].element, matches[0].sure) if matches else (None, False)
        foreign_sure = any(match.sure for match in screen.locate(foreign)) if foreign else None
        outcomes.append(
            Outcome(case, rank, predicted, expected, sure, foreign_sure, len(screen.elements), parse_time, locate_time)
        )
    return outcomes
