"""The channel layout of the network's output, and its decoding to boxes.

The output has one cell per 4×4 pixels. Text, icons and widgets can overlap, so each has its own layer: a mask of
shrunken boxes, and each cell's distance to the four edges. Shrunken boxes are never adjacent, so each connected
component of a mask is one element, and neither anchors nor non-maximum suppression are needed.

The attribute channels follow: each cell's role and states, and a mask for each kind of group. The output of a model
from release 0.4 or earlier ends before them.
"""

from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.element import GROUP_KINDS, TOGGLE_KINDS, Group
from grounding.geometry import Box

STRIDE = 4
INPUT_ALIGNMENT = 32  # the input's width and height are multiples of this
DISTANCE_UNIT = 8.0  # pixels in one unit of predicted distance
LAYERS = ("text", "icon", "widget")
WIDGET_KINDS = ("button", "field", "select", *TOGGLE_KINDS)
TEXT_ROLES = ("", "tab", "menuitem", "link", "button")
WIDGET_ROLES = ("slider", "spinbutton")
STATES = ("disabled", "selected", "focused")
GROUP_MARGIN = 3  # pixels by which a group's mask is smaller than its box, so that adjacent rows are separate

MASK_CHANNELS = slice(0, 3)
EDGE_CHANNELS = slice(3, 15)  # left, top, right and bottom, for each layer in turn
KIND_CHANNELS = slice(15, 21)
CHECKED_CHANNEL = 21
BASE_CHANNEL_COUNT = 22
TEXT_ROLE_CHANNELS = slice(22, 27)  # exclusive classes
WIDGET_ROLE_CHANNELS = slice(27, 29)  # independent logits, as are the states and groups
STATE_CHANNELS = slice(29, 32)
GROUP_CHANNELS = slice(32, 37)
CHANNEL_COUNT = 37

_CELL_THRESHOLD = 0.4  # a cell with a higher probability is in the mask
_MIN_COMPONENT_SCORE = 0.5  # a component with a lower mean probability is discarded
_WIDGET_ROLE_KINDS = {"slider": "slider", "spinbutton": "field"}
_MIN_TEXT_ROLE_PROBABILITY = 0.8
_MIN_WIDGET_ROLE_PROBABILITIES = (0.5, 0.8)
_MIN_STATE_PROBABILITIES = (0.8, 0.8, 0.8)
_MIN_GROUP_FILL_RATIO = 0.8  # of the component's bounding box; a mask that is not rectangular has an unknown extent
_MIN_GROUP_CELL_COUNT = 30


class Detection(NamedTuple):
    kind: str
    box: Box
    score: float
    checked: bool | None = None
    role: str = ""
    """One of TEXT_ROLES or WIDGET_ROLES; empty if the network is not confident of any."""
    states: tuple[str, ...] = ()


def decode_maps(maps: NDArray[np.float32]) -> list[Detection]:
    """`maps` is the output for one image, with shape (CHANNEL_COUNT, rows, columns)."""
    return [detection for layer in range(len(LAYERS)) for detection in _decode_layer(maps, layer)]


def decode_groups(maps: NDArray[np.float32]) -> list[Group]:
    groups = []
    for kind, logits in zip(GROUP_KINDS, maps[GROUP_CHANNELS], strict=False):
        mask = (logits > 0).view(np.uint8)
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(contour)
            cell_count = np.count_nonzero(mask[y : y + height, x : x + width])
            if cell_count >= max(_MIN_GROUP_CELL_COUNT, _MIN_GROUP_FILL_RATIO * width * height):
                box = Box(*(edge * STRIDE for edge in (x, y, x + width, y + height)))
                groups.append(Group(kind, box.add_margin(GROUP_MARGIN, GROUP_MARGIN)))
    return groups


