"""clicksight eval"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clicksight.options import BACKEND_HELP, AsJson, Device, Ray, Weights
from clicksight.output import print_json, track_progress

if TYPE_CHECKING:
    from grounding.evaluation.case_rows import Comparison
    from grounding.evaluation.metrics import Summary

_COLUMNS = "{:>6}{:>10}{:>9}{:>8}{:>8}{:>8}{:>12}{:>9}{:>10}{:>10}{:>11}"
_RATE_HEADINGS = ("accuracy", "95%", "top 5", "reach", "sure", "sure right", "foreign")
_HEADINGS = ("cases", *_RATE_HEADINGS, "elements", "parse ms", "locate ms")


def evaluate_backends(
    labels: Annotated[Path, typer.Argument(help="A ScreenSpot or ScreenAgent label file or directory, or a dataset.")],
    as_json: AsJson = False,
    gallery: Annotated[Path | None, typer.Option(help="Write the misses to this HTML file.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Run only a fixed random sample of this many cases.")] = None,
    out: Annotated[
        list[Path] | None, typer.Option(dir_okay=False, help="Write a row per case to this .csv or .json file.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Compare case by case with this file from --out.")
    ] = None,
    device: Device = "auto",
    weights: Weights = None,
    ray: Ray = None,
    backend: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"Repeat it to compare: clicksight; {BACKEND_HELP}")
    ] = None,
) -> None:
    """Measure locator accuracy on labelled screenshots."""
    from grounding.backends.loader import load_backend
    from grounding.backends.spec import DEFAULT_BACKEND, redact_backend_name
    from grounding.evaluation.case_rows import build_rows, compare_runs, read_run, write_rows
    from grounding.evaluation.cases import load_cases, sample_cases
    from grounding.evaluation.metrics import summarize_outcomes
    from grounding.evaluation.miss_gallery import write_misses
    from grounding.evaluation.runner import run_cases

    if gallery and gallery.suffix not in (".html", ".htm"):
        raise typer.BadParameter("must be a .html file", param_hint="--gallery")
    names = {redact_backend_name(name): name for name in backend or [DEFAULT_BACKEND]}
    if len(names) < len(set(backend or ())) or (gallery and len(names) > 1):
        raise typer.BadParameter("--backend values must differ in host or name, and --gallery allows only one")
    for path in out or ():
        if path.suffix.lower() not in (".csv", ".json"):
            raise typer.BadParameter("must be a .csv or .json file", param_hint="--out")
        if path.exists():
            raise typer.BadParameter(f"{path} exists; delete it or choose another name", param_hint="--out")
    baseline_name, baseline_rows = str(baseline), read_run(baseline) if baseline else None
    cases, weights = load_cases(labels), weights and weights.resolve()
    cases = sample_cases(cases, limit) if limit else cases
    for name in () if ray else names.values():  # fail before any backend makes paid requests
        load_backend(name, device, weights)
    results: dict[str, dict[str, Summary]] = {}
    comparisons: dict[str, Comparison] = {}
    all_rows = []
    try:
        for display_name, name in names.items():
            outcomes = list(track_progress(run_cases(cases, device, weights, ray, name), len(cases), "Cases"))
            results[display_name], rows = summarize_outcomes(outcomes), build_rows(display_name, outcomes)
            all_rows += rows
            if baseline_rows:
                comparisons[display_name] = compare_runs(baseline_name, baseline_rows, rows)
            else:
                baseline_name, baseline_rows = display_name, rows
    finally:
        if results:
            (_print_json if as_json else _print_table)(results, comparisons)
            for path in out or ():
                write_rows(path, all_rows)
    if gallery:
        write_misses(gallery, outcomes)


def _print_json(results: dict[str, dict[str, Summary]], comparisons: dict[str, Comparison]) -> None:
    for backend, groups in results.items():
        comparison = {"comparison": asdict(comparisons[backend])} if backend in comparisons else {}
        print_json(
            {"format": 1, "backend": backend, "groups": {name: asdict(s) for name, s in groups.items()}} | comparison
        )


def _print_table(results: dict[str, dict[str, Summary]], comparisons: dict[str, Comparison]) -> None:
    suffixes = {backend: f" {backend}" * (len(results) > 1) for backend in results}
    width = 20 + max(map(len, suffixes.values()))
    print(" " * width + _COLUMNS.format(*_HEADINGS))
    for group in next(iter(results.values())):
        for backend, groups in results.items():
            s = groups[group]
            rates = ("-" if x is None else f"{x:.1%}" for x in (s.top5, s.reach, s.sure, s.sure_right, s.foreign_sure))
            accuracy = f"{s.accuracy:.1%}", f"{100 * s.interval[0]:.0f}-{100 * s.interval[1]:.0f}"
            medians = (f"{x:.0f}" for x in (s.median_elements, s.median_parse_ms, s.median_locate_ms))
            print(f"{group:19}{suffixes[backend]}".ljust(width) + _COLUMNS.format(s.cases, *accuracy, *rates, *medians))
    for backend, groups in results.items():
        misses = ", ".join(f"{count} {cause}" for cause, count in groups["all"].misses.items())
        print(f"Misses{suffixes[backend]}: {misses or 'none'}")
    for backend, c in comparisons.items():
        difference = f"{100 * c.difference:+.1f} points (95%: {100 * c.interval[0]:+.1f} to {100 * c.interval[1]:+.1f})"
        counts = f"{c.gained} gained and {c.lost} lost of {c.cases} paired cases"
        print(f"Paired, {backend} against {c.baseline}: {difference}, {counts}, p = {c.p_value:.2g}")
