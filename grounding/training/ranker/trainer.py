"""Trains the ranker, and calibrates its threshold for `sure` on held-out scenes."""

import os
import random
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset

from grounding.dataset import read_dataset
from grounding.errors import GroundingError
from grounding.locator.ranker.inputs import InputEncoder
from grounding.locator.ranking import load_linear_model
from grounding.parser import Parser
from grounding.training.loop import TrainingRun, is_leader, train_network
from grounding.training.ranker.calibration import calibrate_ranker
from grounding.training.ranker.examples import ExampleSource
from grounding.training.ranker.export import export_ranker
from grounding.training.ranker.labeling import label_screen
from grounding.training.ranker.pretrained import load_pretrained
from grounding.training.ranker.screens import LabeledScreen
from grounding.training.ranker.storage import FILE_PATTERN, read_screens
from grounding.training.ranker.translations import load_translations

_DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENCODER_RATE_FACTOR = 0.1
_HELD_OUT_PERIOD = 10  # one scene in this many


def is_held_out(screen: LabeledScreen) -> bool:
    return zlib.crc32(screen.scene.encode()) % _HELD_OUT_PERIOD == 0


def train_ranker(directories: Sequence[Path], run: TrainingRun, encoder: str | None, is_joint: bool) -> str:
    """With `is_joint`, the encoder is fine-tuned as a cross-encoder, which needs a GPU."""
    screens = [screen for directory in directories for screen in _load_screens(directory, run) if screen.elements]
    training = [screen for screen in screens if not is_held_out(screen)]
    held_out = [screen for screen in screens if is_held_out(screen) and screen.instructions]
    if not held_out or not any(screen.instructions for screen in training):
        raise GroundingError(
            f"The ranker holds out one `scene` in {_HELD_OUT_PERIOD}, and needs `instructions` in those and in the "
            "others. Add datasets/instructions to the datasets."
        )
    linear_model, translations = load_linear_model(run.weights_directory), load_translations()
    feature_names = list(linear_model.weights)
    texts = [phrase.text for screen in screens for phrase in screen.instructions]
    texts += [text for catalog in translations for pair in catalog for text in pair]
    torch.manual_seed(run.settings.seed)
    network, tokenizer = load_pretrained(encoder or _DEFAULT_ENCODER, texts, len(feature_names), is_joint)
    source = ExampleSource(training, translations, InputEncoder(tokenizer, feature_names), linear_model)

    def make_batches(rng: np.random.Generator) -> Iterator[Any]:
        worker_count = (os.process_cpu_count() or 1) - 1 if run.device == "cuda" else 0
        batches = _Batches(source, run.settings.batch, int(rng.integers(2**32)))
        return iter(DataLoader(batches, None, num_workers=worker_count))

    train_network("ranker", lambda: network, make_batches, compute_loss, run, 2, _group_parameters)
    if not is_leader():
        return ""
    example = next(source.build_examples(max(held_out, key=lambda screen: len(screen.elements))))
    path = run.output_directory / "ranker.onnx"
    export_ranker(network, tokenizer, feature_names, example.inputs, path.with_suffix(".partial"))
    accuracy = calibrate_ranker(path.with_suffix(".partial"), held_out, linear_model)
    path.with_suffix(".partial").replace(path)
    return f"It ranks {accuracy:.1%} of the held-out instructions correctly."


def _load_screens(directory: Path, run: TrainingRun) -> list[LabeledScreen]:
    if paths := sorted(directory.glob(FILE_PATTERN)):
        return [screen for path in paths for screen in read_screens(path)]
    parser = Parser("cpu", run.weights_directory)
    return [label_screen(sample, parser) for sample in read_dataset(directory)]


class _Batches(IterableDataset[list[NDArray[Any]]]):
    def __init__(self, source: ExampleSource, batch_size: int, seed: int) -> None:
        self._source, self._batch_size, self._seed = source, batch_size, seed

    def __iter__(self) -> Iterator[list[NDArray[Any]]]:
        worker = torch.utils.data.get_worker_info()
        return self._source.generate_batches(self._batch_size, random.Random(self._seed + (worker.id if worker else 0)))


def _group_parameters(network: nn.Module) -> list[dict[str, Any]]:
    parameters = dict(network.named_parameters())
    pretrained = [parameters.pop(name) for name in list(parameters) if name.startswith("encoder.")]
    return [{"params": list(parameters.values())}, {"params": pretrained, "rate_factor": _ENCODER_RATE_FACTOR}]


def compute_loss(logits: Tensor, is_target: Tensor) -> Tensor:
    """Any target is right. The floor bounds the loss of a mislabeled instruction."""
    return -((logits.softmax(1) * is_target).sum(1) + 1e-3).log().mean()
