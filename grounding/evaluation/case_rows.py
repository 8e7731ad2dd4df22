"""One row per case and backend, stored as CSV or JSON, and the paired comparison of two runs."""

import csv
import hashlib
import io
import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from grounding.errors import GroundingError
from grounding.evaluation.metrics import Z_SCORE
from grounding.evaluation.runner import Outcome
from grounding.text_files import format_validation_error, read_text
from model_clients.formats import check_format_version

_FORMAT_VERSION = 1
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


class CaseRow(BaseModel):
    format: Literal[1] = 1
    backend: str
    case_id: str
    """A hash of the image's file name, the instruction and the target, which pairs the rows of two runs."""
    image: str = ""
    instruction: str = ""
    platform: str = ""
    kind: str = ""
    hit: bool
    rank: int | None = None
    sure: bool = False
    cause: str | None = None
    x: int | None = None
    y: int | None = None
    predicted_text: str | None = None
    foreign_sure: bool | None = None
    parse_ms: float = 0
    locate_ms: float = 0


@dataclass(frozen=True)
class Comparison:
    """Of the cases that both runs have."""

    baseline: str
    cases: int
    gained: int
    """Hits that the baseline missed."""
    lost: int
    difference: float
    """The accuracy minus the baseline's."""
    interval: tuple[float, float]
    """Agresti and Min's 95% interval of `difference`."""
    p_value: float
    """From McNemar's exact two-sided test."""


def build_rows(backend: str, outcomes: Sequence[Outcome]) -> list[CaseRow]:
    rows, occurrence_counts = [], Counter[str]()
    for outcome in outcomes:
        case, predicted = outcome.case, outcome.predicted
        key = json.dumps([case.image.name, case.instruction, list(map(float, case.box))])
        occurrence_counts[key] += 1
        rows.append(
            CaseRow(
                backend=backend,
                case_id=hashlib.sha256(f"{key}{occurrence_counts[key]}".encode()).hexdigest()[:16],
                image=str(case.image),
                instruction=case.instruction,
                platform=case.platform,
                kind=case.kind,
                hit=outcome.rank == 1,
                rank=outcome.rank,
                sure=outcome.sure,
                cause=outcome.cause,
                x=predicted.point.x if predicted else None,
                y=predicted.point.y if predicted else None,
                predicted_text=predicted.text if predicted else None,
                foreign_sure=outcome.foreign_sure,
                parse_ms=round(1000 * outcome.parse_seconds, 1),
                locate_ms=round(1000 * outcome.locate_seconds, 1),
            )
        )
    return rows


def write_rows(path: Path, rows: Sequence[CaseRow]) -> None:
    records = [row.model_dump() for row in rows]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        if path.suffix.lower() == ".json":
            file.write("[\n" + ",\n".join(json.dumps(record, ensure_ascii=False) for record in records) + "\n]\n")
        else:
            writer = csv.DictWriter(file, list(CaseRow.model_fields))
            writer.writeheader()
            writer.writerows({key: _escape_formula(value) for key, value in record.items()} for record in records)


def read_run(path: Path) -> list[CaseRow]:
    """Returns the rows that `write_rows` wrote for one backend."""
    text = read_text(path)
    try:
        if path.suffix.lower() == ".json":
            records = json.loads(text)
        else:
            records = [{k: v for k, v in row.items() if v} for row in csv.DictReader(io.StringIO(text))]
            records = [record | {"format": int(record.get("format", 1))} for record in records]
        for record in records if isinstance(records, list) else ():
            check_format_version(record, _FORMAT_VERSION, path, GroundingError)
        rows = TypeAdapter(list[CaseRow]).validate_python(records)
    except (ValueError, csv.Error) as error:
        cause = format_validation_error(error) if isinstance(error, ValidationError) else error
        raise GroundingError(f"{path} is not a file from `eval --out`: {cause}") from error
    if (backend_count := len({row.backend for row in rows})) != 1:
        raise GroundingError(f"{path} must have the rows of one backend, not {backend_count}.")
    return rows


def compare_runs(baseline_name: str, baseline: Sequence[CaseRow], rows: Sequence[CaseRow]) -> Comparison:
    baseline_hits = {row.case_id: row.hit for row in baseline}
    changes = Counter(row.hit - baseline_hits[row.case_id] for row in rows if row.case_id in baseline_hits)
    if not (count := changes.total()):
        raise GroundingError(f"{baseline_name} has none of this run's cases.")
    gained, lost = changes[1], changes[-1]
    tail = sum(math.comb(gained + lost, k) for k in range(min(gained, lost) + 1)) / 2 ** (gained + lost)
    # The interval is Wald's, after adding 0.5 to each cell of the 2x2 table.
    center = (gained - lost) / (count + 2)
    half_width = Z_SCORE * math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / (count + 2)) / (count + 2)
    interval = max(-1, center - half_width), min(1, center + half_width)
    return Comparison(baseline_name, count, gained, lost, (gained - lost) / count, interval, min(1, 2 * tail))


def _escape_formula(value: Any) -> Any:
    """Prevents a spreadsheet from evaluating text from a screen or a benchmark."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_PREFIXES) else value
