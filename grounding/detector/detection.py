"""Runs the detector in tiles, and incrementally on the regions that differ from a previous image."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.detector.box_merging import merge_text_fragments, merge_widget_fragments, remove_bar_remainders
from grounding.detector.corner_filter import is_container_corner
from grounding.detector.decoding import INPUT_ALIGNMENT, STRIDE, Detection, decode_maps
from grounding.detector.dirty_regions import find_dirty_regions
from grounding.detector.glyph_boxes import fit_glyph_box
from grounding.detector.item_splitting import split_at_gaps
from grounding.detector.link_splitting import split_at_links
from grounding.geometry import Box
from grounding.image import Pixels
from grounding.inference.engines import load_engine

if TYPE_CHECKING:
    from torch import nn

_TILE_SIZE = 2560  # pixels; tiling bounds the memory use for larger images
RECEPTIVE_RADIUS = 196  # pixels; more distant pixels do not affect a cell's output

type Maps = NDArray[np.float32]


class DetectorOutput(NamedTuple):
    """The padded input image and the maps that the network computed from it."""

    pixels: Pixels
    maps: Maps


class Detector:
    def __init__(self, weights: Path | None = None, device: str = "cpu") -> None:
        self._engine = load_engine("detector", _build_network, weights, device)

    def detect_boxes(self, pixels: Pixels) -> list[Detection]:
        return extract_detections(self.compute_maps(pixels), pixels)

    def compute_maps(self, pixels: Pixels, previous: DetectorOutput | None = None) -> DetectorOutput:
        """`previous` saves time without changing the result. Its maps are overwritten, so it cannot be reused."""
        padded = _pad_image(pixels)
        bounds = Box(0, 0, padded.shape[1], padded.shape[0])
        if previous:
            stale_regions = [
                _align_box(region.add_margin(RECEPTIVE_RADIUS, RECEPTIVE_RADIUS), STRIDE).intersect_box(bounds)
                for region in find_dirty_regions(previous.pixels, padded, 3 * RECEPTIVE_RADIUS)
            ]
            if sum(_get_context_box(region, bounds).area for region in stale_regions) < bounds.area:
                return DetectorOutput(padded, self._update_maps(previous.maps, padded, stale_regions))
        if max(bounds) <= _TILE_SIZE:
            return DetectorOutput(padded, self._engine(padded[None])[0])
        channel_count = self._engine(padded[None, :INPUT_ALIGNMENT, :INPUT_ALIGNMENT].copy()).shape[1]
        maps = np.empty((channel_count, bounds.height // STRIDE, bounds.width // STRIDE), np.float32)
        return DetectorOutput(padded, self._update_maps(maps, padded, [bounds]))

    def compute_batch_maps(self, images: Sequence[Pixels]) -> list[DetectorOutput]:
        """Run one forward pass on `images`, which must have the same size."""
        batch = np.stack([_pad_image(pixels) for pixels in images])
        return [DetectorOutput(*pair) for pair in zip(batch, self._engine(batch), strict=True)]

    def _update_maps(self, maps: Maps, pixels: Pixels, regions: list[Box]) -> Maps:
        for tile in (tile for region in regions for tile in _split_tiles(region)):
            context = _get_context_box(tile, Box(0, 0, pixels.shape[1], pixels.shape[0]))
            output = self._engine(np.ascontiguousarray(pixels[context.slices])[None])[0]
            maps[:, *_get_cell_slices(tile)] = output[:, *_get_cell_slices(tile.apply_offset(-context.x1, -context.y1))]
        return maps


def extract_detections(output: DetectorOutput, pixels: Pixels) -> list[Detection]:
    bounds = Box(0, 0, pixels.shape[1], pixels.shape[0])
    clipped = (d._replace(box=d.box.intersect_box(bounds)) for d in decode_maps(output.maps))
    valid = [d for d in clipped if d.box.width >= 3 <= d.box.height]
    merged = merge_widget_fragments(merge_text_fragments(valid), pixels)
    refined = (fit_glyph_box(d, pixels) for d in merged if not is_container_corner(d, pixels))
    items = remove_bar_remainders([item for d in refined for item in split_at_gaps(d, pixels)], pixels)
    return [segment for item in items for segment in split_at_links(item, pixels)]


def _build_network() -> nn.Module:
    from grounding.detector.network import Network

    return Network()


def _pad_image(pixels: Pixels) -> Pixels:
    """Always returns a copy, so the caller may modify `pixels` afterward."""
    height, width = pixels.shape[:2]
    return np.asarray(
        cv2.copyMakeBorder(pixels, 0, -height % INPUT_ALIGNMENT, 0, -width % INPUT_ALIGNMENT, cv2.BORDER_REPLICATE)
    )


def _split_tiles(region: Box) -> Iterator[Box]:
    for y, x in product(range(region.y1, region.y2, _TILE_SIZE), range(region.x1, region.x2, _TILE_SIZE)):
        yield Box(x, y, x + _TILE_SIZE, y + _TILE_SIZE).intersect_box(region)


def _get_context_box(region: Box, bounds: Box) -> Box:
    return _align_box(region.add_margin(RECEPTIVE_RADIUS, RECEPTIVE_RADIUS), INPUT_ALIGNMENT).intersect_box(bounds)


def _align_box(box: Box, step: int) -> Box:
    return Box(box.x1 - box.x1 % step, box.y1 - box.y1 % step, box.x2 + -box.x2 % step, box.y2 + -box.y2 % step)


def _get_cell_slices(box: Box) -> tuple[slice, slice]:
    return Box(*(edge // STRIDE for edge in box)).slices
