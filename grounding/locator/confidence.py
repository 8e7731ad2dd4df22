"""Decides whether a match is `sure`, that is, safe to click without confirmation."""

from collections.abc import Iterable

import numpy as np

from grounding.language.concepts import load_concepts
from grounding.language.embeddings import get_term_weight, segment_terms, stem_term
from grounding.language.tokenization import tokenize_text
from grounding.locator.features import ElementIndex, FeatureSet
from grounding.locator.text_similarity import Scores

_TIE_MARGIN = 0.005
MIN_ELEMENT_SCORE = 0.5


def find_exact_matches(index: ElementIndex, feature_set: FeatureSet, allowed: Scores) -> tuple[Scores, bool]:
    """Return the mask of exact matches that satisfy the query's position, and whether it is one legible element."""
    exact, query = feature_set.exact * allowed, feature_set.query
    if query.action:  # "enter the name" matches a heading only if its text is the whole phrase
        exact = exact * ((feature_set.features["gesture"] > 0) | (exact > 0.978))
    mask = exact > 0
    if query.has_position:
        mask &= (exact >= exact.max() - 0.02) & ~index.is_label
    else:
        mask &= exact >= exact.max() - _TIE_MARGIN
    if query.relation and mask.any():
        anchor_scores = feature_set.anchor_scores * mask
        mask &= anchor_scores >= max(0.45, anchor_scores.max() - 0.12)
    if any(query.side) and mask.any():
        offsets = (index.points / index.size - 0.5) * query.side
        mask &= (offsets >= 0).all(1) | (mask.sum() > 1)
        mask &= offsets.sum(1) >= offsets.sum(1).max(where=mask, initial=-1) - 0.03
    if query.ordinal is not None:
        selected = np.flatnonzero(mask)[query.ordinal : query.ordinal + 1 or None]
        mask = np.isin(np.arange(mask.size), selected)
    return mask.astype(np.float32), mask.sum() == 1 and index.elements[int(mask.argmax())].score >= MIN_ELEMENT_SCORE


def covers_query(index: ElementIndex, feature_set: FeatureSet, row: int) -> bool:
    """Return whether the element at index `row` matches every significant query term, and the reverse.

    At any probability, "Delete" does not cover "Delete all", nor "Delete invoice 1044" in another invoice's row.
    """
    element, features = index.elements[row], feature_set.features
    if feature_set.query.has_position or not features["role"][row] or element.score < MIN_ELEMENT_SCORE:
        return False
    if feature_set.query.action and not features["gesture"][row]:
        return False
    stems = [stem_term(term) for term in feature_set.query.terms]
    if element.is_icon_image and element.text in load_concepts():
        concept = load_concepts()[element.text]
        signs = [name for name in concept.english if len(name) == 1 and not name.isalnum()]  # the glyph itself
        names = (*concept.english[:3], *signs, *concept.chinese)
        phrases = [set(map(stem_term, segment_terms(tokenize_text(name)))) for name in names]
        matched = set().union(*(phrase for phrase in phrases if phrase <= set(stems)))
        is_covered = bool(matched)
    else:
        matched = {term for term, score in zip(stems, feature_set.term_scores[:, row], strict=False) if score > 0.95}
        is_covered = features["spelling precision"][row] >= 0.85
    pairs = zip(stems, feature_set.row_scores[:, row], strict=False)
    return is_covered and all(term in matched or get_term_weight(term) < 1 or score > 0.95 for term, score in pairs)


def select_threshold(matches: Iterable[tuple[float, bool]], min_precision: float) -> float:
    """Return the lowest probability above which the (probability, is right) `matches` have `min_precision`."""
    ranked = sorted(matches, reverse=True)
    is_precise = np.cumsum([is_right for _, is_right in ranked]) / np.arange(1, len(ranked) + 1) >= min_precision
    # Above 0.5, so that neither of two tied matches is `sure`.
    return max(0.6, ranked[np.flatnonzero(is_precise)[-1]][0]) if is_precise.any() else 1.0
