"""A parsed screen with its instructions, the unit of the ranker's training data."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from grounding.element import Element, IconPrediction
from grounding.geometry import Box
from grounding.language.embeddings import Vectors, embed_phrase, get_embedding_size, normalize_vectors
from grounding.language.tokenization import tokenize_text


class Control(NamedTuple):
    """What the DOM or the accessibility tree says of an element. Each string may be empty."""

    name: str = ""
    description: str = ""
    role: str = ""


class TargetedPhrase(NamedTuple):
    text: str
    target_ids: tuple[int, ...]
    """The ids of the elements that are right; empty if the target is absent."""


@dataclass(frozen=True)
class LabeledScreen:
    scene: str
    size: tuple[int, int]
    elements: list[Element]
    controls: dict[int, Control]
    """By element id."""
    containers: list[Box]
    instructions: list[TargetedPhrase]


def create_icon_prediction(concepts: dict[str, float]) -> IconPrediction:
    """The stored screens have no icon embeddings, so that they do not depend on one classifier."""
    vector = np.zeros(get_embedding_size(), np.float32)
    for name, probability in concepts.items():
        vector += probability * _embed_concept(name)
    return IconPrediction(dict(sorted(concepts.items(), key=lambda item: -item[1])), normalize_vectors(vector))


@cache
def _embed_concept(name: str) -> Vectors:
    return embed_phrase(tokenize_text(name))
