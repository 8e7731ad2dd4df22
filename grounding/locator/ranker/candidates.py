"""Selects the elements that the ranker scores."""

import numpy as np
from numpy.typing import NDArray

from grounding.locator.features import ElementIndex, FeatureSet
from grounding.locator.text_similarity import Scores

MAX_CANDIDATE_COUNT = 40
_RANKED_COUNT = 28
_ANCHOR_COUNT = 3
_TEXT_PRIOR = 0.4  # of a text neighbor, against a control


def select_candidates(
    index: ElementIndex, feature_set: FeatureSet, logits: Scores, allowed: Scores
) -> NDArray[np.intp]:
    """Return the rows of the highest `logits`, then those of the neighbors of the best matches of the query's words.

    In "put the kettle in my basket", the target shares no word with the phrase, but is near the word "kettle".
    """
    # An element that is not allowed remains as context, such as the label of a field.
    order = np.argsort(-logits - 4 * allowed, kind="stable")
    if len(order) <= MAX_CANDIDATE_COUNT:
        return order
    overlap = feature_set.features["rare words"]
    anchors = np.argsort(-overlap, kind="stable")[:_ANCHOR_COUNT]
    gap_x, gap_y = index.compute_gaps(anchors)
    proximity = (overlap[anchors] / (1 + np.minimum(0.1 * gap_x, 1 + 0.01 * gap_x) + gap_y * (0.3 + 0.03 * gap_x))).max(
        1
    )
    priors = np.array([_TEXT_PRIOR if e.kind == "text" else 1 for e in index.elements], np.float32)
    affinity = proximity * priors * allowed
    affinity[anchors] += overlap[anchors]
    others = order[_RANKED_COUNT:]
    others = others[np.argsort(-affinity[others], kind="stable")]
    return np.concatenate([order[:_RANKED_COUNT], others[: MAX_CANDIDATE_COUNT - _RANKED_COUNT]])
