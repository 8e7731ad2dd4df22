"""Four networks that output a position. All use float32, because half precision is too coarse for coordinates."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from grounding.inference.layers import Stage, build_conv

CELL_SIZE = 8  # pixels, in the heatmap


def _invert_pixels(pixels: Tensor) -> Tensor:
    """Convert RGB bytes (batch, height, width, 3) to channels-first floats in which white is 0."""
    return 1 - pixels.permute(0, 3, 1, 2).float() / 255


class Cnn(nn.Module):
    """Convolutions and pooling, then dense layers. Maps a square image to (x, y) in [-1, 1]."""

    def __init__(self, side: int) -> None:
        super().__init__()
        stages = (layer for n in (3, 16, 16) for layer in (nn.Conv2d(n, 16, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(2)))
        self.body = nn.Sequential(*stages, nn.Conv2d(16, 16, 3, 1, 1), nn.ReLU(), nn.Flatten())
        self.head = nn.Sequential(nn.Linear(16 * (side // 8) ** 2, 64), nn.ReLU(), nn.Linear(64, 2))

    def forward(self, pixels: Tensor) -> Tensor:
        point: Tensor = self.head(self.body(_invert_pixels(pixels)))
        return point


class CoordConv(nn.Module):
    """Convolutions over color and coordinate channels, then global pooling, with no dense layer."""

    def __init__(self, side: int) -> None:
        super().__init__()
        axis = (torch.arange(side) + 0.5) * 2 / side - 1
        self.register_buffer("coordinates", torch.stack(torch.meshgrid(axis, axis, indexing="xy"))[None])
        self.body = nn.Sequential(nn.Conv2d(5, 16, 1), nn.ReLU(), nn.Conv2d(16, 2, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        foreground = functional.pad(_invert_pixels(pixels), (0, 0, 0, 0, 0, 0, 0, 1))  # appends one blank image
        foreground = foreground / foreground.amax((1, 2, 3), keepdim=True).clamp(min=0.01)
        coordinates = self.get_buffer("coordinates").expand(len(foreground), -1, -1, -1)
        sums = self.body(torch.cat([2 * foreground, coordinates], 1)).sum((2, 3))
        # Subtract the blank image's sum, which would dominate. Divide by the foreground area for radius invariance.
        point: Tensor = (sums[:-1] - sums[-1]) / foreground[:-1].amax(1).sum((1, 2)).clamp(min=1)[:, None]
        return point


class Heatmap(nn.Module):
    """Maps an image of any size to three channels per cell: a logit, and the dot center's x and y."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(build_conv(3, 16, 2), Stage(16, 24, 1), Stage(24, 32, 2), nn.Conv2d(32, 3, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        logits, offset_x, offset_y = self.body(_invert_pixels(pixels)).unbind(1)
        ys, xs = (torch.arange(n, device=pixels.device) for n in logits.shape[1:])
        return torch.stack([logits, (xs + offset_x) * CELL_SIZE, (ys[:, None] + offset_y) * CELL_SIZE], 1)


def compute_soft_argmax(maps: Tensor) -> Tensor:
    """Return (x, y) in pixels from the 3×3 cells at the peak. In a large image the other cells would dominate."""
    logits = maps[:, :1]
    peak = (logits == logits.amax((2, 3), keepdim=True)).flatten(1).float().argmax(1)
    window = functional.max_pool2d(functional.one_hot(peak, logits[0].numel()).view_as(logits).float(), 3, 1, 1)
    weights = logits.masked_fill(window == 0, -torch.inf).flatten(2).softmax(2)
    return (maps[:, 1:].flatten(2) * weights).sum(2)


class TokenHead(nn.Module):
    """Maps encoder tokens to (x, y) in [-1, 1]. It is permutation invariant, so the tokens must encode position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 256), nn.GELU(), nn.Linear(256, 2))

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens.float()
        point: Tensor = self.head((self.attend(tokens).softmax(1) * tokens).sum(1))
        return point
