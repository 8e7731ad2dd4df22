"""Runs a network: its quantized ONNX export on the CPU, or its torch weights on CUDA."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from grounding.errors import CudaError
from grounding.inference.devices import count_cores, open_session
from grounding.weights import find_weights_file
from model_clients.cuda import summarize_cuda_error

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from torch import nn

type Engine = Callable[[NDArray[Any]], NDArray[np.float32]]


def load_engine(
    name: str,
    build: Callable[[], nn.Module],
    weights: Path | None,
    device: str,
    session: InferenceSession | None = None,
) -> Engine:
    """`device` is "cpu" for ONNX Runtime, which reuses `session` if given, or a torch device ("cuda", "cpu:0")."""
    onnx_path = find_weights_file(f"{name}.onnx", weights)
    if device != "cpu" and onnx_path.with_suffix(".pt").is_file():  # a directory may have only the ONNX file
        return _load_torch_engine(build(), onnx_path.with_suffix(".pt"), device)
    session = session or open_session(onnx_path, count_cores())
    input_name = session.get_inputs()[0].name
    return lambda batch: session.run(None, {input_name: batch})[0]


def _load_torch_engine(network: nn.Module, weights: Path, device: str) -> Engine:
    import torch

    network.load_state_dict(torch.load(weights, map_location="cpu"))
    with _translate_cuda_errors(device):
        network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    def run_batch(batch: NDArray[Any]) -> NDArray[np.float32]:
        precision = torch.autocast("cuda", torch.float16) if device == "cuda" else nullcontext()
        with _translate_cuda_errors(device), torch.inference_mode(), precision:
            return np.asarray(network(torch.from_numpy(batch).to(device)).float().contiguous().cpu())

    return run_batch


@contextmanager
def _translate_cuda_errors(device: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # torch has no narrower type for cuDNN and cuBLAS failures
        if device != "cuda":
            raise
        raise CudaError(summarize_cuda_error(error)) from error
