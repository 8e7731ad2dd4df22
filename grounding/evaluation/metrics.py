"""Aggregates outcomes by platform and kind. The fields of `Summary` are the keys of `eval --json`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from grounding.evaluation.runner import Outcome

Z_SCORE = 1.96


@dataclass(frozen=True)
class Summary:
    cases: int
    accuracy: float
    interval: tuple[float, float]
    """Wilson's 95% interval of the accuracy."""
    top5: float
    reach: float
    sure: float
    sure_right: float | None
    foreign_sure: float | None
    median_elements: float
    median_parse_ms: float
    median_locate_ms: float
    misses: dict[str, int]


def summarize_outcomes(outcomes: Sequence[Outcome]) -> dict[str, Summary]:
    """Return a summary for all cases, for each target kind, and for each pair of platform and kind."""
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        kind = outcome.case.kind
        for name in ("all",) if kind == "any" else ("all", kind, f"{outcome.case.platform} {kind}"):
            groups[name].append(outcome)
    return {name: _summarize_group(groups[name]) for name in sorted(groups, key=lambda n: (n != "all", " " in n, n))}


def compute_wilson_interval(proportion: float, count: int) -> tuple[float, float]:
    center = proportion + Z_SCORE**2 / (2 * count)
    half_width = Z_SCORE * math.sqrt(proportion * (1 - proportion) / count + Z_SCORE**2 / (4 * count**2))
    return (center - half_width) / (1 + Z_SCORE**2 / count), (center + half_width) / (1 + Z_SCORE**2 / count)


def _compute_rate(flags: Iterable[bool | None]) -> float | None:
    values = [flag for flag in flags if flag is not None]
    return fmean(values) if values else None


def _summarize_group(outcomes: list[Outcome]) -> Summary:
    screens = {outcome.case.image: outcome for outcome in outcomes}.values()
    accuracy = fmean(outcome.rank == 1 for outcome in outcomes)
    return Summary(
        cases=len(outcomes),
        accuracy=accuracy,
        interval=compute_wilson_interval(accuracy, len(outcomes)),
        top5=fmean(outcome.rank is not None and outcome.rank <= 5 for outcome in outcomes),
        reach=fmean(outcome.rank is not None for outcome in outcomes),
        sure=fmean(outcome.sure for outcome in outcomes),
        sure_right=_compute_rate(outcome.rank == 1 for outcome in outcomes if outcome.sure),
        foreign_sure=_compute_rate(outcome.foreign_sure for outcome in outcomes),
        median_elements=median(outcome.element_count for outcome in screens),
        median_parse_ms=round(1000 * median(outcome.parse_seconds for outcome in screens), 1),
        median_locate_ms=round(1000 * median(outcome.locate_seconds for outcome in outcomes), 1),
        misses=dict(Counter(outcome.cause for outcome in outcomes if outcome.cause).most_common()),
    )
