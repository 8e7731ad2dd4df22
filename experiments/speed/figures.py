"""Measurements, and the table and plot that show them."""

import json
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

CLICKSIGHT = "clicksight"


class Measurements:
    def __init__(self) -> None:
        self._values: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._checks: dict[tuple[str, str], str] = {}

    def add_sample(self, measure: str, system_name: str, value: float, unit: str = "ms") -> None:
        if system_name not in self._values[measure, unit]:
            print(f"{measure}, {system_name}: {value:.1f} {unit}", file=sys.stderr)
        self._values[measure, unit][system_name].append(value)

    def add_check(self, measure: str, system_name: str, outcome: str) -> None:
        """Records a correctness result, which the table shows beside the time."""
        self._checks[measure, system_name] = outcome

    @contextmanager
    def measure_time(self, measure: str, system_name: str = CLICKSIGHT) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.add_sample(measure, system_name, 1000 * (time.perf_counter() - start))

    def build_rows(self) -> list[dict]:
        rows = []
        for (measure, unit), runs in self._values.items():
            for system_name, values in runs.items():
                low, median, high = np.percentile(values, (25, 50, 75)).round(2).tolist()
                baseline = statistics.median(runs[CLICKSIGHT])
                ratio = (
                    round(statistics.median(values) / baseline, 2) if system_name != CLICKSIGHT and baseline else None
                )
                spread = {"median": median, "quartiles": [low, high], "runs": len(values)}
                check = self._checks.get((measure, system_name), "")
                rows.append(
                    {"measure": measure, "who": system_name, "unit": unit, **spread, "ratio": ratio, "right": check}
                )
        return rows

    @staticmethod
    def format_table(rows: list[dict]) -> str:
        lines = ["| measure | who | median (quartiles) | ÷ ours | right |", "| --- | --- | --- | --- | --- |"]
        for row in rows:
            spread = " ({:,.1f}–{:,.1f})".format(*row["quartiles"]) * (row["runs"] > 1)
            figure = f"{row['median']:,.{2 if row['unit'] == '%' else 1}f} {row['unit']}{spread}"
            lines.append(f"| {row['measure']} | {row['who']} | {figure} | {row['ratio'] or ''} | {row['right']} |")
        return "\n".join(lines)

    def save_results(self, directory: Path) -> None:
        """Measures that were not taken this time keep their saved rows."""
        saved = json.loads((directory / "results.json").read_text()) if (directory / "results.json").exists() else []
        rows = [row for row in saved if (row["measure"], row["unit"]) not in self._values] + self.build_rows()
        (directory / "results.json").write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
        (directory / "results.md").write_text(
            f"# Speed\n\nWritten by `run.py`.\n\n{self.format_table(rows)}\n", encoding="utf-8"
        )
        compared = [row for row in reversed(rows) if row["ratio"] and row["unit"] == "ms"]
        figure = Figure((10, 1 + 0.24 * len(compared)), layout="constrained")
        axes = figure.subplots()
        bars = axes.barh([f"{row['measure']}: {row['who']}" for row in compared], [row["ratio"] for row in compared])
        axes.bar_label(bars, fmt=" %.1f×")
        axes.axvline(1, color="black", linewidth=1)
        axes.set(xscale="log", xlabel="its time ÷ clicksight's")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(x=0.1, y=0.01)
        figure.savefig(directory / "plot.png", dpi=80)
