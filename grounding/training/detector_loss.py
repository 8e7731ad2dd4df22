"""The detector's loss function."""

import torch
from torch import Tensor
from torch.nn import functional

from grounding.detector.decoding import (
    CHECKED_CHANNEL,
    EDGE_CHANNELS,
    GROUP_CHANNELS,
    KIND_CHANNELS,
    MASK_CHANNELS,
    STATE_CHANNELS,
    TEXT_ROLE_CHANNELS,
    WIDGET_ROLE_CHANNELS,
)

_MAX_EDGE_DISTANCE = 8.0  # in multiples of DISTANCE_UNIT; a farther edge is regressed only by nearer cells
_TEACHER_FOREGROUND_PROBABILITY, _TEACHER_BACKGROUND_PROBABILITY = 0.5, 0.1
_TEACHER_LAYER_WEIGHTS = (2.0, 3.5, 1.5)  # the typical cell weight of a labeled text line, icon and widget


def compute_detection_loss(output: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """`weights` is zero on the background, larger on the cells of small elements, and negative on cells to ignore."""
    axes = (0, 2, 3)
    mask_weights, weights = weights.clamp(min=1) * (weights >= 0), weights.clamp(min=0)
    mask_logits, groups = output[:, MASK_CHANNELS], target[:, GROUP_CHANNELS]
    entropy = functional.binary_cross_entropy_with_logits(mask_logits, target[:, MASK_CHANNELS], mask_weights)
    probabilities = mask_logits.sigmoid()
    overlap = 2 * (probabilities * weights).sum(axes) + 1
    dice = 1 - overlap / ((probabilities * mask_weights).sum(axes) + weights.sum(axes) + 1)
    group_loss = _compute_flag_loss(output[:, GROUP_CHANNELS], groups, torch.ones_like(groups[:, :1]))

    # The remaining terms are defined only inside elements, which cover a small fraction of the cells.
    inside = (weights.amax(1) > 0).nonzero(as_tuple=True)
    output, target, weights = (maps.permute(0, 2, 3, 1)[inside] for maps in (output, target, weights))
    distances = target[:, EDGE_CHANNELS]
    edge_weights = weights.repeat_interleave(4, 1) * (distances < _MAX_EDGE_DISTANCE) / (1 + distances.abs())
    edge_losses = functional.smooth_l1_loss(output[:, EDGE_CHANNELS], distances, reduction="none", beta=0.1)
    text_weights, widget_weights = weights[:, :1], weights[:, -1:] ** 2
    checked = slice(CHECKED_CHANNEL, CHECKED_CHANNEL + 1)
    class_terms = (
        (0.3, _compute_class_loss, KIND_CHANNELS, widget_weights),
        (0.1, _compute_flag_loss, checked, widget_weights),
        (0.15, _compute_class_loss, TEXT_ROLE_CHANNELS, text_weights),
        (0.3, _compute_flag_loss, WIDGET_ROLE_CHANNELS, widget_weights),
        (0.6, _compute_flag_loss, STATE_CHANNELS, weights.amax(1, keepdim=True)),
    )
    loss = 4 * entropy + dice.mean() + _average_loss(edge_losses, edge_weights) + 0.4 * group_loss
    for factor, compute_loss, channels, cell_weights in class_terms:
        loss = loss + factor * compute_loss(output[:, channels], target[:, channels], cell_weights)
    return loss


def fill_unlabeled_cells(target: Tensor, weights: Tensor, teacher_output: Tensor) -> tuple[Tensor, Tensor]:
    """Return `target` and `weights` with the teacher's confident predictions in the cells that have no label."""
    probabilities = teacher_output[:, MASK_CHANNELS].sigmoid()
    is_foreground = (weights < 0) & (probabilities > _TEACHER_FOREGROUND_PROBABILITY)
    is_background = (weights < 0) & (probabilities < _TEACHER_BACKGROUND_PROBABILITY)
    target = target.clone()
    target[:, MASK_CHANNELS] += is_foreground
    target[:, EDGE_CHANNELS] += teacher_output[:, EDGE_CHANNELS] * is_foreground.repeat_interleave(4, 1)
    teacher_kinds = teacher_output[:, KIND_CHANNELS].softmax(1)
    target[:, KIND_CHANNELS] = torch.where(is_foreground[:, -1:], teacher_kinds, target[:, KIND_CHANNELS])
    layer_weights = weights.new_tensor(_TEACHER_LAYER_WEIGHTS)[:, None, None]
    return target, torch.where(is_foreground, layer_weights, weights * ~is_background)


def _compute_class_loss(logits: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """Axis 1 holds exclusive classes. A negative `target` is unknown."""
    losses = -(logits.log_softmax(1) * target).sum(1, keepdim=True)
    return _average_loss(losses, weights * (target[:, :1] >= 0))


def _compute_flag_loss(logits: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """Axis 1 holds independent flags. A negative `target` is unknown."""
    losses = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return _average_loss(losses, weights * (target >= 0))


def _average_loss(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / torch.clamp(weights.sum(), min=1)
