"""Tests whether CUDA is usable, for local models and for `grounding`."""

import os
import sys


def probe_cuda() -> None:
    """Runs one convolution on the GPU, and raises RuntimeError if it is out of memory or unsupported.

    `torch.cuda.is_available()` only counts devices, so it is true in both cases.
    """
    import torch

    device = f"cuda:{os.environ.get('LOCAL_RANK', '0')}"  # torchrun assigns one GPU to each process
    ones = torch.ones(1, 1, 3, 3).to(device)
    torch.nn.functional.conv2d(ones, ones)
    torch.cuda.synchronize(device)


def summarize_cuda_error(error: BaseException) -> str:
    """The first sentence of the message, without torch's memory statistics and debugging advice."""
    return str(error).strip().partition("\n")[0].partition(". ")[0].removesuffix(".") or type(error).__name__


def report_cpu_fallback(reason: str) -> None:
    print(f"clicksight: CUDA is unusable ({reason}). Falling back to the CPU.", file=sys.stderr)
