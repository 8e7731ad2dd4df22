"""Trains the red-dot networks with the shared training loop."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from grounding.errors import GroundingError
from grounding.image import Pixels, load_image
from grounding.inference.devices import count_cores
from grounding.parallel import run_jobs
from grounding.reddot.dataset import Dot
from grounding.reddot.locators.baselines import compute_redness
from grounding.reddot.locators.network_locator import NetworkConfig, save_network
from grounding.reddot.locators.networks import CELL_SIZE
from grounding.training.loop import TrainingRun, is_leader, train_network

_CROP_SIZE = 80  # pixels; the heatmap network trains on positive and negative crops
_MAX_JITTER = 24  # pixels of random crop offset
_NEGATIVE_COUNT = 4  # patches per image
DEFAULT_HYPERPARAMETERS = {
    "cnn": (3000, 32, 3e-3),
    "coordconv": (3000, 16, 1e-2),
    "heatmap": (4000, 16, 6e-3),
    "vit": (3000, 32, 2e-3),
}
"""Step count, batch size and learning rate."""

type Batch = list[NDArray[Any]]


def train_dot_network(design: NetworkConfig, dots: list[Dot], run: TrainingRun) -> None:
    if any(path.name != f"{design.kind}-checkpoint.pt" for path in run.output_directory.glob("*-checkpoint.pt")):
        raise GroundingError(f"{run.output_directory} has a checkpoint of another --model. Pass a different --out.")
    if design.kind == "heatmap":
        patches = list(run_jobs(_extract_patches, dots, count_cores()))
        batches = partial(_generate_crop_pairs, patches, run.settings.batch)
        network = train_network(
            design.kind, design.build_network, batches, _compute_heatmap_loss, replace(run, use_float32=True)
        )
    else:
        preprocess = design.create_preprocessor(run.device)
        inputs, points = [], []
        for dot in dots:
            pixels = load_image(dot.image)
            inputs.append(preprocess(pixels))
            points.append(np.divide((dot.x, dot.y), pixels.shape[1::-1]) * 2 - 1)
        design = design.model_copy(update={"width": inputs[0].shape[-1]})
        network = train_regressor(design, np.stack(inputs), np.array(points, np.float32), run)
    if is_leader():
        save_network(design, network, run.output_directory)


def train_regressor(
    design: NetworkConfig, inputs: NDArray[Any], points: NDArray[np.float32], run: TrainingRun
) -> nn.Module:
    """`points` are normalized to [-1, 1]."""

    def generate_batches(rng: np.random.Generator) -> Iterator[Batch]:
        while True:
            indices = rng.integers(len(inputs), size=run.settings.batch)
            yield [inputs[indices], points[indices]]

    loss = partial(functional.smooth_l1_loss, beta=0.01)
    return train_network(design.kind, design.build_network, generate_batches, loss, replace(run, use_float32=True))


def _extract_patches(dot: Dot) -> tuple[Pixels, NDArray[np.float64], list[Pixels]]:
    """Return the patch around the dot, the dot's center in it, and hard negative patches sampled by redness."""
    pixels, half = load_image(dot.image), _CROP_SIZE // 2 + _MAX_JITTER
    weights = np.square(compute_redness(np.ascontiguousarray(pixels[::2, ::2])).astype(np.float64)) + 0.01
    x, y, margin = int(dot.x), int(dot.y), int(half + dot.radius)
    weights[max(0, y - margin) // 2 : (y + margin) // 2 + 1, max(0, x - margin) // 2 : (x + margin) // 2 + 1] = 0
    padded = np.pad(pixels, ((half, half), (half, half), (0, 0)), constant_values=255)
    negatives = [np.full((2 * half, 2 * half, 3), 255, np.uint8)]
    if weights.any():
        rng = np.random.default_rng([x, y])
        indices = rng.choice(weights.size, _NEGATIVE_COUNT, p=(weights / weights.sum()).ravel())
        corners = 2 * np.column_stack(np.unravel_index(indices, weights.shape))
        negatives = [padded[top : top + 2 * half, left : left + 2 * half].copy() for top, left in corners]
    return padded[y : y + 2 * half, x : x + 2 * half].copy(), np.array([dot.x - x, dot.y - y]) + half, negatives


def _generate_crop_pairs(patches: list[Any], batch_size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Concatenate each positive crop with a negative one, so that the network must discriminate between them."""
    while True:
        images, points = [], []
        for index, negative_index in rng.integers(len(patches), size=(batch_size, 2)):
            (patch, center, _), negatives = patches[index], patches[negative_index][2]
            (left, top), (x, y) = rng.integers(2 * _MAX_JITTER + 1, size=(2, 2))
            negative = negatives[rng.integers(len(negatives))][y : y + _CROP_SIZE, x : x + _CROP_SIZE]
            crop, point = patch[top : top + _CROP_SIZE, left : left + _CROP_SIZE], center - (left, top)
            if rng.random() < 0.5:
                crop, point = crop.swapaxes(0, 1), point[::-1]
            images.append(np.hstack([crop, negative]))
            points.append(point)
        yield [np.stack(images), np.array(points, np.float32)]


def _compute_heatmap_loss(maps: Tensor, points: Tensor) -> Tensor:
    """Cross-entropy for the peak's cell, plus smooth L1 for the center that the cells near it predict."""
    ys, xs = (torch.arange(n, device=maps.device) * CELL_SIZE for n in maps.shape[2:])
    distances = (xs - points[:, :1, None]) ** 2 + (ys[:, None] - points[:, 1:, None]) ** 2
    targets = (-distances / (0.5 * CELL_SIZE**2)).flatten(1).softmax(1)
    offset_losses = functional.smooth_l1_loss(
        maps[:, 1:], points[..., None, None].expand_as(maps[:, 1:]), reduction="none", beta=0.1
    )
    peak_loss = functional.cross_entropy(maps[:, 0].flatten(1), targets)
    return peak_loss + (offset_losses.sum(1).flatten(1) * targets).sum(1).mean() / 2
