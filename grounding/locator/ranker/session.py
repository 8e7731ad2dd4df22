"""Runs the ranker in ONNX Runtime."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from grounding.inference.devices import count_cores, open_session
from grounding.locator.features import ElementIndex, FeatureSet
from grounding.locator.ranker.candidates import select_candidates
from grounding.locator.ranker.inputs import InputEncoder
from grounding.locator.text_similarity import Scores
from grounding.weights import find_weights_file

_OTHERS_MARGIN = 3  # an element that is not a candidate has a logit at least this far below every candidate's


class Ranker:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path, count_cores())
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._encoder = InputEncoder(Tokenizer.from_str(metadata["tokenizer"]), json.loads(metadata["features"]))
        self.sure = float(metadata["sure"])
        """The minimum probability at which a match that covers the query is sure."""

    def refine_logits(
        self, index: ElementIndex, phrase: str, feature_set: FeatureSet, logits: Scores, allowed: Scores
    ) -> Scores:
        """Return each element's log odds against no match, given the linear model's `logits`."""
        rows = select_candidates(index, feature_set, logits, allowed)
        inputs = self._encoder.encode_query(index, phrase, feature_set, logits, rows)
        output = self._session.run(None, {name: array[None] for name, array in inputs._asdict().items()})[0][0]
        refined: Scores = logits - logits.max() + (output[1:].min() - output[0] - _OTHERS_MARGIN)
        refined[rows] = output[1:] - output[0]
        return np.asarray(refined)


@cache
def load_ranker(directory: Path | None = None) -> Ranker:
    return Ranker(find_weights_file("ranker.onnx", directory))
