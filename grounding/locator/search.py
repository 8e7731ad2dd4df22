"""Calls the locator's stages: features, exact matching, the linear model, the ranker and confidence."""

from collections.abc import Collection
from copy import replace
from pathlib import Path

import numpy as np

from grounding.element import Match
from grounding.errors import GroundingError
from grounding.locator.confidence import MIN_ELEMENT_SCORE, covers_query, find_exact_matches
from grounding.locator.exact_match import is_homoglyph_match
from grounding.locator.features import ElementIndex
from grounding.locator.ranking import compute_probabilities, load_linear_model
from grounding.locator.word_match import find_word_matches

MAX_PHRASE_LENGTH = 1000  # characters
_MAX_RIVAL_SCORE = 0.3  # another element with a higher probability makes a match of words ambiguous


def search_elements(
    index: ElementIndex | None, phrase: str, kinds: Collection[str], weights: Path | None
) -> list[Match]:
    """Return the elements of `kinds` (all, if empty), best first. `index` is None for a screen without elements."""
    if not phrase.strip() or len(phrase) > MAX_PHRASE_LENGTH:
        raise GroundingError(f"A phrase must have from 1 to {MAX_PHRASE_LENGTH} characters.")
    allowed = np.array([not kinds or e.kind in kinds for e in index.elements] if index else [], np.float32)
    if index is None or not allowed.any():
        return []
    feature_set = index.compute_features(phrase, is_filtered=bool(kinds))
    exact, is_unique = find_exact_matches(index, feature_set, allowed)
    # Exact matches rank first regardless of the weights; without one, homoglyph matches do.
    variants = feature_set.query.variants
    preferred = exact if exact.any() else allowed * [is_homoglyph_match(e, variants) for e in index.elements]
    linear_model = load_linear_model(weights)
    logits = linear_model.compute_logits(feature_set.features)
    linear_scores, threshold = compute_probabilities(logits, allowed, preferred, 2), 1.0
    if not is_unique:
        from grounding.locator.ranker.session import load_ranker  # an exact name needs neither it nor its tokenizer

        ranker = load_ranker(weights)
        logits, threshold = ranker.refine_logits(index, phrase, feature_set, logits, allowed), ranker.sure
    scores = compute_probabilities(logits, allowed, preferred, 20 if exact.any() else 2)
    order = [int(i) for i in np.argsort(-scores, kind="stable") if allowed[i]]
    covering = [i for i in order[:3] if not index.is_label[i] and covers_query(index, feature_set, i)]
    best_score = scores[order[0]]
    models_agree = linear_scores[order[0]] >= linear_model.sure and best_score > 1 - scores.sum()
    sure = is_unique if preferred.any() else covering == order[:1] and (models_agree or best_score >= threshold)
    elements = list(index.elements)
    if not sure and not preferred.any() and (not kinds or "text" in kinds):
        word_matches = [match for match in find_word_matches(elements, phrase) if allowed[match.row]]
        for row, point, is_content in reversed(word_matches):
            if is_content or elements[row].kind == "text":
                elements[row] = replace(elements[row], point=point)
        if len(word_matches) == 1 and word_matches[0].is_content:
            row = word_matches[0].row
            has_rival = order[0] != row and scores[order[0]] > _MAX_RIVAL_SCORE
            if sure := not has_rival and elements[row].score >= MIN_ELEMENT_SCORE:
                preferred = (np.arange(len(elements)) == row).astype(np.float32)
                scores = compute_probabilities(logits, allowed, preferred, 20)
                order.sort(key=lambda i: i != row)
    return [Match(elements[i], round(float(scores[i]), 4), bool(sure) and i == order[0]) for i in order]
