"""The linear model that converts features to probabilities."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grounding.locator.text_similarity import Scores
from grounding.weights import find_weights_file


@dataclass(frozen=True)
class LinearModel:
    weights: dict[str, float]
    absent: float
    """The logit of the outcome that no element matches."""
    sure: float
    """The minimum probability at which a match that covers the query is sure."""

    def compute_logits(self, features: dict[str, Scores]) -> Scores:
        """Return each element's log odds against no match."""
        return np.asarray(
            sum(weight * features[name] for name, weight in self.weights.items()) - self.absent, np.float32
        )


def compute_probabilities(logits: Scores, allowed: Scores, preferred: Scores, min_odds: float) -> NDArray[np.float64]:
    """Return each element's probability. The `preferred` mask gets at least `min_odds` against all else."""
    odds = np.exp(logits.astype(np.float64)) * allowed
    if preferred.any():
        odds += preferred * (min_odds * (1 + odds @ (1 - preferred)) / preferred.sum())
    return np.asarray(odds / (1 + odds.sum()))


@cache
def load_linear_model(directory: Path | None = None) -> LinearModel:
    stored = json.loads(find_weights_file("locator.json", directory).read_bytes())
    return LinearModel(stored["weights"], stored["absent"], stored["sure"])
