"""Saves a trained network as a torch state dict and as an 8-bit ONNX model."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import nn

from grounding.errors import GroundingError
from grounding.inference.devices import open_session

_MAX_ERROR = 0.25  # of the output's standard deviation; quantization gives a few percent, a bug far more


def save_weights(network: nn.Module, path: Path) -> None:
    """Save the weights in float16, the precision of CUDA inference."""
    torch.save({k: v.half() if v.ndim > 1 else v for k, v in network.state_dict().items()}, path)


def export_onnx(
    network: nn.Module, path: Path, inputs: Sequence[NDArray[Any]], dynamic_axes: dict[int, Any], **metadata: str
) -> str:
    """Trace on `inputs[0]`, calibrate on all `inputs`, and verify on `inputs[-1]`, which has a different shape."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        example = (torch.from_numpy(inputs[0]),)
        program = torch.onnx.export(network.eval(), example, dynamic_shapes=(dynamic_axes,), verbose=False)
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the machine that exported it
    model = _quantize_model(program.model_proto, inputs)
    onnx.helper.set_model_props(model, metadata)
    partial_path = path.with_suffix(".partial.onnx")
    onnx.save(model, partial_path)

    with torch.inference_mode():
        expected = network(torch.from_numpy(inputs[-1])).numpy()
    actual = open_session(partial_path, thread_count=1).run(None, {model.graph.input[0].name: inputs[-1]})[0]
    error = float(np.abs(actual - expected).mean() / expected.std())
    if not error <= _MAX_ERROR:
        raise GroundingError(f"The exported {path.stem} differs from torch by {error:.0%}, above {_MAX_ERROR:.0%}.")
    partial_path.replace(path)
    return f"ONNX and torch agree to {error:.1%}."


class _CalibrationReader(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, name: str, inputs: Sequence[NDArray[Any]]) -> None:
        first = inputs[0].copy()
        if first.dtype == np.uint8:
            first.flat[:2] = 0, 255  # makes input quantization the identity; see `_bypass_input_scaling`
        self._feeds = ({name: array} for array in (first, *inputs[1:]))

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        return next(self._feeds, None)


def _quantize_model(model: onnx.ModelProto, inputs: Sequence[NDArray[Any]]) -> onnx.ModelProto:
    layers = [node.name for node in model.graph.node if node.op_type in ("Conv", "Gemm")]
    head_index = [node.name for node in model.graph.node].index(layers[-1])
    logging.disable(logging.WARNING)  # suppresses the advice to simplify the graph, which torch has already done
    try:
        with tempfile.TemporaryDirectory() as temp_directory:
            quantize_static(
                model,
                Path(temp_directory, "model.onnx"),
                _CalibrationReader(model.graph.input[0].name, inputs),
                per_channel=True,
                reduce_range=True,  # without VNNI, x86 sums of full 8-bit weights overflow
                activation_type=QuantType.QUInt8,
                nodes_to_exclude=[node.name for node in model.graph.node[head_index:]],  # 8 bits are too coarse
            )
            quantized = onnx.load(Path(temp_directory, "model.onnx"))
    finally:
        logging.disable(logging.NOTSET)
    if inputs[0].dtype == np.uint8:
        _bypass_input_scaling(quantized.graph)
    return quantized


def _bypass_input_scaling(graph: onnx.GraphProto) -> None:
    """Replace input scaling and quantization with Identity nodes: together they reproduce the input bytes."""
    del graph.value_info[:]
    tensor = graph.input[0].name
    while True:
        node = next(node for node in graph.node if node.input[:1] == [tensor] and node.op_type != "Shape")
        tensor, op_type = node.output[0], node.op_type
        if op_type in ("Cast", "Div", "Sub", "QuantizeLinear"):
            node.CopyFrom(onnx.helper.make_node("Identity", node.input[:1], node.output, node.name))
        if op_type == "QuantizeLinear":
            return
