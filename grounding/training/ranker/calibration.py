"""Sets the exported ranker's threshold for `sure`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from grounding.locator.confidence import covers_query, find_exact_matches, select_threshold
from grounding.locator.features import ElementIndex
from grounding.locator.ranker.session import Ranker
from grounding.locator.ranking import LinearModel, compute_probabilities
from grounding.training.ranker.screens import LabeledScreen

_MIN_PRECISION = 0.95  # of inexact matches alone. No threshold below 0.99 reaches more on model-labelled instructions


class Prediction(NamedTuple):
    probability: float
    is_hit: bool
    has_target: bool
    can_be_sure: bool
    """Whether the threshold decides: the match covers the query, and no element has its exact name."""


def calibrate_ranker(path: Path, screens: Iterable[LabeledScreen], linear_model: LinearModel) -> float:
    """Write the threshold into the model at `path`, and return its accuracy on the instructions that have a target."""
    ranker = Ranker(path)
    predictions = [prediction for screen in screens for prediction in predict_targets(screen, ranker, linear_model)]
    threshold = select_threshold([(p.probability, p.is_hit) for p in predictions if p.can_be_sure], _MIN_PRECISION)
    model = onnx.load(path, "protobuf")
    next(entry for entry in model.metadata_props if entry.key == "sure").value = str(round(threshold, 3))
    onnx.save(model, path, "protobuf")
    return float(np.mean([p.is_hit for p in predictions if p.has_target]))


def predict_targets(screen: LabeledScreen, ranker: Ranker, linear_model: LinearModel) -> Iterator[Prediction]:
    index, allowed = ElementIndex(screen.elements, screen.size), np.ones(len(screen.elements), np.float32)
    for phrase, target_ids in screen.instructions:
        feature_set = index.compute_features(phrase)
        logits = ranker.refine_logits(
            index, phrase, feature_set, linear_model.compute_logits(feature_set.features), allowed
        )
        exact, _ = find_exact_matches(index, feature_set, allowed)
        probabilities = compute_probabilities(logits, allowed, exact, 20)
        row = int(probabilities.argmax())
        can_be_sure = not exact.any() and covers_query(index, feature_set, row)
        yield Prediction(
            float(probabilities[row]), screen.elements[row].id in target_ids, bool(target_ids), can_be_sure
        )
