"""Trains the icon classifier on the datasets' icons, cropped at the detector's boxes, and on an icon library."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from grounding.dataset import Label, Sample
from grounding.detector.detection import Detector
from grounding.errors import GroundingError
from grounding.geometry import Box
from grounding.icon_classifier.example import IconExample
from grounding.icon_classifier.network import Network
from grounding.icon_classifier.preprocessing import CHANNEL_COUNT, crop_icon
from grounding.image import load_image
from grounding.language.embeddings import embed_terms, get_embedding_size, segment_terms
from grounding.language.tokenization import tokenize_text
from grounding.spatial_index import SpatialIndex
from grounding.training.export import export_onnx, save_weights
from grounding.training.icon_batches import IconBatches, compute_loss, list_classes
from grounding.training.loop import TrainingRun, is_leader, train_network

# The parser also classifies short texts. These resemble no icon, unlike B, I, U, T, x or +.
_SHORT_TEXT = re.compile(r"[2-9]|\d\d|[a-z]{2}|[\u3040-\u9fff]")
_MIN_KNOWN_TERMS = 0.75  # a tooltip with a smaller fraction of its terms in the embedding table is in another language


def train_icon_classifier(samples: list[Sample], run: TrainingRun, library: Iterable[IconExample] = ()) -> str:
    examples = [*library, *extract_examples(samples, run.weights_directory)]
    if sum(example.name != "" for example in examples) < 2:
        raise GroundingError("The datasets have fewer than 2 icon labels with a `text`, `name` or `description`.")
    classes, channel_count = _read_architecture(run)
    batches = IconBatches(examples, classes, run.select_device())

    def generate_batches(rng: np.random.Generator, batch_size: int = run.settings.batch) -> Iterator[list[Tensor]]:
        for inputs, *targets in batches.generate_batches(batch_size, rng):
            yield [inputs[:, :channel_count], *targets]

    output_size = len(classes) + get_embedding_size()
    network = train_network("namer", lambda: Network(output_size, channel_count), generate_batches, compute_loss, run)
    if not is_leader():
        return ""
    inputs = [next(generate_batches(np.random.default_rng(seed), 64))[0] for seed in range(8)]
    return save_classifier(network, classes, run.output_directory, [*inputs, inputs[0][:50]])


def save_classifier(network: nn.Module, classes: list[str], directory: Path, inputs: list[Tensor]) -> str:
    save_weights(network, directory / "namer.pt")
    arrays = [batch.cpu().contiguous().numpy() for batch in inputs]
    dynamic_axes = {0: torch.export.Dim("icons")}
    return export_onnx(network, directory / "namer.onnx", arrays, dynamic_axes, classes=json.dumps(classes))


def _read_architecture(run: TrainingRun) -> tuple[list[str], int]:
    """Return the classes and input channel count. Stored weights keep theirs: new concepts follow the old ones."""
    checkpoint = run.get_checkpoint_path("namer")
    source = checkpoint if checkpoint.exists() else run.start_from
    if source is None:
        return list_classes(), CHANNEL_COUNT
    try:
        saved = torch.load(source, map_location="cpu")
        state = saved.get("network", saved)
        class_count, channel_count = len(state["head.3.bias"]) - get_embedding_size(), state["body.0.0.weight"].shape[1]
    except Exception:  # `train_network` reports why the file is invalid
        return list_classes(), CHANNEL_COUNT
    return list_classes()[:class_count], channel_count


def extract_examples(samples: list[Sample], weights_directory: Path | None) -> Iterator[IconExample]:
    detector = Detector(weights_directory)
    for sample in samples:
        labels = [(label, Box(*map(round, label["box"]))) for label in sample.labels if _is_example(label)]
        if not labels:
            continue
        pixels = load_image(sample.image_path)
        icon_index = SpatialIndex(d for d in detector.detect_boxes(pixels) if d.kind == "icon")
        for label, box in (pair for pair in labels if min(pair[1].width, pair[1].height) > 3):
            detected = (d.box for d in icon_index.find_overlapping(box) if d.box.compute_iou(box) > 0.55)
            crop = np.pad(crop_icon(pixels, next(detected, box)), [(0, 0), (0, 0), (0, 1)], constant_values=255)
            if label["kind"] == "icon":
                yield IconExample(crop, "crop", label["text"] or None, _list_phrases(label))
            else:
                yield IconExample(crop, "crop", "")


def _is_example(label: Label) -> bool:
    if label["kind"] == "text":
        return bool(_SHORT_TEXT.fullmatch(label["text"] or ""))
    return label["kind"] == "icon" and bool(label["text"] or _list_phrases(label))


def _list_phrases(label: Label) -> tuple[str, ...]:
    """Return the icon's name, accessible name and tooltip, where the embedding table has their words."""
    phrases = dict.fromkeys((label["text"] or "", label.get("name", ""), label.get("description", "")))
    terms = {phrase: segment_terms(tokenize_text(phrase)) for phrase in phrases}
    return tuple(p for p in phrases if terms[p] and embed_terms(terms[p]).any(1).mean() >= _MIN_KNOWN_TERMS)
