"""Device and thread selection: ONNX Runtime on the CPU, or torch on CUDA."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import onnxruntime

from grounding.errors import CudaError, GroundingError
from grounding.optional_dependencies import require_package
from model_clients.cuda import probe_cuda, report_cpu_fallback, summarize_cuda_error


def count_cores() -> int:
    """Return the number of cores in this process's CPU affinity, which a container can restrict."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_session(model_path: Path, thread_count: int) -> onnxruntime.InferenceSession:
    if not model_path.is_file():
        raise GroundingError(f"The model {model_path} is missing. Check the path, or reinstall clicksight.")
    onnxruntime.disable_telemetry_events()  # Windows' TraceLogging ignores ORT_DISABLE_TELEMETRY
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.log_severity_level = 3
    # Spinning idle threads would take CPU time from the next model and from the controlled application.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(model_path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise GroundingError(f"The model {model_path} cannot be loaded: {error}") from error


def choose_device(device: str) -> str:
    """Return "cpu" or "cuda". If CUDA is present but unusable, "auto" falls back to "cpu" and "cuda" raises."""
    if device not in ("auto", "cpu", "cuda"):
        raise GroundingError(f"The device is 'auto', 'cpu' or 'cuda', not {device!r}.")
    # Importing torch takes seconds, so "auto" first checks for the NVIDIA driver.
    if device == "cpu" or (device == "auto" and not (shutil.which("nvidia-smi") and find_spec("torch"))):
        return "cpu"
    require_package("torch", "The device 'cuda'")
    import torch

    if torch.cuda.is_available():
        try:
            probe_cuda()
        except RuntimeError as error:
            # Under torchrun, one process on the CPU could not join the other processes' NCCL group.
            if device == "cuda" or int(os.environ.get("WORLD_SIZE", "1")) > 1:
                raise CudaError(summarize_cuda_error(error)) from error
            report_cpu_fallback(summarize_cuda_error(error))
            return "cpu"
        return "cuda"
    if device == "cuda":
        raise GroundingError(
            f"torch {torch.__version__} finds no CUDA device. Use 'cpu', or install a CUDA build of torch."
        )
    return "cpu"
