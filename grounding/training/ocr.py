"""Trains the CTC recognizers on the text lines of datasets, and optionally on lines rendered from a text recipe."""

import re
from collections import deque
from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from grounding.dataset import Sample
from grounding.errors import GroundingError
from grounding.geometry import Box
from grounding.image import load_image
from grounding.inference.devices import count_cores
from grounding.ocr.alphabet import (
    EXTENDED_ALPHABET,
    ICON_CLASS,
    LATIN_ALPHABET,
    PPOCR_CLASS,
    UNSUPPORTED_CLASS,
    encode_text,
)
from grounding.ocr.network import Network
from grounding.ocr.preprocessing import HEIGHT, STEP, STRIDE, expand_to_line_box
from grounding.training.export import export_onnx, save_weights
from grounding.training.line_augmentation import STRIP_WIDTH, TextLine, create_line, fill_strip
from grounding.training.loop import TrainingRun, is_leader, restore_weights, train_network
from grounding.training.text_recipe import read_text_recipe
from grounding.training.text_rendering import LineRenderer

# Icon concepts that resemble text characters.
_GLYPH_ICONS = re.compile("add|plus|minus|minimi|remove|close|cancel|divi|equal|perce|dash|line|dot|knob")
_CANDIDATES_PER_STRIP = 10
_DATASET_RATIO = 0.02  # of the lines, if there are rendered ones
_ICON_RATIO = 0.01
_POOL_SIZE = 8000  # recently rendered lines; each is used about three times, with different augmentation
_STRIPS_PER_RENDERING = 7

type _Batch = list[NDArray[Any]]


@dataclass(frozen=True)
class _StripDataset(IterableDataset[_Batch]):
    """Yields strips, and their class sequences, padded with the CTC blank."""

    lines: list[TextLine]
    renderer: LineRenderer | None
    batch_size: int
    seed: int = 0

    @property
    def alphabet(self) -> str:
        return EXTENDED_ALPHABET if self.renderer else LATIN_ALPHABET

    def __iter__(self) -> Iterator[_Batch]:
        worker = get_worker_info()
        rng = Random(f"{self.seed} {worker and worker.id}")
        texts = [line for line in self.lines if line.text != ICON_CLASS]
        icons = [line for line in self.lines if line.text == ICON_CLASS]
        if self.renderer:
            icons += [icon for _ in range(50 + len(icons) // 12) for icon in self.renderer.render_icons(rng)]
        pool = deque[TextLine](maxlen=_POOL_SIZE)
        while True:
            for _ in range(1 + self.batch_size // _STRIPS_PER_RENDERING):
                pool.extend(self.renderer.render_lines(rng) if self.renderer else ())
            sources = [list(pool) or self.lines, texts, icons or texts]
            weights = [1 - _DATASET_RATIO - _ICON_RATIO, _DATASET_RATIO, _ICON_RATIO]
            strips = np.zeros((self.batch_size, HEIGHT, STRIP_WIDTH), np.uint8)
            targets = np.zeros((self.batch_size, STRIP_WIDTH // STEP), np.int64)
            for strip, target in zip(strips, targets, strict=True):
                candidates = list(map(rng.choice, rng.choices(sources, weights, k=_CANDIDATES_PER_STRIP)))
                classes = encode_text(fill_strip(strip, candidates, icons, rng), self.alphabet)[: len(target)]
                target[: len(classes)] = classes
            yield [strips, targets]


def train_recognizer(samples: list[Sample], run: TrainingRun, text_recipe: Path | None = None) -> str:
    """Train the Latin network or, with `text_recipe`, which supplies the other scripts, the extended one."""
    renderer = LineRenderer(read_text_recipe(text_recipe)) if text_recipe else None
    lines = [line for sample in samples for line in _extract_lines(sample)]
    if all(line.text == ICON_CLASS for line in lines):
        raise GroundingError("The datasets have no text label with a non-empty `text`.")
    dataset = _StripDataset(lines, renderer, run.settings.batch)
    batches = partial(_load_batches, dataset, count_cores() - 1 if run.device == "cuda" else 0)
    name, build_network = "reader-extended" if renderer else "reader", partial(Network, dataset.alphabet)
    if renderer and run.start_from and run.start_from.name == "reader.pt":
        build_network, run = partial(_extend_latin_network, run.start_from), replace(run, start_from=None)
    network = train_network(name, build_network, batches, _compute_loss, run)
    return _save_network(network, run.output_directory / name, dataset) if is_leader() else ""


def _extend_latin_network(weights: Path) -> Network:
    """Each new class starts from the special class that stood for it."""
    latin, extended = Network(LATIN_ALPHABET), Network(EXTENDED_ALPHABET)
    restore_weights(latin, weights)
    state = latin.state_dict()
    sources = [
        c if c in LATIN_ALPHABET else UNSUPPORTED_CLASS if c >= "\u0400" else PPOCR_CLASS for c in EXTENDED_ALPHABET
    ]
    rows = [step * len(LATIN_ALPHABET) + LATIN_ALPHABET.index(c) for step in range(STRIDE // STEP) for c in sources]
    is_new = torch.tensor([c not in LATIN_ALPHABET for c in EXTENDED_ALPHABET] * (STRIDE // STEP))
    head = {"head.weight": state["head.weight"][rows], "head.bias": state["head.bias"][rows] - 3 * is_new}
    extended.load_state_dict(state | head)
    return extended


def _load_batches(dataset: _StripDataset, worker_count: int, rng: np.random.Generator) -> Iterator[_Batch]:
    seeded = replace(dataset, seed=int(rng.integers(2**63)))
    loader = DataLoader(seeded, batch_size=None, num_workers=worker_count, worker_init_fn=_disable_threads)
    return ([tensor.numpy() for tensor in batch] for batch in loader)


def _disable_threads(worker_id: int) -> None:
    cv2.setNumThreads(0)


def _save_network(network: nn.Module, stem: Path, dataset: _StripDataset) -> str:
    save_weights(network, stem.with_suffix(".pt"))
    strips = [np.hstack(list(batch[0]))[None] for batch in islice(replace(dataset, batch_size=16), 20)]
    inputs = [*strips, strips[-1][..., STRIP_WIDTH:].copy()]
    return export_onnx(network, stem.with_suffix(".onnx"), inputs, {2: STRIDE * torch.export.Dim("positions")})


def _extract_lines(sample: Sample) -> Iterator[TextLine]:
    gray = np.asarray(cv2.cvtColor(load_image(sample.image_path), cv2.COLOR_RGB2GRAY), np.uint8)
    for label in sample.labels:
        box, text = Box(*map(round, label["box"])), (label["text"] or "").strip()
        if label["kind"] == "icon" and text and not _GLYPH_ICONS.search(text):
            box, text = expand_to_line_box(box), ICON_CLASS
        elif label["kind"] != "text":
            continue
        if text and (line := create_line(gray, box, text)):
            yield line


def _compute_loss(logits: Tensor, targets: Tensor) -> Tensor:
    lengths = (targets > 0).sum(1)
    steps = torch.full_like(lengths, logits.shape[1])
    log_probabilities = logits.log_softmax(2).transpose(0, 1)
    total = functional.ctc_loss(log_probabilities, targets, steps, lengths, reduction="sum", zero_infinity=True)
    return total / lengths.sum().clamp(min=1)
