"""Runs the icon classifier."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from grounding.element import IconPrediction
from grounding.geometry import Box
from grounding.icon_classifier.preprocessing import add_icon_margin, compute_input_channels, crop_icon
from grounding.image import Pixels
from grounding.inference.crop_cache import CropCache
from grounding.inference.devices import count_cores, open_session
from grounding.inference.engines import load_engine
from grounding.language.embeddings import get_embedding_size, normalize_vectors
from grounding.weights import find_weights_file

if TYPE_CHECKING:
    from torch import nn

_TOP_CONCEPT_COUNT = 6
_BATCH_SIZE = 256


class IconClassifier:
    def __init__(self, weights: Path | None = None, device: str = "cpu") -> None:
        session = open_session(find_weights_file("namer.onnx", weights), count_cores())
        self._classes: list[str] = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
        self._channel_count: int = session.get_inputs()[0].shape[1]
        self._engine = load_engine("namer", self._build_network, weights, device, session)
        self.classify_icons = CropCache(add_icon_margin, self._classify_uncached)

    def _classify_uncached(self, pixels: Pixels, boxes: list[Box]) -> list[IconPrediction]:
        predictions = []
        for start in range(0, len(boxes), _BATCH_SIZE):
            crops = compute_input_channels(
                np.stack([crop_icon(pixels, box) for box in boxes[start : start + _BATCH_SIZE]])
            )
            output = self._engine(np.ascontiguousarray(crops[:, : self._channel_count]))
            logits, embeddings = np.split(output, [len(self._classes)], axis=1)
            probabilities = np.exp(logits - logits.max(1, keepdims=True))
            probabilities /= probabilities.sum(1, keepdims=True)
            top_classes = np.argpartition(-probabilities, _TOP_CONCEPT_COUNT)[:, :_TOP_CONCEPT_COUNT]
            rows = zip(np.take_along_axis(probabilities, top_classes, 1).tolist(), top_classes.tolist(), strict=True)
            for row, embedding in zip(rows, normalize_vectors(embeddings), strict=True):
                ranking = sorted(zip(*row, strict=True), reverse=True)
                concepts = {self._classes[i]: probability for probability, i in ranking if self._classes[i]}
                predictions.append(IconPrediction(concepts, embedding))
        return predictions

    def _build_network(self) -> nn.Module:
        from grounding.icon_classifier.network import Network

        return Network(len(self._classes) + get_embedding_size(), self._channel_count)
