"""Converts a sample's labels to numeric tables, which are cropped on the CPU and rasterized on the training device.

The first four columns of each table are a box.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from grounding.dataset import Label, Sample
from grounding.detector.decoding import (
    GROUP_CHANNELS,
    GROUP_MARGIN,
    KIND_CHANNELS,
    LAYERS,
    STATES,
    TEXT_ROLES,
    WIDGET_KINDS,
    WIDGET_ROLES,
)
from grounding.element import GROUP_KINDS, TOGGLE_KINDS

type Table = NDArray[np.float32]

# The element table: one flag per layer, then the target values of the channels from the kinds to the states.
LAYER_COLUMNS = slice(4, 4 + len(LAYERS))
CLASS_COLUMNS = slice(LAYER_COLUMNS.stop, LAYER_COLUMNS.stop + GROUP_CHANNELS.start - KIND_CHANNELS.start)

# The region table: a cell of a mask is unlabeled if the sum over its regions is positive. Then one flag per group.
MASK_NAMES = (*LAYERS, *GROUP_KINDS)
UNLABELED_COLUMNS = slice(4, 4 + len(MASK_NAMES))
GROUP_COLUMNS = slice(UNLABELED_COLUMNS.stop, UNLABELED_COLUMNS.stop + len(GROUP_KINDS))
_UNLABELED, _LABELED = 1, -100
_WHOLE_IMAGE = (-1e5, -1e5, 1e5, 1e5)
_OPTIONAL_GROUP_KINDS = ("row", "toolbar")  # AT-SPI has no rows, and few web pages declare their toolbars


def build_element_table(sample: Sample) -> Table:
    rows = [[*label["box"], *_encode_classes(label)] for label in sample.labels]
    return np.array(rows, np.float32).reshape(-1, CLASS_COLUMNS.stop)


def build_region_table(sample: Sample) -> Table:
    return np.array([*_list_layer_regions(sample), *_list_group_regions(sample)], np.float32).reshape(
        -1, GROUP_COLUMNS.stop
    )


def stack_tables(tables: Sequence[Table]) -> Table:
    """Shorter tables are padded with rows of zeros, which have no effect."""
    batch = np.zeros((len(tables), max(1, *map(len, tables)), tables[0].shape[1]), np.float32)
    for padded, table in zip(batch, tables, strict=True):
        padded[: len(table)] = table
    return batch


def _encode_classes(label: Label) -> list[float]:
    """A value that is unknown, or that does not apply to the label's kind, is -1."""
    kind, role = label["kind"], label.get("role")
    layer = kind if kind in LAYERS else "widget"
    has_text_role = kind == "text" and role is not None
    has_widget_role = layer == "widget" and (role is not None or kind == "slider")
    has_states = kind != "text" or role  # a gray hint is not a disabled control
    return [
        *(layer == name for name in LAYERS),
        *(kind == name if layer == "widget" else -1 for name in WIDGET_KINDS),  # all zero for a slider
        label["checked"] if kind in TOGGLE_KINDS and label["checked"] is not None else -1,
        *(name == (role if role in TEXT_ROLES else "") if has_text_role else -1 for name in TEXT_ROLES),
        *(name in (kind, role) if has_widget_role else -1 for name in WIDGET_ROLES),
        *(label.get(state, -1) if has_states else -1 for state in STATES),  # type: ignore[list-item]
    ]


def _build_region(box: Sequence[float], masks: Sequence[str], vote: int, group_kind: str = "") -> list[float]:
    return [*box, *(vote * (name in masks) for name in MASK_NAMES), *(name == group_kind for name in GROUP_KINDS)]


def _add_margin(box: Sequence[float], dx: float, dy: float) -> list[float]:
    return [box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy]


def _list_layer_regions(sample: Sample) -> Iterator[list[float]]:
    for box in sample.ignored_boxes:
        yield _build_region(box, ("widget",), _UNLABELED)
    if sample.complete:
        return
    yield _build_region(_WHOLE_IMAGE, ("text", "icon"), _UNLABELED)
    for label in sample.labels:
        box = label["box"]
        if label["kind"] in ("text", "icon", *TOGGLE_KINDS):
            yield _build_region(_add_margin(box, 2, 2), ("text", "icon"), _LABELED)
        if label["kind"] == "text":  # the gap to the next item of a menu bar is background
            yield _build_region(_add_margin(box, (box[3] - box[1]) / 2, 0), ("text",), _LABELED)


def _list_group_regions(sample: Sample) -> Iterator[list[float]]:
    """A mask cannot represent nesting, so a container around another of its kind is unlabeled."""
    for kind in GROUP_KINDS:
        boxes = np.array([each["box"] for each in sample.containers if each["kind"] == kind]).reshape(-1, 4)
        if not sample.containers or (not len(boxes) and not sample.complete and kind in _OPTIONAL_GROUP_KINDS):
            yield _build_region(_WHOLE_IMAGE, (kind,), _UNLABELED)
        for box in boxes:
            insets = (boxes - box) * (1, 1, -1, -1)
            if ((insets >= 0).all(1) & insets.any(1)).any():
                yield _build_region(box.tolist(), (kind,), _UNLABELED)
            else:
                yield _build_region(_add_margin(box.tolist(), 8, 8), (kind,), _LABELED)
                yield _build_region(_add_margin(box.tolist(), -GROUP_MARGIN, -GROUP_MARGIN), (), 0, kind)
