"""Converts labeled screens to the ranker's examples and batches."""

import random
from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grounding.locator.features import ElementIndex
from grounding.locator.ranker.candidates import MAX_CANDIDATE_COUNT, select_candidates
from grounding.locator.ranker.inputs import MAX_TOKEN_COUNT, InputEncoder, RankerInputs
from grounding.locator.ranking import LinearModel
from grounding.training.ranker.augmentation import augment_screen
from grounding.training.ranker.generation import Translations, generate_instructions, substitute_labels
from grounding.training.ranker.screens import LabeledScreen, TargetedPhrase

_PHRASES_PER_SCREEN = 10
_GENERATED_RATIO = 0.33
_REMOVAL_RATE = 0.05  # of instructions, whose targets are removed from the screen to make them absent
_SHUFFLED_BATCH_COUNT = 8


class Example(NamedTuple):
    inputs: RankerInputs
    is_target: NDArray[np.bool_]
    """One flag for "no candidate matches", then one for each candidate."""


@dataclass(frozen=True)
class ExampleSource:
    screens: Sequence[LabeledScreen]
    translations: Translations
    encoder: InputEncoder
    linear_model: LinearModel

    def build_examples(self, screen: LabeledScreen) -> Iterator[Example]:
        if not screen.elements or not screen.instructions:
            return
        index = ElementIndex(screen.elements, screen.size)
        allowed = np.ones(len(screen.elements), np.float32)
        for phrase, target_ids in screen.instructions:
            feature_set = index.compute_features(phrase)
            logits = self.linear_model.compute_logits(feature_set.features)
            rows = select_candidates(index, feature_set, logits, allowed)
            is_target = [screen.elements[row].id in target_ids for row in rows]
            inputs = self.encoder.encode_query(index, phrase, feature_set, logits, rows)
            yield Example(inputs, np.array([not any(is_target), *is_target]))

    def vary_screen(self, original: LabeledScreen, is_generated: bool, rng: random.Random) -> LabeledScreen:
        """Return a random variant of `original`, with some of its own instructions or with generated ones."""
        screen = augment_screen(original, rng)
        if is_generated:
            if rng.random() < 0.5:
                screen = substitute_labels(screen, self.translations, rng)
            else:
                screen = replace(screen, instructions=generate_instructions(original, rng))
        instructions: list[TargetedPhrase] = list(screen.instructions)
        rng.shuffle(instructions)
        del instructions[min(_PHRASES_PER_SCREEN, len(instructions) // 2 + 1) :]
        removed = {i for phrase in instructions if rng.random() < _REMOVAL_RATE for i in phrase.target_ids}
        removed_boxes = {e.label_box for e in screen.elements if e.id in removed}
        elements = [e for e in screen.elements if e.id not in removed and e.box not in removed_boxes]
        return replace(screen, elements=elements, instructions=instructions)

    def generate_batches(self, batch_size: int, rng: random.Random) -> Iterator[list[NDArray[Any]]]:
        written = [screen for screen in self.screens if screen.instructions]
        examples: list[Example] = []
        while True:
            while len(examples) < _SHUFFLED_BATCH_COUNT * batch_size:
                is_generated = rng.random() < _GENERATED_RATIO
                screen = rng.choice(self.screens if is_generated else written)
                examples += self.build_examples(self.vary_screen(screen, is_generated, rng))
            rng.shuffle(examples)
            yield pad_examples([examples.pop() for _ in range(batch_size)])


def pad_examples(examples: Sequence[Example]) -> list[NDArray[Any]]:
    """Return the batches of tokens, of candidates and of target flags."""
    tokens = np.tile(np.array([0, 0, -1, 0]), (len(examples), MAX_TOKEN_COUNT, 1))
    candidates = np.zeros((len(examples), MAX_CANDIDATE_COUNT, examples[0].inputs.candidates.shape[1]), np.float32)
    candidates[..., 0] = -1
    is_target = np.zeros((len(examples), MAX_CANDIDATE_COUNT + 1), bool)
    for row, (inputs, flags) in enumerate(examples):
        tokens[row, : len(inputs.tokens)] = inputs.tokens
        candidates[row, : len(inputs.candidates)] = inputs.candidates
        is_target[row, : len(flags)] = flags
    return [tokens, candidates, is_target]
