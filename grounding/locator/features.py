"""Computes each element's features for a query. The feature names are keys of locator.json, which has their weights."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grounding.element import INPUT_KINDS, TOGGLE_KINDS, Element
from grounding.language.concepts import load_concepts
from grounding.language.embeddings import embed_phrase, get_embedding_size, get_term_weight, segment_terms, stem_term
from grounding.language.tokenization import Tokens, tokenize_text
from grounding.layout.label_association import find_adjacent_text
from grounding.locator.exact_match import score_exact_match, score_role
from grounding.locator.query import Query, parse_literal_query, parse_spatial_query
from grounding.locator.text_similarity import Comparison, NameIndex, Scores
from grounding.spatial_index import SpatialIndex

_KIND_GROUPS = {"button": ("button", "link", "tab", "menuitem"), "input": INPUT_KINDS, "toggle": TOGGLE_KINDS}


class FeatureSet(NamedTuple):
    query: Query
    features: dict[str, Scores]
    exact: Scores
    term_scores: Scores
    """(query terms, elements): the spelling similarity of each term to each element's text."""
    row_scores: Scores
    """(query terms, elements): the maximum `term_scores` of the other elements in each element's row."""
    anchor_scores: Scores
    """How well each element satisfies the query's spatial relation; all 1 without one."""


class _Lexicon:
    """An index of the concepts' phrases, which a query is compared with in the same way as screen text."""

    def __init__(self) -> None:
        self.index = {name: column for column, name in enumerate(load_concepts())}
        phrases = [
            (column, segment_terms(tokenize_text(phrase)), max(0.55, 0.9**rank))
            for column, concept in enumerate(load_concepts().values())
            for language in (concept.english, concept.chinese)
            for rank, phrase in enumerate(language)
        ]
        self._names = NameIndex([phrase for _, phrase, _ in phrases])
        self._priors = np.array([prior for _, _, prior in phrases], np.float32)
        self._starts = np.flatnonzero(np.diff([column for column, _, _ in phrases], prepend=-1))
        self.concepts_by_stems: dict[Tokens, dict[int, float]] = {}
        for column, phrase, prior in phrases:
            self.concepts_by_stems.setdefault(tuple(map(stem_term, phrase)), {}).setdefault(column, prior)

    def score_concepts(self, query_terms: Tokens, weights: Scores, leading_weights: Scores) -> Scores:
        """Return (3, concepts): the similarity by spelling, by embedding, and by spelling with `leading_weights`."""
        comparison = self._names.compare_terms(query_terms, weights)
        precision = comparison.spelling.precision**3
        literal = comparison.spelling.recall**0.6 * precision
        leading = (leading_weights @ comparison.term_scores / leading_weights.sum()) ** 0.6 * precision
        related = comparison.semantic.recall**0.6 * comparison.semantic.precision**1.5
        return np.maximum.reduceat(np.stack([literal, related, leading]) * self._priors, self._starts, axis=1)


class _ConceptWeights:
    """A sparse matrix of shape (elements, concepts), since an element has at most a few concepts."""

    def __init__(self, rows: Sequence[dict[int, float]]) -> None:
        shape = len(rows), max(1, *map(len, rows))
        self._columns, self._weights = np.zeros(shape, np.intp), np.zeros(shape, np.float32)
        for index, row in enumerate(rows):
            self._columns[index, : len(row)], self._weights[index, : len(row)] = list(row), list(row.values())

    def score_elements(self, concept_scores: Scores) -> Scores:
        """Return each element's maximum weighted score. The last axis of `concept_scores` is the concepts."""
        return np.asarray((concept_scores[..., self._columns] * self._weights).max(-1))


_load_lexicon = cache(_Lexicon)


