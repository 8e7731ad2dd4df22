"""Trains the detector."""

import copy
import os
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from grounding.dataset import Sample
from grounding.detector.decoding import INPUT_ALIGNMENT
from grounding.detector.network import Network
from grounding.inference.devices import count_cores
from grounding.training.augmentation import HEIGHT, WIDTH, generate_batches
from grounding.training.detector_loss import compute_detection_loss, fill_unlabeled_cells
from grounding.training.detector_targets import encode_targets
from grounding.training.export import export_onnx, save_weights
from grounding.training.loop import TrainingRun, is_leader, restore_weights, train_network

_MAX_WORKER_COUNT = 8


def train_detector(samples: list[Sample], run: TrainingRun) -> str:
    """With `run.start_from`, that model is also the teacher for the cells that `samples` leave unlabeled."""
    has_unlabeled_cells = any(not sample.complete or sample.ignored_boxes for sample in samples)
    loss = partial(_compute_batch_loss, run.start_from if has_unlabeled_cells else None)
    load_batches = _load_batches_in_parallel if run.device == "cuda" else generate_batches
    network = train_network("detector", Network, partial(load_batches, samples, run.settings.batch), loss, run)
    _load_teacher.cache_clear()
    return _save_detector(network, run.output_directory, samples) if is_leader() else ""


def _compute_batch_loss(
    teacher_path: Path | None, output: Tensor, unaugmented_pixels: Tensor, elements: Tensor, regions: Tensor
) -> Tensor:
    target, weights = encode_targets(elements, regions, WIDTH, HEIGHT)
    if teacher_path:
        with torch.no_grad(), torch.autocast("cuda", torch.float16, enabled=output.is_cuda):
            teacher_output = _load_teacher(teacher_path, output.device)(unaugmented_pixels).float()
        target, weights = fill_unlabeled_cells(target, weights, teacher_output)
    return compute_detection_loss(output, target, weights)


@cache
def _load_teacher(path: Path, device: torch.device) -> nn.Module:
    teacher = Network()
    restore_weights(teacher, path)
    return teacher.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload,no-any-return]


class _BatchStream(IterableDataset[list[NDArray[Any]]]):
    def __init__(self, samples: list[Sample], batch_size: int, rngs: list[np.random.Generator]) -> None:
        self._samples, self._batch_size, self._rngs = samples, batch_size, rngs

    def __iter__(self) -> Iterator[list[NDArray[Any]]]:
        worker = get_worker_info()
        assert worker
        cv2.setNumThreads(0)
        return generate_batches(self._samples, self._batch_size, self._rngs[worker.id])


def _load_batches_in_parallel(
    samples: list[Sample], batch_size: int, rng: np.random.Generator
) -> Iterator[list[NDArray[Any]]]:
    """One process crops far more slowly than a GPU trains."""
    worker_count = max(1, min(_MAX_WORKER_COUNT, count_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")) - 1))
    stream = _BatchStream(samples, batch_size, rng.spawn(worker_count))
    for batch in DataLoader(stream, batch_size=None, num_workers=worker_count):
        yield [part.numpy() for part in batch]


def _save_detector(network: nn.Module, directory: Path, samples: list[Sample]) -> str:
    save_weights(network, directory / "detector.pt")
    batches = islice(generate_batches(samples, 4, np.random.default_rng(0)), 40)
    crops = [np.vstack(list(batch[0]))[None] for batch in batches]
    exported = copy.deepcopy(network)
    exported.stem = _WideStem(network.get_submodule("stem"))
    for merge in exported.get_submodule("merges").children():
        merge.upsample = _ChannelsLastUpsample()
    exported.attribute_shuffle = _ChannelsLastShuffle()
    _order_channels_by_subpixel(exported.get_submodule("attribute_head"))
    exported.head = _FlatHead(network.get_submodule("head"))
    axes = {1: INPUT_ALIGNMENT * torch.export.Dim("rows"), 2: INPUT_ALIGNMENT * torch.export.Dim("columns")}
    return export_onnx(
        exported, directory / "detector.onnx", [*crops, crops[-1][:, INPUT_ALIGNMENT:, INPUT_ALIGNMENT:].copy()], axes
    )


class _WideStem(nn.Module):
    """The same stem, with 4 pixels packed into 12 channels: integer kernels are slow on 3 channels."""

    def __init__(self, stem: nn.Module) -> None:
        super().__init__()
        convolution, norm, _ = stem.children()
        fused = nn.utils.fuse_conv_bn_eval(convolution, norm)  # type: ignore[type-var,arg-type]
        kernel = fused.get_parameter("weight").permute(0, 2, 3, 1)
        # Across two groups of 4 pixels, the two outputs are centered on pixel indices 4 and 6.
        pair = torch.cat([functional.pad(kernel, (0, 0, left, 5 - left)) for left in (3, 5)])
        self.weight = nn.Parameter(pair.reshape(-1, 3, 2, 12).permute(0, 3, 1, 2).contiguous())
        self.bias = nn.Parameter(fused.get_parameter("bias").repeat(2))

    def forward(self, x: Tensor) -> Tensor:
        batch_size, _, height, width = x.shape
        groups = x.permute(0, 2, 3, 1).reshape(batch_size, height, width // 4, 12).permute(0, 3, 1, 2)
        pairs = functional.conv2d(functional.pad(groups, (1, 0, 1, 0)), self.weight, self.bias, (2, 1)).relu()
        return pairs.permute(0, 2, 3, 1).reshape(batch_size, height // 2, width // 2, -1).permute(0, 3, 1, 2)


class _FlatHead(nn.Module):
    """The same 1×1 convolution in one dimension, for which ONNX Runtime does not reorder the input and output."""

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(head.get_parameter("weight").flatten(2)), head.get_parameter("bias")

    def forward(self, x: Tensor) -> Tensor:
        return functional.conv1d(x.flatten(2), self.weight, self.bias).reshape(x.shape[0], -1, x.shape[2], x.shape[3])


class _ChannelsLastUpsample(nn.Module):
    """Nearest-neighbor upsampling as two block copies: the integer Resize kernel copies byte by byte."""

    def forward(self, x: Tensor) -> Tensor:
        batch_size, channel_count, height, width = x.shape
        cells = x.permute(0, 2, 3, 1)
        rows = torch.cat([cells, cells], 3).reshape(batch_size, height, 2 * width * channel_count)
        return torch.cat([rows, rows], 2).reshape(batch_size, 2 * height, 2 * width, channel_count).permute(0, 3, 1, 2)


class _ChannelsLastShuffle(nn.Module):
    """`PixelShuffle(2)` after `_order_channels_by_subpixel`. DepthToSpace has no integer kernel."""

    def forward(self, x: Tensor) -> Tensor:
        batch_size, channel_count, height, width = x.shape
        pairs = x.permute(0, 2, 3, 1).reshape(batch_size * height, width, 2, channel_count // 2).transpose(1, 2)
        return pairs.reshape(batch_size, 2 * height, 2 * width, channel_count // 4).permute(0, 3, 1, 2)


def _order_channels_by_subpixel(convolution: nn.Module) -> None:
    for parameter in convolution.parameters():
        parameter.data = torch.unflatten(parameter.data, 0, (-1, 4)).transpose(0, 1).flatten(0, 1)
