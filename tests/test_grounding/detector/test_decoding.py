"""Decoding is the inverse of the training target encoding."""

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from grounding import Box, Group
from grounding.dataset import Sample
from grounding.detector.decoding import (
    BASE_CHANNEL_COUNT,
    CHECKED_CHANNEL,
    GROUP_CHANNELS,
    MASK_CHANNELS,
    decode_groups,
    decode_maps,
)
from grounding.element import DETECTOR_KINDS, TOGGLE_KINDS
from grounding.training.detector_labels import build_element_table, build_region_table, stack_tables
from grounding.training.detector_targets import encode_targets

SHAPES = st.tuples(
    st.sampled_from(DETECTOR_KINDS), st.integers(0, 40), st.integers(10, 270), st.integers(10, 40), st.booleans()
)


def encode_sample(labels, width, height, complete=True, **regions):
    sample = Sample(None, labels, [], "screen", complete, **regions)
    tables = (torch.from_numpy(stack_tables([build(sample)])) for build in (build_element_table, build_region_table))
    return [maps[0].numpy() for maps in encode_targets(*tables, width, height)]


def convert_to_logits(maps):
    for channels in (MASK_CHANNELS, slice(CHECKED_CHANNEL, None)):
        maps[channels] = np.where(maps[channels] > 0, 10, -10)
    return maps


@settings(deadline=None)
@given(st.lists(SHAPES, max_size=6), st.integers(2, 5))
def test_decoding_inverts_target_encoding(shapes, gap):
    labels, top = [], 1
    for kind, left, width, height, is_checked in shapes:
        labels.append(
            {
                "kind": kind,
                "box": [left, top, left + width, top + height],
                "checked": is_checked if kind in TOGGLE_KINDS else None,
            }
        )
        top += height + gap
    maps = convert_to_logits(encode_sample(labels, 320, 288)[0])
    detections = sorted(decode_maps(maps), key=lambda d: d.box.y1)
    assert [{"kind": d.kind, "box": list(d.box), "checked": d.checked} for d in detections] == labels


def test_incomplete_labels_do_not_supervise_unlabeled_text():
    _, weights = encode_sample([{"kind": "icon", "box": [40, 40, 60, 60], "checked": None}], 96, 96, complete=False)
    assert np.sign(weights[:, 2, 2]).tolist() == [-1, -1, 0]
    assert np.sign(weights[:, 12, 12]).tolist() == [0, 1, 0]


def test_ignored_box_is_not_supervised_as_widget_background():
    labels = [{"kind": "button", "box": [8, 8, 40, 40], "checked": None}]
    _, weights = encode_sample(labels, 96, 96, ignored_boxes=[[0, 0, 64, 64], [-90, -90, -20, -20]])
    assert np.sign(weights[:, [6, 14, 20], 6]).tolist() == [[0, 0, 0], [0, 0, 0], [1, -1, 0]]


def test_roles_and_states_are_decoded():
    controls = [
        {"kind": "text", "role": "tab", "selected": True},
        {"kind": "text", "role": "checkbox"},
        {"kind": "icon", "role": "button", "disabled": True},
        {"kind": "field", "role": "spinbutton", "focused": True},
        {"kind": "slider"},
    ]
    labels = [each | {"box": [8, 30 * i, 80, 30 * i + 20], "checked": None} for i, each in enumerate(controls)]
    maps = convert_to_logits(encode_sample(labels, 96, 160)[0])
    assert [(d.kind, d.role, d.states) for d in decode_maps(maps)] == [
        ("text", "tab", ("selected",)),
        ("text", "", ()),
        ("icon", "", ("disabled",)),
        ("field", "spinbutton", ("focused",)),
        ("slider", "slider", ()),
    ]
    assert {(d.role, d.states) for d in decode_maps(maps[:BASE_CHANNEL_COUNT])} == {("", ())}
    assert decode_groups(maps[:BASE_CHANNEL_COUNT]) == []


def test_adjacent_rows_and_the_innermost_card_are_decoded():
    expected = [
        Group("card", Box(21, 21, 203, 123)),
        Group("row", Box(29, 29, 195, 55)),
        Group("row", Box(29, 57, 195, 83)),
    ]
    containers = [group._asdict() for group in [*expected, Group("card", Box(0, 0, 300, 200))]]
    maps = convert_to_logits(encode_sample([], 320, 224, containers=containers)[0])
    assert sorted(decode_groups(maps)) == expected


def test_groups_are_not_supervised_in_a_sample_without_containers():
    assert (encode_sample([], 96, 96)[0][GROUP_CHANNELS] == -1).all()
