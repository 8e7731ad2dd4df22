"""The icon classifier's targets, batches and loss."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from grounding.icon_classifier.example import IconExample
from grounding.language.concepts import load_concepts, resolve_icon_name
from grounding.language.embeddings import embed_phrase, get_embedding_size
from grounding.language.tokenization import tokenize_text
from grounding.training.icon_augmentation import compose_crops, compute_tensor_channels

_PHRASE_SAMPLE_SIZE = 24  # per example
_PHRASE_SHARES = (0.4, 0.15, 0.33, 0.12)  # its own phrases, its tags, and its concept's English and Chinese phrases
_BATCH_SHARES = {"concept": 0.6, "unknown": 0.25, "crop": 0.15}
_RELATED_PROBABILITY = 0.4  # below the probability at which an icon is named
_NO_CLASS = -1
_SIMILARITY_SCALE = 14


def list_classes() -> list[str]:
    """Return the class names. Class 0 is an icon that matches no concept."""
    return ["", *(concept.name for concept in load_concepts().values() if concept.icon_names)]


class IconBatches:
    """Holds the examples on `device`, and composes batches there."""

    def __init__(self, examples: Sequence[IconExample], classes: Sequence[str], device: str) -> None:
        class_ids = {name: class_id for class_id, name in enumerate(classes)}
        encode_name = cache(lambda name: _encode_name(name, class_ids))
        phrase_ids, rng = {"": 0}, random.Random(0)
        phrase_rows = [
            [phrase_ids.setdefault(phrase, len(phrase_ids)) for phrase in _sample_phrases(example, rng)]
            for example in examples
        ]
        vectors = np.stack([embed_phrase(tokenize_text(phrase)) for phrase in phrase_ids])
        self._pixels = torch.from_numpy(np.stack([e.pixels for e in examples])).to(device).permute(0, 3, 1, 2)
        self._phrase_vectors = torch.from_numpy(vectors).to(device)
        self._phrase_ids = torch.tensor(phrase_rows, device=device)
        self._class_pairs = torch.tensor([encode_name(e.name) for e in examples], device=device)
        self._is_mask = torch.tensor([e.style == "mask" for e in examples], device=device)
        self._is_crop = torch.tensor([e.style == "crop" for e in examples], device=device)
        self.weights = torch.tensor(_compute_weights(examples), device=device)

    def generate_batches(self, batch_size: int, rng: np.random.Generator) -> Iterator[list[Tensor]]:
        """Yield the network input, followed by the targets of `compute_loss`."""
        generator = torch.Generator(self._pixels.device).manual_seed(int(rng.integers(2**62)))
        cumulative = (self.weights.double() / self.weights.sum()).cumsum(0)[:-1]
        while True:
            draws = torch.rand(2, max(2, batch_size), generator=generator, device=generator.device)
            rows = torch.searchsorted(cumulative, draws[0].double())
            crops = compose_crops(self._pixels[rows].contiguous(), self._is_mask[rows], self._is_crop[rows], generator)
            phrase_ids = self._phrase_ids[rows, (draws[1] * _PHRASE_SAMPLE_SIZE).long() % _PHRASE_SAMPLE_SIZE]
            yield [compute_tensor_channels(crops), self._class_pairs[rows], self._phrase_vectors[phrase_ids]]


def compute_loss(output: Tensor, class_pairs: Tensor, phrase_vectors: Tensor) -> Tensor:
    """Return cross-entropy over concepts, plus a contrastive loss between the batch's icons and its phrases."""
    logits, vectors = output[:, : -get_embedding_size()], output[:, -get_embedding_size() :]
    class_ids, log_probabilities = class_pairs[:, 0], logits.log_softmax(1)
    own, related = log_probabilities.gather(1, class_pairs.clamp(min=0)).unbind(1)
    likelihood = own.lerp(related, _RELATED_PROBABILITY).lerp(log_probabilities.mean(1), 0.02)
    class_loss = -(likelihood * (class_ids != _NO_CLASS)).mean()

    similarity = functional.normalize(vectors) @ phrase_vectors.T
    has_phrase = phrase_vectors.any(1)
    # Another icon of the same concept, or with the same phrase, is not a negative.
    is_same = (class_ids[:, None] == class_ids) & (class_ids > 0) | (phrase_vectors @ phrase_vectors.T > 0.95)
    scores = (similarity * _SIMILARITY_SCALE).masked_fill(is_same.fill_diagonal_(False), -100)
    by_icon = scores.masked_fill(~has_phrase, -100).log_softmax(1).diagonal()
    by_phrase = scores.log_softmax(0).diagonal()
    embedding_loss = 2 * (1 - similarity.diagonal()) - 0.25 * by_icon - 0.45 * by_phrase
    return class_loss + (embedding_loss * has_phrase).mean()


def _encode_name(name: str | None, class_ids: dict[str, int]) -> tuple[int, int]:
    """Return the class and a related class. The non-concept "folder star" has class 0, and is related to "folder"."""
    if name is None:
        return _NO_CLASS, _NO_CLASS
    if name in class_ids:
        return class_ids[name], class_ids[name]
    prefix_concepts = (resolve_icon_name("-".join(name.split()[:count]))[1] for count in (3, 2, 1))
    return 0, class_ids.get(next(filter(None, prefix_concepts), ""), 0)


def _sample_phrases(example: IconExample, rng: random.Random) -> list[str]:
    concept = load_concepts().get(example.name or "")
    english, chinese = (concept.english[:3] + concept.english, concept.chinese) if concept else ((), ())
    groups = zip((example.phrases, example.tags, english, chinese), _PHRASE_SHARES, strict=True)
    weighted = [(phrase, share / len(phrases)) for phrases, share in groups for phrase in phrases] or [("", 1)]
    return rng.choices([phrase for phrase, _ in weighted], [weight for _, weight in weighted], k=_PHRASE_SAMPLE_SIZE)


def _compute_weights(examples: Sequence[IconExample]) -> list[float]:
    """A name is sampled in proportion to the square root of its examples' weight, within its share of the batch."""
    groups = [
        ("crop" if e.style == "crop" else "concept" if e.name in load_concepts() else "unknown", e.name or e.phrases)
        for e in examples
    ]
    name_totals, share_totals = defaultdict[tuple[str, object], float](float), defaultdict[str, float](float)
    for group, example in zip(groups, examples, strict=True):
        name_totals[group] += example.weight
    for (share, _), total in name_totals.items():
        share_totals[share] += total**0.5
    return [
        example.weight / name_totals[group] ** 0.5 * _BATCH_SHARES[group[0]] / share_totals[group[0]]
        for group, example in zip(groups, examples, strict=True)
    ]
