"""Writes the results in a directory as report.html, report.csv and PNG plots."""

import base64
import csv
import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from grounding.html_gallery import write_page
from grounding.reddot.metrics import Estimate, Group, Metrics, compute_metrics, group_trials
from grounding.reddot.plots import create_plots
from grounding.reddot.runner import read_trials

_LEGEND = (
    "Errors are in pixels of the image, with 95% bootstrap intervals. An image with no readable answer is a miss, and "
    "its error is the distance to the farthest corner. The button is a square of 24 pixels around the dot's centre."
)
_HEADINGS = (*Group._fields, "images", "unanswered", "median", "mean", "95th percentile", "in the dot", "in the button")
_MAX_REPLIES = 200


def write_report(output_directory: Path) -> Path:
    groups = group_trials(read_trials(output_directory))
    metrics = {group: compute_metrics(trials) for group, trials in groups.items()}
    _write_csv(output_directory / "report.csv", metrics)
    rows = [
        (*group, *row[:2], *map(_format_estimate, row[2:5]), f"{row.in_dot:.1%}", f"{row.in_button:.1%}")
        for group, row in metrics.items()
    ]
    body = _render_table(_HEADINGS, rows)
    for name, figure in create_plots(groups, metrics).items():
        figure.savefig(output_directory / f"{name}.png", dpi=90)
        encoded = base64.b64encode((output_directory / f"{name}.png").read_bytes()).decode()
        body += f'<img alt="{name}" src="data:image/png;base64,{encoded}">'
    failures = [
        (*group, trial.image, trial.replies[-1][:300])
        for group, trials in groups.items()
        for trial in trials
        if trial.replies and not trial.point
    ]
    if failures:
        body += f"<h2>Refusals and unreadable replies: {len(failures)}</h2>"
        body += _render_table((*Group._fields, "image", "reply"), failures[:: -(-len(failures) // _MAX_REPLIES)])
    write_page(output_directory / "report.html", "Where is the red dot?", _LEGEND, body)
    return output_directory / "report.html"


def _format_estimate(estimate: Estimate) -> str:
    return "{} ({}–{})".format(*(f"{value:.3f}" if value < 1 else f"{value:.1f}" for value in estimate))


def _render_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def render_row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells)

    return f"<table>{render_row('th', headings)}{''.join(render_row('td', row) for row in rows)}</table>"


def _write_csv(path: Path, metrics: dict[Group, Metrics]) -> None:
    columns = [f"{name}{end}" for name in ("median", "mean", "p95") for end in ("", "_low", "_high")]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*Group._fields, "images", "unanswered", *columns, "in_dot", "in_button"])
        for group, row in metrics.items():
            # A spreadsheet would evaluate a name that starts with a formula character.
            names = ["'" * name.startswith(("=", "+", "-", "@", "\t", "\r")) + name for name in group]
            values = (*row.median, *row.mean, *row.p95, row.in_dot, row.in_button)
            writer.writerow([*names, row.image_count, row.unanswered_count, *(round(value, 4) for value in values)])