class ElementIndex:
    """The query-independent data of one screen. `elements` must not be empty."""

    def __init__(self, elements: Sequence[Element], size: tuple[int, int]) -> None:
        self.elements = elements
        self.boxes = np.array([e.box for e in elements], np.float32)
        self.points = np.array([e.point for e in elements], np.float32)
        self.size = np.array(size, np.float32)
        label_boxes = {e.label_box for e in elements}
        self.is_label = np.array([e.box in label_boxes and e.kind == "text" for e in elements])
        # An icon's text is a prediction, so it is scored through `icon_prediction` instead.
        names = [() if e.is_icon_image else segment_terms(tokenize_text(e.text)) for e in elements]
        self._names = NameIndex(names)
        self._values = NameIndex(
            [segment_terms(tokenize_text((e.placeholder or e.value or "")[:200])) for e in elements]
        )
        lexicon = _load_lexicon()
        self._text_concepts = _ConceptWeights(
            [lexicon.concepts_by_stems.get(tuple(map(stem_term, name)), {}) for name in names]
        )
        icon_concepts: list[dict[int, float]] = [{} for _ in elements]
        self._icon_vectors = np.zeros((len(elements), get_embedding_size()), np.float32)
        for row, element in enumerate(elements):
            if element.icon_prediction:
                self._icon_vectors[row] = element.icon_prediction.vector
                for concept, probability in element.icon_prediction.concepts.items():
                    if concept in lexicon.index:
                        icon_concepts[row][lexicon.index[concept]] = probability**0.5
        self._icon_concepts = _ConceptWeights(icon_concepts)
        self._static = {
            name: np.array([e.kind in kinds for e in elements], np.float32) for name, kinds in _KIND_GROUPS.items()
        }
        spatial_index, rows = SpatialIndex(elements), {e.box: row for row, e in enumerate(elements)}
        neighbors = (find_adjacent_text(e, spatial_index) if e.is_icon_image else None for e in elements)
        self._neighbor_rows = np.array([rows[e.box] if e else -1 for e in neighbors])
        self._static |= {
            "icon": np.array([e.is_icon_image for e in elements], np.float32),
            "caption": self.is_label.astype(np.float32),
            "length": np.log1p([max(0, len(name) - 3) for name in names]).astype(np.float32),
        }
        inputs = self._static["input"]
        self._action_masks = {None: 0 * inputs, "type": inputs, "toggle": self._static["toggle"]}

    def compute_features(self, phrase: str, is_filtered: bool = False) -> FeatureSet:
        literal_query, spatial_query = parse_literal_query(phrase), parse_spatial_query(phrase)
        literal = self._score_query(literal_query, is_filtered)
        if spatial_query is None or not spatial_query.terms or (literal.exact > 0.75).any():
            return literal
        if self._is_icon_phrase(literal_query, spatial_query):
            return literal
        spatial = self._score_query(spatial_query, is_filtered)
        # "Search for a product" parses as a relation, but its anchor matches no element.
        if spatial_query.relation and (spatial.anchor_scores.max() < 0.4 or literal.features["spelling"].max() > 0.85):
            return literal
        return spatial

    def _is_icon_phrase(self, literal_query: Query, spatial_query: Query) -> bool:
        """Return whether the position is part of the name of an icon on this screen, as in "go to the last page"."""
        position_terms = set(literal_query.terms) - set(spatial_query.terms)
        names = {e.text for e in self.elements if e.is_icon_image} & load_concepts().keys()
        phrases = (set(tokenize_text(phrase)) for name in names for phrase in load_concepts()[name].english)
        significant_terms = {term for term in literal_query.terms if get_term_weight(term) == 1}
        return not spatial_query.relation and any(
            significant_terms <= terms <= set(literal_query.terms) and terms & position_terms and terms - position_terms
            for terms in phrases
        )

    def _score_query(self, query: Query, is_filtered: bool) -> FeatureSet:
        query_terms = query.terms or ("",)
        weights = np.array(query.term_weights or (1,), np.float32)
        text, value = self._names.compare_terms(query_terms, weights), self._values.compare_terms(query_terms, weights)
        # A term that is frequent on this screen discriminates less between elements.
        idf_weights = weights / (1 + 0.5 * np.log1p(np.maximum(0, (text.term_scores > 0.8).sum(1) - 1)))
        # A query usually begins with the action, followed by its object.
        leading = weights * 0.6 ** np.cumsum(weights >= 1, dtype=np.float32)
        concept_scores = _load_lexicon().score_concepts(query_terms, weights, leading)
        pairs = zip(self.elements, self.is_label.tolist(), strict=True)
        exact = np.array([score_exact_match(e, query.variants, label, is_filtered) for e, label in pairs], np.float32)
        roles = {kind: score_role(kind, query.kinds) for kind in {e.kind for e in self.elements}}
        row_scores = self._score_rows(text)
        # An icon next to text that matches the query only decorates that text.
        neighbor_scores = np.pad(text.spelling.combined, (0, 1))[self._neighbor_rows]
        picture_scores = self._icon_concepts.score_elements(concept_scores) * (1 - 0.7 * neighbor_scores**0.5)
        icon_scores, related_icon_scores, leading_icon_scores = picture_scores
        relevance = np.maximum(np.maximum(text.semantic.combined, value.semantic.combined), icon_scores)
        context = weights @ np.maximum(self._score_neighbors(text) - text.term_scores, 0) / weights.sum()
        anchor_scores = self._score_anchor(query)
        features = {name: static * np.sqrt(relevance) for name, static in self._static.items()} | {
            "exact": (exact > 0.75) * (1 - self._static["icon"]),
            "whole name": text.spelling.precision**4 * np.sqrt(text.spelling.recall),
            "spelling": text.spelling.combined,
            "spelling recall": text.spelling.recall,
            "spelling precision": text.spelling.precision**2,
            "rare words": idf_weights @ text.term_scores / idf_weights.sum(),
            "leading words": leading @ text.term_scores / leading.sum() * text.spelling.precision,
            "meaning": text.semantic.combined,
            "meaning recall": text.semantic.recall,
            "cosine": np.maximum(text.cosine, 0) ** 2,
            "value": value.semantic.combined,
            "synonym": self._text_concepts.score_elements(concept_scores[0]) * (1 - text.spelling.precision),
            "picture": icon_scores,
            "picture against words": icon_scores * text.spelling.combined.max(),
            "picture by words": np.sqrt(icon_scores) * context,
            "near words": np.sqrt(relevance) * context,
            "gesture": self._action_masks[query.action] * (0.3 + np.maximum(relevance, context)),
            "picture leads": leading_icon_scores,
            "picture akin": related_icon_scores,
            "picture cosine": np.maximum(self._icon_vectors @ embed_phrase(query_terms), 0) ** 2,
            "role": np.array([roles[e.kind] for e in self.elements], np.float32),
            "row words": relevance * (weights @ np.maximum(row_scores - text.term_scores, 0) / weights.sum()),
            "anchor": anchor_scores * (2 if query.relation == "image_of" else np.sqrt(relevance)),
            "side": ((self.points / self.size - 0.5) @ query.side) * np.sqrt(relevance),
            "nth": self._select_ordinal(query.ordinal, exact, relevance),
        }
        return FeatureSet(query, features, exact, text.term_scores, row_scores, anchor_scores)

    def _score_rows(self, text: Comparison) -> Scores:
        sources = np.flatnonzero(text.term_scores.max(0) > 0.6)[:200]
        same_row = self._is_same_row(sources) & (np.arange(len(self.elements))[:, None] != sources)
        return np.asarray((same_row * text.term_scores[:, None, sources]).max(2, initial=0))

    def _score_neighbors(self, text: Comparison) -> Scores:
        """Return each term's maximum score among the other elements, attenuated by distance."""
        sources = np.flatnonzero(text.term_scores.max(0) > 0.6)[:200]
        gap_x, gap_y = self.compute_gaps(sources)
        proximity = (np.arange(len(self.elements))[:, None] != sources) / (1 + (0.15 * gap_x + 0.5 * gap_y) ** 2)
        return np.asarray((proximity * text.term_scores[:, None, sources]).max(2, initial=0))

    def compute_gaps(self, others: NDArray[np.intp]) -> Scores:
        """Return (2, elements, others): the x and y gaps between boxes, in heights of the other box."""
        gap_before = self.boxes[:, None, :2] - self.boxes[others, 2:]
        gap_after = self.boxes[others, :2] - self.boxes[:, None, 2:]
        heights = np.maximum(1, self.boxes[others, 3] - self.boxes[others, 1])
        return np.asarray(np.moveaxis(np.maximum(0, np.maximum(gap_before, gap_after)), 2, 0) / heights)

    def _is_same_row(self, others: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Return (elements, others): whether the point of either is within the vertical range of the other."""
        y, top, bottom = self.points[:, 1:], self.boxes[:, 1:2], self.boxes[:, 3:]
        contains_other = (top <= y[others].T) & (bottom > y[others].T)
        return np.asarray(contains_other | ((y >= top[others].T) & (y < bottom[others].T)))

    def _score_anchor(self, query: Query) -> Scores:
        if not query.anchor:
            return np.full(len(self.elements), not query.relation, np.float32)
        weights = np.array([get_term_weight(term) for term in query.anchor], np.float32)
        recall, precision = self._names.compare_terms(query.anchor, weights).spelling
        # An image's label may match the anchor partially, whereas a row's name must match completely.
        similarity = recall ** (0.7 if query.relation == "image_of" else 3) * precision**0.2
        anchors = np.flatnonzero(similarity >= max(0.3, similarity.max() - 0.02))[:50]
        gap_x, gap_y = self.compute_gaps(anchors)
        same_row = self._is_same_row(anchors)
        in_row, nearby = same_row * (1 - 0.15 * gap_x / (gap_x + 20)), 1 / (1 + 0.15 * gap_y + 0.2 * gap_x)
        offset = self.points[:, None] - self.points[anchors]
        relation_scores = {
            "near": np.maximum(in_row, 0.6 * nearby) * offset.any(2),
            "image_of": np.array([e.kind == "image" for e in self.elements])[:, None] / (1 + 0.05 * (gap_x + gap_y)),
            "right": in_row * (offset[..., 0] > 0),
            "left": in_row * (offset[..., 0] < 0),
            "below": nearby * (offset[..., 1] > 0) * ~same_row,
            "above": nearby * (offset[..., 1] < 0) * ~same_row,
        }[query.relation or "near"]
        return np.asarray((relation_scores * similarity[anchors]).max(1, initial=0), np.float32)

    def _select_ordinal(self, ordinal: int | None, exact: Scores, relevance: Scores) -> Scores:
        mask = np.zeros(len(self.elements), np.float32)
        if ordinal is not None:
            similar = relevance >= max(0.3, 0.8 * relevance.max())
            candidates = exact >= max(0.5, exact.max() - 0.02) if exact.any() else similar
            mask[np.flatnonzero(candidates & ~self.is_label)[ordinal : ordinal + 1 or None]] = 1
        return mask