def _decode_layer(maps: NDArray[np.float32], layer: int) -> list[Detection]:
    mask = maps[layer] > float(np.log(_CELL_THRESHOLD / (1 - _CELL_THRESHOLD)))
    label_count, components = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    cell_indices = np.flatnonzero(mask)
    rows, columns = np.divmod(cell_indices, mask.shape[1])
    component_ids = components.ravel()[cell_indices] - 1
    flat_maps = maps.reshape(len(maps), -1)
    probabilities = 1 / (1 + np.exp(-flat_maps[layer].take(cell_indices)))

    def compute_means(values: NDArray[np.floating], weights: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.bincount(component_ids, values * weights, label_count - 1) / np.bincount(
            component_ids, weights, label_count - 1
        )

    edges = []
    distances = flat_maps[EDGE_CHANNELS][4 * layer : 4 * layer + 4].take(cell_indices, 1) * DISTANCE_UNIT
    for positions, sign, distance in zip((columns, rows, columns, rows), (-1, -1, 1, 1), distances, strict=True):
        extremes = np.full(label_count - 1, np.iinfo(positions.dtype).min)
        np.maximum.at(extremes, component_ids, sign * positions)
        # The far end of a long line is outside a cell's receptive field, so cells near the edge get more weight.
        weights = probabilities / np.square(np.square(1.0 + extremes[component_ids] - sign * positions))
        edges.append(compute_means((positions + 0.5) * STRIDE + sign * distance, weights))
    boxes = np.rint(edges).astype(int).T.tolist()
    scores = compute_means(probabilities, probabilities).tolist()
    kinds = [LAYERS[layer]] * (label_count - 1)
    checked = compute_means(flat_maps[CHECKED_CHANNEL].take(cell_indices), probabilities) > 0
    if LAYERS[layer] == "widget":
        kind_scores = [
            compute_means(logits, probabilities) for logits in flat_maps[KIND_CHANNELS].take(cell_indices, 1)
        ]
        kinds = [WIDGET_KINDS[index] for index in np.argmax(kind_scores, axis=0)]
    attributes: list[tuple[str, tuple[str, ...]]] = [("", ())] * len(kinds)
    if len(maps) > BASE_CHANNEL_COUNT:
        attribute_logits = np.zeros((CHANNEL_COUNT, len(kinds)))
        for channel in range(TEXT_ROLE_CHANNELS.start, STATE_CHANNELS.stop):
            attribute_logits[channel] = compute_means(flat_maps[channel].take(cell_indices), probabilities)
        attributes = _decode_attributes(attribute_logits, LAYERS[layer])
    kinds = [_WIDGET_ROLE_KINDS.get(role, kind) for kind, (role, _) in zip(kinds, attributes, strict=True)]
    return [
        Detection(kind, Box(*box), score, bool(is_checked) if kind in TOGGLE_KINDS else None, *role_and_states)
        for kind, box, score, is_checked, role_and_states in zip(kinds, boxes, scores, checked, attributes, strict=True)
        if score >= _MIN_COMPONENT_SCORE
    ]


def _decode_attributes(logits: NDArray[np.float64], layer: str) -> list[tuple[str, tuple[str, ...]]]:
    """Return the role and the states of each component. `logits` has the shape (CHANNEL_COUNT, components)."""
    odds = np.exp(logits.T)
    probabilities = odds / (1 + odds)
    names: tuple[str, ...]
    if layer == "text":
        role_odds = odds[:, TEXT_ROLE_CHANNELS]
        names, has_role = TEXT_ROLES, role_odds >= _MIN_TEXT_ROLE_PROBABILITY * role_odds.sum(1, keepdims=True)
    else:
        names = WIDGET_ROLES if layer == "widget" else ()
        has_role = probabilities[:, WIDGET_ROLE_CHANNELS] >= _MIN_WIDGET_ROLE_PROBABILITIES
    has_state = probabilities[:, STATE_CHANNELS] >= _MIN_STATE_PROBABILITIES
    return [
        (next(compress(names, role_flags), ""), tuple(compress(STATES, state_flags)))
        for role_flags, state_flags in zip(has_role.tolist(), has_state.tolist(), strict=True)
    ]
