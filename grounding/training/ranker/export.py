"""Saves the ranker as one ONNX file that also holds its tokenizer."""

import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from grounding.locator.ranker.inputs import RankerInputs
from grounding.locator.ranker.network import Network


def export_ranker(
    network: Network, tokenizer: Tokenizer, feature_names: Sequence[str], example: RankerInputs, path: Path
) -> None:
    """The encoder's linear layers are quantized to 8 bits. `example` must have several candidates.

    The threshold for `sure` is 1 until `calibrate_ranker` sets it.
    """
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    inputs = tuple(torch.from_numpy(array)[None] for array in example)
    with warnings.catch_warnings(action="ignore"):
        shapes = ({1: torch.export.Dim.DYNAMIC},) * len(inputs)
        program = torch.onnx.export(network.eval(), inputs, dynamic_shapes=shapes, verbose=False)
    assert program is not None
    encoder_nodes = []
    for node in program.model.graph:
        if "encoder.layers" in node.metadata_props.get("namespace", ""):
            encoder_nodes.append(node.name)
        node.metadata_props.clear()  # stack traces, with the paths of the machine that exported it
    model = program.model_proto
    del model.graph.value_info[:]
    metadata = {"tokenizer": tokenizer.to_str(), "features": json.dumps(feature_names), "sure": "1"}
    onnx.helper.set_model_props(model, metadata)
    logging.disable(logging.WARNING)  # suppresses the advice to simplify the graph, which torch has already done
    try:
        # Without VNNI, x86 sums of full 8-bit weights overflow.
        options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8}
        quantize_dynamic(model, path, ["MatMul"], nodes_to_quantize=encoder_nodes, **options)
    finally:
        logging.disable(logging.NOTSET)
