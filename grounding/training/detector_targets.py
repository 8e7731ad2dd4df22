"""Rasterizes label tables as target maps: the inverse of `grounding.detector.decoding`."""

import torch
from torch import Tensor

from grounding.detector.decoding import DISTANCE_UNIT, LAYERS, STRIDE
from grounding.training.detector_labels import CLASS_COLUMNS, GROUP_COLUMNS, LAYER_COLUMNS, UNLABELED_COLUMNS

_SHRINK_RATIO = 0.28  # of a box's shorter side, from each edge
_MAX_SHRINK = 14.0  # pixels


def encode_targets(elements: Tensor, regions: Tensor, width: int, height: int) -> tuple[Tensor, Tensor]:
    """Return the target maps and per-layer cell weights, which give small and large elements a similar total weight.

    `elements` and `regions` are batches of the tables of `detector_labels`. Boxes may extend past the image. A class
    or group channel is -1 where its value is unknown. An unlabeled cell has the weight -1.
    """
    xs, ys = ((torch.arange(size // STRIDE, device=elements.device) + 0.5) * STRIDE for size in (width, height))
    margins = (_SHRINK_RATIO * (elements[..., 2:4] - elements[..., :2]).amin(2, keepdim=True)).clamp(max=_MAX_SHRINK)
    rows, columns = _select_cells(elements[..., :2] + margins, elements[..., 2:4] - margins, xs, ys)
    element_weights = 1 + 6 * (rows.sum(2) * columns.sum(2)).clamp(min=1).rsqrt()

    # Each cell of each layer takes its values from the last element that covers it. Number 0 is the background.
    numbers = torch.arange(1, elements.shape[1] + 1, dtype=torch.int16, device=elements.device)[:, None]
    layer_rows = (rows * numbers * elements[..., LAYER_COLUMNS][..., i, None].bool() for i in range(len(LAYERS)))
    owners = torch.stack([(each[..., None] * columns[:, :, None]).amax(1) for each in layer_rows], 1).long()
    values = torch.cat([elements[..., :4], element_weights[..., None], elements[..., CLASS_COLUMNS]], 2)
    values = torch.cat([torch.full_like(values[:, :1], -1), values], 1)
    cells = values[torch.arange(len(values), device=values.device)[:, None, None, None], owners]
    masks = owners > 0
    x1, y1, x2, y2, weights = cells[..., :5].unbind(4)
    edges = torch.stack([xs - x1, ys[:, None] - y1, x2 - xs, y2 - ys[:, None]], 2) * masks[:, :, None] / DISTANCE_UNIT
    text, icon, widget = cells[..., 5:].unbind(1)
    classes = torch.where(text >= 0, text, torch.where(icon >= 0, icon, widget)).permute(0, 3, 1, 2)

    rows, columns = _select_cells(regions[..., :2], regions[..., 2:4], xs, ys)
    is_unlabeled, is_group = (
        torch.einsum("bnch,bnw->bchw", regions[..., part, None] * rows[:, :, None], columns.float()) > 0
        for part in (UNLABELED_COLUMNS, GROUP_COLUMNS)
    )
    groups = torch.where(is_unlabeled[:, len(LAYERS) :], -1.0, is_group.float())
    target = torch.cat([masks.float(), edges.flatten(1, 2), classes, groups], 1)
    return target, torch.where(masks, weights, -is_unlabeled[:, : len(LAYERS)].float())


def _select_cells(low: Tensor, high: Tensor, xs: Tensor, ys: Tensor) -> tuple[Tensor, Tensor]:
    """Return which rows and columns are centered between the corners `low` and `high`, or contain their midpoint."""

    def select_axis(axis: int, centers: Tensor) -> Tensor:
        first, last = low[..., axis, None], high[..., axis, None]
        offsets = (first + last) / 2 - centers
        return ((first <= centers) & (centers <= last)) | ((offsets >= -STRIDE / 2) & (offsets < STRIDE / 2))

    return select_axis(1, ys), select_axis(0, xs)
