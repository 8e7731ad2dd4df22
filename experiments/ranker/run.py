"""Compares the ranker with the linear model on held-out scenes of datasets/instructions, and times `locate`.

python experiments/ranker/run.py [--weights DIR] [--stride 3] > experiments/ranker/results.json
"""

import argparse
import json
import random
import statistics
import time
from collections import defaultdict
from copy import replace
from pathlib import Path

import numpy as np

from grounding import Box, Screen
from grounding.language.tokenization import is_cjk
from grounding.locator.features import ElementIndex
from grounding.locator.ranking import load_linear_model
from grounding.training.ranker.screens import LabeledScreen
from grounding.training.ranker.storage import FILE_PATTERN, read_screens
from grounding.training.ranker.trainer import is_held_out

DATASET = Path(__file__).parents[2] / "datasets/instructions"
ELEMENT_COUNT = 300


def create_screen(labeled: LabeledScreen, weights: Path | None) -> Screen:
    return Screen(np.broadcast_to(np.uint8(0), (*labeled.size[::-1], 3)), labeled.elements, weights)


def measure_accuracy(screens: dict[str, list[LabeledScreen]], weights: Path | None, stride: int) -> dict[str, object]:
    outcomes = defaultdict[str, list[bool]](list)
    for file_name, labeled in ((name, screen) for name, group in screens.items() for screen in group):
        screen, index = create_screen(labeled, weights), ElementIndex(labeled.elements, labeled.size)
        for phrase, target_ids in labeled.instructions[::stride]:
            best = screen.locate(phrase)[0]
            is_hit = best.element.id in target_ids
            if best.sure:
                outcomes["sure right"].append(is_hit)
            outcomes["sure" if target_ids else "absent sure"].append(best.sure)
            if target_ids:
                logits = load_linear_model(weights).compute_logits(index.compute_features(phrase).features)
                for group in (file_name, "chinese" if any(map(is_cjk, phrase)) else "english"):
                    outcomes[f"{group}, linear"].append(int(logits.argmax()) in target_ids)
                    outcomes[f"{group}, ranker"].append(is_hit)
    return {name: {"count": len(x), "ratio": round(statistics.mean(x), 4)} for name, x in sorted(outcomes.items())}


def measure_latency(screens: list[LabeledScreen], weights: Path | None) -> dict[str, float]:
    """Stack screens to `ELEMENT_COUNT` elements. Return median milliseconds, on a new screen and on a searched one."""
    rng, durations = random.Random(0), defaultdict[str, list[float]](list)
    for _ in range(30):
        parts = rng.sample(screens, 20)
        boxes = ((e, Box(*np.add(e.box, (0, 2000 * i) * 2).tolist())) for i, s in enumerate(parts) for e in s.elements)
        elements = [replace(e, id=i, box=box, point=box.center, label_box=None) for i, (e, box) in enumerate(boxes)]
        labeled = replace(parts[0], size=(2000, 40_000), elements=elements[:ELEMENT_COUNT])
        texts = [element.text for element in labeled.elements if element.kind == "text"]
        name = next(text for text in texts if text.isalpha() and texts.count(text) == 1)
        for kind, phrase in (("exact name", name), ("description", rng.choice(parts[0].instructions).text)):
            screen = create_screen(labeled, weights)
            for call in ("first", "later"):
                start = time.perf_counter()
                screen.locate(phrase)
                durations[f"{kind}, {call}"].append(1000 * (time.perf_counter() - start))
    return {name: round(statistics.median(values), 1) for name, values in durations.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--stride", type=int, default=3, help="Use every nth instruction.")
    arguments = parser.parse_args()
    screens = {
        path.name.split(".")[0]: [s for s in read_screens(path) if is_held_out(s) and s.instructions]
        for path in sorted(DATASET.glob(FILE_PATTERN))
    }
    latency = measure_latency(screens["real"], arguments.weights)
    accuracy = measure_accuracy(screens, arguments.weights, arguments.stride)
    print(json.dumps({"accuracy": accuracy, "milliseconds": latency}, indent=1))


if __name__ == "__main__":
    main()
