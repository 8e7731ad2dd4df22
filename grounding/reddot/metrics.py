"""Error statistics of trials, with bootstrap confidence intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grounding.reddot.runner import Trial

_RESAMPLE_COUNT = 1000
type Estimate = tuple[float, float, float]
"""A value, and the bounds of its 95% interval."""


class Group(NamedTuple):
    dataset: str
    tier: str
    locator: str


class Metrics(NamedTuple):
    image_count: int
    unanswered_count: int
    median: Estimate
    mean: Estimate
    p95: Estimate
    in_dot: float
    in_button: float


def group_trials(trials: Iterable[Trial]) -> dict[Group, list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[Group(trial.dataset, trial.tier, trial.locator)].append(trial)
    return dict(sorted(groups.items()))


def compute_metrics(trials: list[Trial]) -> Metrics:
    errors, rng = np.array([trial.error for trial in trials]), np.random.default_rng(0)
    statistics: list[Callable[..., Any]] = [np.median, np.mean, partial(np.percentile, q=95)]
    blocks = (rng.choice(errors, (_RESAMPLE_COUNT // 20, len(errors))) for _ in range(20))  # blocks limit peak memory
    resampled = np.hstack([[statistic(block, axis=1) for statistic in statistics] for block in blocks])
    lows, highs = np.percentile(resampled, (2.5, 97.5), axis=1).tolist()
    median, mean, p95 = zip((float(statistic(errors)) for statistic in statistics), lows, highs, strict=True)
    in_dot, in_button = np.mean([(trial.in_dot, trial.in_button) for trial in trials], axis=0).tolist()
    return Metrics(len(trials), sum(trial.point is None for trial in trials), median, mean, p95, in_dot, in_button)
