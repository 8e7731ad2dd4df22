"""Composes icons into crops like those of a screenshot, in batches on the training device."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from grounding.icon_classifier.preprocessing import CROP_SIZE, MIN_CONTRAST, PADDING_FACTOR

_TILE_SCALE = 0.6  # of an icon on a tile or disc, relative to the tile
_JPEG_BLOCK = 8  # pixels


class _Sampler:
    """Draws one random value per image, in a shape that broadcasts over (images, channels, height, width)."""

    def __init__(self, images: Tensor, generator: torch.Generator) -> None:
        self._count, self._device, self._generator = len(images), images.device, generator

    def draw_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        values = torch.empty(self._count, *(shape or (1,)), *[1] * (3 - len(shape or (1,))), device=self._device)
        return values.uniform_(low, high, generator=self._generator)

    def draw_flags(self, probability: float) -> Tensor:
        return self.draw_uniform(0, 1) < probability


def compose_crops(pixels: Tensor, is_mask: Tensor, is_crop: Tensor, generator: torch.Generator) -> Tensor:
    """Map RGBA bytes of shape (icons, 4, CROP_SIZE, CROP_SIZE), as in `IconExample`, to RGB from 0 to 1."""
    sampler = _Sampler(pixels, generator)
    is_mask, is_crop = is_mask.view(-1, 1, 1, 1), is_crop.view(-1, 1, 1, 1)
    colors, alpha = pixels[:, :3] / 255, pixels[:, 3:] / 255
    is_dark = sampler.draw_flags(0.35)
    background, foreground = _draw_theme(sampler, is_dark)
    # Icon sets for dark themes invert lightness and keep hue.
    is_inverted = torch.where(is_crop, sampler.draw_flags(0.15), is_dark & sampler.draw_flags(0.45))
    colors = _vary_colors(colors, is_inverted, sampler)
    background = torch.where(is_crop, colors[..., :1, :1], background)
    has_tile = ~is_crop & sampler.draw_flags(0.08)
    tile_color = torch.where(sampler.draw_flags(0.6), sampler.draw_uniform(0, 0.9, 3), foreground)
    tile_color = torch.where(is_mask, tile_color, 1 - background * 0.2)
    colors = torch.where(is_mask, torch.where(has_tile, background, foreground), colors)
    alpha = torch.where(is_mask, _vary_stroke(alpha, sampler), alpha)

    grid = _draw_grid(is_crop, sampler)
    layer = torch.cat([colors * alpha, alpha], 1)
    layer = functional.grid_sample(layer, grid / torch.where(has_tile, _TILE_SCALE, 1), align_corners=False)
    tile_distance = (grid.abs() ** sampler.draw_uniform(-1, 7).clamp(min=2)).sum(3)[:, None]
    canvas = torch.lerp(background, tile_color, ((1 - tile_distance) * 6 + 0.5).clamp(0, 1) * has_tile)
    image = layer[:, :3] + canvas * (1 - layer[:, 3:])
    # A disabled icon is faded.
    image = torch.lerp(background, image, torch.where(sampler.draw_flags(0.12), sampler.draw_uniform(0.3, 0.7), 1))
    return _degrade_images(image, sampler).clamp(0, 1)


def compute_tensor_channels(images: Tensor) -> Tensor:
    """The torch equivalent of `compute_input_channels`, for RGB from 0 to 1."""
    border = torch.cat([images[:, :, 0], images[:, :, -1], images[..., 0], images[..., -1]], 2)
    difference = images - border.sort(2).values[..., border.shape[2] // 2, None, None]
    foreground = difference.square().sum(1).sqrt()
    gain = 2 / foreground.amax((1, 2), keepdim=True).clamp(min=MIN_CONTRAST / 255)
    foreground = foreground * gain
    red, green, blue = images.unbind(1)
    lightness = difference.sum(1) * (gain / 2)
    channels = torch.stack([foreground, foreground * (red - green), foreground * (blue - green), lightness], 3)
    return channels.permute(0, 3, 1, 2)


def _draw_theme(sampler: _Sampler, is_dark: Tensor) -> tuple[Tensor, Tensor]:
    """Return a background color, and a contrasting color for a monochrome icon."""
    tint = sampler.draw_uniform(-1, 1, 3) * torch.where(sampler.draw_flags(0.12), 0.3, 0.025)
    background = (1 - sampler.draw_uniform(0, 0.55) ** 2 + tint).clamp(0, 1)
    background = torch.where(is_dark, 1.08 - background, background).clamp(0, 1)
    accent = sampler.draw_uniform(-0.1, 0.8, 3).clamp(min=0)
    accent = accent * (0.4 / accent.mean(1, keepdim=True)).clamp(max=1)
    foreground = torch.where(sampler.draw_flags(0.25), accent, sampler.draw_uniform(0, 0.45))
    return background, torch.where(is_dark, 1 - foreground, foreground)


def _vary_colors(colors: Tensor, is_inverted: Tensor, sampler: _Sampler) -> Tensor:
    lightness = colors.mean(1, keepdim=True)
    chroma = colors - lightness
    other_hue = torch.where(sampler.draw_flags(0.5), chroma.roll(1, 1), chroma.roll(2, 1))
    chroma = torch.lerp(chroma, other_hue, torch.where(sampler.draw_flags(0.1), 1, sampler.draw_uniform(0, 0.15)))
    chroma = chroma * sampler.draw_uniform(0.7, 1.3) * sampler.draw_flags(0.87)
    lightness = lightness ** sampler.draw_uniform(0.75, 1.3)
    return (torch.where(is_inverted, 1 - lightness, lightness) + chroma).clamp(0, 1)


def _vary_stroke(alpha: Tensor, sampler: _Sampler) -> Tensor:
    """Thicken or thin the strokes by up to a pixel on each side."""
    thick, thin = functional.max_pool2d(alpha, 3, 1, 1), -functional.max_pool2d(-alpha, 3, 1, 1)
    amount = sampler.draw_uniform(0, 1) * sampler.draw_flags(0.5)
    return torch.where(sampler.draw_flags(0.3), alpha.lerp(thick, amount * 0.6), alpha.lerp(thin, amount * 0.9))


def _draw_grid(is_crop: Tensor, sampler: _Sampler) -> Tensor:
    """Return source coordinates with the error of a detected box in scale and position, and a varied aspect ratio."""
    axis = torch.linspace(1 / CROP_SIZE - 1, 1 - 1 / CROP_SIZE, CROP_SIZE, device=is_crop.device)
    grid = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), 2)
    scale = torch.where(is_crop, 1, PADDING_FACTOR) * sampler.draw_uniform(0.9, 1.14)
    is_loose = sampler.draw_flags(0.12)  # a box that includes padding or a drop-down arrow
    scale = scale * torch.where(is_loose, sampler.draw_uniform(1, 1.4), 1) * sampler.draw_uniform(0.92, 1.08, 1, 1, 2)
    return grid * scale + sampler.draw_uniform(-0.08, 0.08, 1, 1, 2) * (1 + is_loose)


def _degrade_images(images: Tensor, sampler: _Sampler) -> Tensor:
    """Simulate small icons and lossy compression. The batch is in random order, so each chunk is a random sample."""
    chunks = list(images.tensor_split(10))
    for index, size in enumerate((14, 16, 18, 20, 23, 26)):
        if len(chunks[index]):
            small = functional.interpolate(chunks[index], size, mode="bilinear", antialias=index % 2 == 1)
            chunks[index] = functional.interpolate(small, CROP_SIZE, mode="bilinear")
    images = torch.cat(chunks)
    images = torch.where(sampler.draw_flags(0.15), _compress_images(images, sampler.draw_uniform(0.03, 0.15)), images)
    return images + sampler.draw_uniform(-1, 1, 1, CROP_SIZE, CROP_SIZE) * sampler.draw_uniform(-0.02, 0.01).relu()


def _compress_images(images: Tensor, step: Tensor) -> Tensor:
    """Subsample chroma and quantize the DCT coefficients of lightness, as JPEG does."""
    index = torch.arange(_JPEG_BLOCK, device=images.device)
    basis = functional.normalize(torch.cos(index[:, None] * (index + 0.5) * (math.pi / _JPEG_BLOCK)))
    transform = torch.kron(torch.eye(CROP_SIZE // _JPEG_BLOCK, device=images.device), basis)
    lightness = images.mean(1, keepdim=True)
    chroma = functional.avg_pool2d(images - lightness, 3, 1, 1, count_include_pad=False)
    coefficients = (transform @ lightness @ transform.T / step).round() * step
    return transform.T @ coefficients @ transform + chroma
