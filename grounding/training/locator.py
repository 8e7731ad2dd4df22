"""Trains the locator's feature weights and the probability threshold for `sure`."""

import json
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from grounding.dataset import Sample
from grounding.errors import GroundingError
from grounding.geometry import Box
from grounding.locator.confidence import covers_query, select_threshold
from grounding.locator.features import ElementIndex
from grounding.parser import Parser
from grounding.training.loop import TrainingRun
from grounding.weights import FORMAT

_MIN_PRECISION = 0.97  # of `sure` matches in training, so that 95% holds out of distribution
_WEIGHT_DECAY = 2e-3
_SYNONYM_DROPOUT = 0.6  # generated instructions use synonyms from concepts.txt, and real queries mostly do not
_ABSENT_PER_SCREEN = 2


class _Example(NamedTuple):
    features: torch.Tensor
    is_target: torch.Tensor
    """One flag per element, then one for "no element matches"."""
    covers: list[bool]


def train_locator(samples: list[Sample], run: TrainingRun) -> str:
    names, examples = _build_examples(samples, run.weights_directory, random.Random(run.settings.seed))
    features = torch.nn.utils.rnn.pad_sequence([e.features for e in examples], batch_first=True)
    mask = torch.arange(features.shape[1]) < torch.tensor([len(e.features) for e in examples])[:, None]
    is_target = torch.nn.utils.rnn.pad_sequence([e.is_target[:-1] for e in examples], batch_first=True)
    is_target = torch.cat([is_target, torch.stack([e.is_target[-1:] for e in examples])], 1)
    weights, absent = torch.zeros(len(names), requires_grad=True), torch.zeros(1, requires_grad=True)
    optimizer = torch.optim.Adam([weights, absent], run.settings.rate)
    for step in range(1, run.settings.steps + 1):
        logits = torch.cat([(features @ weights).masked_fill(~mask, -1e4), absent.expand(len(examples), 1)], 1)
        probabilities = logits.softmax(1)
        # The 1e-3 floor bounds the gradient of a query that no element can match, such as after an OCR error.
        loss = -((probabilities * is_target).sum(1) + 1e-3).log().mean() + _WEIGHT_DECAY * weights.square().sum()
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        run.on_step(step, loss.item())

    scores, best = probabilities.detach()[:, :-1].max(1)
    hits = is_target[torch.arange(len(examples)), best]
    matches = zip(scores.tolist(), hits.tolist(), best, examples, strict=True)
    threshold = select_threshold([(p, hit) for p, hit, row, e in matches if e.covers[row]], _MIN_PRECISION)
    model = {"format": FORMAT, "absent": round(absent.item(), 3), "sure": round(threshold, 3)}
    run.output_directory.mkdir(parents=True, exist_ok=True)
    named_weights = {name: round(weight, 3) for name, weight in zip(names, weights.tolist(), strict=True)}
    (run.output_directory / "locator.json").write_text(
        json.dumps(model | {"weights": named_weights}, indent=2) + "\n", encoding="utf-8"
    )
    return f"It ranks {hits[~is_target[:, -1]].float().mean():.1%} of its training instructions correctly."


def _build_examples(
    samples: list[Sample], weights: Path | None, rng: random.Random
) -> tuple[list[str], list[_Example]]:
    """Return feature names and examples: each parsed screen's instructions, plus negatives from other screens."""
    parser, names, examples = Parser("cpu", weights), [], []
    all_phrases = [instruction["text"] for sample in samples for instruction in sample.instructions]
    for sample in (s for s in samples if s.instructions):
        screen = parser.parse(sample.image_path)
        if not screen.elements:
            continue
        index = ElementIndex(screen.elements, screen.size)
        present = [(i["text"], Box(*map(round, i["box"])).add_margin(2, 2)) for i in sample.instructions]
        for phrase, box in present + [(rng.choice(all_phrases), Box(0, 0, 0, 0)) for _ in range(_ABSENT_PER_SCREEN)]:
            feature_set = index.compute_features(phrase)
            is_target = [box.contains_point(e.point) for e in screen.elements]
            if not box.area and feature_set.exact.any():
                continue  # the negative phrase matches an element of this screen
            if rng.random() < _SYNONYM_DROPOUT:
                feature_set.features["synonym"][:] = 0
            names = list(feature_set.features)
            features = torch.tensor(np.stack([feature_set.features[name] for name in names], 1), dtype=torch.float32)
            covers = [covers_query(index, feature_set, i) for i in range(len(is_target))]
            examples.append(_Example(features, torch.tensor([*is_target, not any(is_target)]), covers))
    if not examples:
        raise GroundingError("The datasets have no screen with both `instructions` and detected elements.")
    return names, examples
