"""The gallery of misses, sorted by cause."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from grounding.evaluation.runner import Outcome
from grounding.html_gallery import Card, write_gallery

_MAX_CARDS = 150  # for each cause


def write_misses(path: Path, outcomes: Sequence[Outcome]) -> None:
    causes = Counter(outcome.cause for outcome in outcomes if outcome.cause)
    sections = {
        f"{cause}: {count}": map(_build_card, [outcome for outcome in outcomes if outcome.cause == cause][:_MAX_CARDS])
        for cause, count in causes.most_common()
    }
    title = f"{causes.total()} misses in {len(outcomes)} cases"
    write_gallery(path, title, "Green is the target, and red is the top match.", dict(sections))


def _build_card(outcome: Outcome) -> Card:
    box = outcome.case.box
    target = box if len(box) == 4 else (box[0] - 12, box[1] - 12, box[0] + 12, box[1] + 12)
    lines = [outcome.case.instruction, f"Chosen: {outcome.predicted}{' sure' * outcome.sure}"]
    if outcome.expected:
        lines.append(f"Ranked {outcome.rank}: {outcome.expected}")
    boxes: list[tuple[Sequence[float], str]] = [(target, "#00b200")]
    return Card(outcome.case.image, boxes + ([(outcome.predicted.box, "red")] if outcome.predicted else []), lines)
