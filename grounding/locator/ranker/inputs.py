"""Encodes a phrase and its candidates as the ranker's input arrays."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from grounding.element import Element
from grounding.locator.features import ElementIndex, FeatureSet
from grounding.locator.text_similarity import Scores

KINDS = ("phrase", "text", "button", "icon", "field", "select", "checkbox", "switch", "image")
_KIND_ALIASES = {"radio": "checkbox", "slider": "select", "spinbutton": "field"}  # any other kind is "text"
MAX_TOKEN_COUNT = 152  # bounds the latency
STATIC_COLUMN_COUNT = 19
_MAX_PHRASE_TOKENS = 40
_MAX_TEXT_TOKENS = 16
_FULL_TEXT_COUNT = 4  # candidates whose text is not shortened to meet MAX_TOKEN_COUNT
_MIN_CONCEPT_PROBABILITY = 0.15
_START_TOKEN = 0


class RankerInputs(NamedTuple):
    tokens: NDArray[np.int64]
    """(tokens, 4): the token, its position in its text, the text's index (0 is the phrase) and the index in `KINDS`."""
    candidates: Scores
    """(candidates, columns): the text's index, the linear logit, the box, the static columns and the features."""


class InputEncoder:
    def __init__(self, tokenizer: Tokenizer, feature_names: Sequence[str]) -> None:
        self.feature_names = feature_names
        self.tokenizer = tokenizer

    def encode_query(
        self, index: ElementIndex, phrase: str, feature_set: FeatureSet, logits: Scores, rows: NDArray[np.intp]
    ) -> RankerInputs:
        """Candidates of equal kind and text share their tokens."""
        keys = [_describe_element(index.elements[row]) for row in rows]
        text_indices = {key: position for position, key in enumerate(dict.fromkeys(keys), 1)}
        texts = [_tokenize_text(self.tokenizer, phrase)[:_MAX_PHRASE_TOKENS]]
        texts += [_tokenize_text(self.tokenizer, text)[:_MAX_TEXT_TOKENS] for _, text in text_indices]
        kinds = [0, *(kind for kind, _ in text_indices)]
        tokens = [
            (token, position, text_index, kinds[text_index])
            for text_index, text in enumerate(_shorten_texts(texts))
            for position, token in enumerate(text)
        ]
        features = np.stack([feature_set.features[name][rows] for name in self.feature_names], 1)
        texts_column = np.array([text_indices[key] for key in keys], np.float32)
        columns = [texts_column, logits[rows], _compute_static_columns(index)[rows], features]
        return RankerInputs(np.array(tokens, np.int64), np.column_stack(columns).astype(np.float32))


@lru_cache(maxsize=20_000)
def _tokenize_text(tokenizer: Tokenizer, text: str) -> list[int]:
    return [_START_TOKEN, *tokenizer.encode(text.encode(errors="replace").decode()).ids]  # without lone surrogates


def _describe_element(element: Element) -> tuple[int, str]:
    kind = _KIND_ALIASES.get(element.kind, element.kind)
    if element.is_icon_image and element.icon_prediction:
        first, *others = [*element.icon_prediction.concepts.items(), ("", 0)]
        names = [first[0] if first[1] > 0.05 else "", *(n for n, p in others[:2] if p > _MIN_CONCEPT_PROBABILITY)]
        text = ", ".join(names)
    else:
        text = ": ".join(filter(None, (element.text, element.placeholder or element.value)))
    return KINDS.index(kind if kind in KINDS else "text"), text[:200]


def _shorten_texts(texts: list[list[int]]) -> list[list[int]]:
    full, others = texts[: 1 + _FULL_TEXT_COUNT], texts[1 + _FULL_TEXT_COUNT :]
    available_count, length = MAX_TOKEN_COUNT - sum(map(len, full)), _MAX_TEXT_TOKENS
    while sum(min(len(text), length) for text in others) > available_count:
        length -= 1
    spare_count = available_count - sum(min(len(text), length) for text in others)
    for text in others:
        has_spare = spare_count > 0 and len(text) > length
        spare_count -= has_spare
        full.append(text[: length + has_spare])
    return full


@lru_cache(maxsize=4)
def _compute_static_columns(index: ElementIndex) -> Scores:
    """Return each element's box in units of the median text height, then `STATIC_COLUMN_COUNT` other columns."""
    sizes = np.maximum(index.boxes[:, 2:] - index.boxes[:, :2], 1)
    is_text = np.array([element.kind == "text" for element in index.elements])
    unit = np.median(sizes[is_text, 1] if is_text.any() else sizes[:, 1])
    twins = defaultdict[tuple[str, str], list[int]](list)
    for row, element in enumerate(index.elements):
        twins[element.kind, element.text].append(row)
    ranks = {row: (rank, len(rows)) for rows in twins.values() for rank, row in enumerate(rows)}
    columns = []
    for row, element in enumerate(index.elements):
        rank, count = ranks[row]
        concepts = element.icon_prediction.concepts if element.icon_prediction else {}
        ordinals = [count > 1 and rank == position for position in (0, 1, 2, 3, 4, count - 1)]
        flags = [element.label_box is not None, bool(element.value), bool(element.checked), element.is_icon_image]
        columns.append(
            [max(concepts.values(), default=0), np.log(count), np.log1p(len(element.text)) / 2, *ordinals, *flags]
        )
    aspect = np.full(len(sizes), np.log(index.size[0] / index.size[1]))
    geometry = [index.boxes / unit, 2 * index.points / index.size - 1, np.log(sizes / unit), aspect]
    return np.column_stack([*geometry, index.is_label, columns]).astype(np.float32)
