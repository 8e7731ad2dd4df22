"""Compares query terms with many names at once, by spelling and by embedding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from grounding.language.embeddings import Vectors, embed_terms, get_term_weight, normalize_vectors, stem_term
from grounding.language.tokenization import Tokens, is_cjk

type Scores = NDArray[np.float32]
_MIN_COSINE = 0.45  # terms with a lower cosine similarity are unrelated


class Overlap(NamedTuple):
    """For each name: the fraction of the query that it matches, and the fraction of it that the query matches."""

    recall: Scores
    precision: Scores

    @property
    def combined(self) -> Scores:
        return np.asarray(self.recall**0.6 * self.precision**0.6)


class Comparison(NamedTuple):
    spelling: Overlap
    semantic: Overlap
    cosine: Scores
    """The cosine similarity of each name's embedding to the query's."""
    term_scores: Scores
    """(query terms, names): the spelling similarity of each term to each name."""


class NameIndex:
    def __init__(self, names: Sequence[Tokens]) -> None:
        names = [name or ("",) for name in names]
        self.terms = list(dict.fromkeys(term for name in names for term in name))
        columns = {term: column for column, term in enumerate(self.terms)}
        self._stems = [stem_term(term) for term in self.terms]
        self._vectors = embed_terms(self.terms)
        self._columns = np.array([columns[term] for name in names for term in name], int)
        self._starts = np.cumsum([0, *map(len, names[:-1])])
        self._weights = np.array([get_term_weight(term) for term in self.terms], np.float32)[self._columns]
        self._weight_sums = np.add.reduceat(self._weights, self._starts)
        self._name_vectors = normalize_vectors(
            np.add.reduceat(self._vectors[self._columns] * self._weights[:, None], self._starts)
        )

    def compare_terms(self, query_terms: Tokens, weights: Scores) -> Comparison:
        vectors = embed_terms(query_terms)
        spelling = self._compare_spelling(query_terms)
        related = np.clip((vectors @ self._vectors.T - _MIN_COSINE) / (1 - _MIN_COSINE), 0, 0.9)
        term_scores, by_spelling = self._compute_overlap(spelling, weights)
        query_vector: Vectors = normalize_vectors(weights @ vectors)
        _, semantic = self._compute_overlap(np.maximum(spelling, related), weights)
        return Comparison(by_spelling, semantic, self._name_vectors @ query_vector, term_scores)

    def _compare_spelling(self, query_terms: Tokens) -> Scores:
        stems = [stem_term(term) for term in query_terms]
        ratios = process.cdist(stems, self._stems, scorer=fuzz.ratio, dtype=np.float32) / 100
        for row, term in zip(ratios, query_terms, strict=True):
            # Numbers and short words must match exactly. Chinese words that share a character are often related.
            min_ratio = 0.6 if is_cjk(term) else 0.78 if len(term) > 3 and term.isalpha() else 1
            row[row < min_ratio] = 0
            if len(term) > 3 and term.isalpha():  # OCR drops spaces, and a name may be a compound word
                is_substring = np.array([term in other for other in self.terms])
                row[is_substring] = np.maximum(row[is_substring], 0.8)
        return np.asarray(ratios**2)

    def _compute_overlap(self, similarity: Scores, weights: Scores) -> tuple[Scores, Overlap]:
        expanded = similarity[:, self._columns]
        term_scores = np.maximum.reduceat(expanded, self._starts, axis=1)
        precision = np.add.reduceat(expanded.max(0) * self._weights, self._starts) / self._weight_sums
        return term_scores, Overlap(weights @ term_scores / weights.sum(), precision.astype(np.float32))
