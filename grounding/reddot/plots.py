"""The report's figures."""

from collections.abc import Callable

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grounding.reddot.metrics import Group, Metrics
from grounding.reddot.runner import Trial

_MIN_ERROR = 1e-3  # pixels, on a logarithmic axis
_MAX_ARROWS = 60
_MAX_COLUMNS = 4


def create_plots(groups: dict[Group, list[Trial]], metrics: dict[Group, Metrics]) -> dict[str, Figure]:
    with matplotlib.rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
        return {
            "errors": _plot_errors(metrics),
            "arrows": _plot_arrows(groups),
            "size": _plot_curves(groups, "the image's diagonal, px", lambda trial: round(float(np.hypot(*trial.size)))),
            "radius": _plot_curves(
                groups, "the dot's radius, px", lambda trial: round(2 ** (round(2 * np.log2(trial.radius)) / 2), 1)
            ),
        }


def _plot_errors(metrics: dict[Group, Metrics]) -> Figure:
    figure = Figure((10, 1.2 + 0.22 * len(metrics)), layout="constrained")
    axes, rows = figure.subplots(), -np.arange(len(metrics))
    median, low, high = np.maximum(_MIN_ERROR, [entry.median for entry in metrics.values()]).T
    axes.errorbar(
        median, rows, xerr=np.maximum(0, (median - low, high - median)), fmt="o", label="median, with its 95% interval"
    )
    axes.plot([max(_MIN_ERROR, entry.p95[0]) for entry in metrics.values()], rows, "|", label="95th percentile")
    axes.axvline(12, color="grey", linestyle=":", label="edge of a 24-px button")
    axes.set_yticks(rows, [f"{group.locator} · {group.dataset}, {group.tier}" for group in metrics], fontsize=8)
    axes.set(xscale="log", xlabel="error, px", ylim=(rows[-1] - 0.7, 0.7))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _create_panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    rows, columns = -(-count // _MAX_COLUMNS), min(count, _MAX_COLUMNS)
    figure = Figure((max(6, 3.2 * columns), height * rows + 0.8), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _plot_arrows(groups: dict[Group, list[Trial]]) -> Figure:
    """Plot each locator's group with the highest median error."""
    by_error = sorted(groups, key=lambda group: float(np.median([trial.error for trial in groups[group]])))
    worst_groups = sorted({group.locator: group for group in by_error}.items())
    figure, panels = _create_panels(len(worst_groups), 2.3)
    for axes, (_, group) in zip(panels, worst_groups, strict=True):
        for trial in groups[group][:_MAX_ARROWS]:
            x, y = np.divide(trial.truth, trial.size)
            axes.plot(x, y, "r." if trial.point else "kx", markersize=4)
            if trial.point:
                dx, dy = np.clip(np.divide(trial.point, trial.size), -0.1, 1.1) - (x, y)
                size = min(0.015, np.hypot(dx, dy) / 2)  # scaled down so that small errors look small
                axes.arrow(x, y, dx, dy, width=0.001, head_width=size, length_includes_head=True, color="#2563aa")
        axes.set(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[])
        axes.set_title(f"{group.locator}\n{group.dataset}, {group.tier}", fontsize=8)
    figure.suptitle("From each dot to the answer. A cross is a dot with no answer.", fontsize=10)
    return figure


def _plot_curves(groups: dict[Group, list[Trial]], label: str, get_x_value: Callable[[Trial], float]) -> Figure:
    conditions = list(dict.fromkeys(group[:2] for group in groups))
    locators = sorted({group.locator for group in groups})
    figure, panels = _create_panels(len(conditions), 2.8)
    lines = {}
    for group, trials in groups.items():
        axes, values = panels[conditions.index(group[:2])], np.array([get_x_value(trial) for trial in trials])
        errors, style_index = np.array([trial.error for trial in trials]), locators.index(group.locator)
        medians = [max(_MIN_ERROR, np.median(errors[values == value])) for value in np.unique(values)]
        style = f"C{style_index % 10}{'os^'[style_index // 10 % 3]}-"
        (lines[group.locator],) = axes.plot(np.unique(values), medians, style, markersize=4)
        axes.set(yscale="log", xlabel=label, ylabel="median error, px", title=", ".join(group[:2]))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=min(4, len(panels) + 1), fontsize=8)
    return figure
