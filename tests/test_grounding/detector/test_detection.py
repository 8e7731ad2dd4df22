"""Incremental detection and the receptive field that it depends on."""

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from grounding.detector.decoding import STRIDE
from grounding.detector.detection import RECEPTIVE_RADIUS, Detector
from grounding.detector.dirty_regions import find_dirty_regions
from grounding.detector.network import Network


def test_incremental_detection_runs_only_near_dirty_regions():
    detector, input_sizes = Detector(), []
    before = np.random.default_rng(0).integers(0, 256, (1088, 1920, 3), np.uint8)
    after = before.copy()
    after[530:540, 700:760] = 0
    previous, expected, engine = detector.compute_maps(before), detector.compute_maps(after), detector._engine
    detector._engine = lambda batch: input_sizes.append(batch.size) or engine(batch)
    assert (
        np.array_equal(detector.compute_maps(after, previous).maps, expected.maps)
        and 0 < sum(input_sizes) < 0.4 * after.size
    )


def test_receptive_field_is_within_the_declared_radius():
    network = Network().eval()
    for weights in network.parameters():
        torch.nn.init.constant_(weights, 0.01)
    for cell in range(64, 72):
        pixels = torch.full((1, 32, 544, 3), 200.0, requires_grad=True)
        network(pixels)[0, 0, 4, cell].backward()
        columns = pixels.grad[0].abs().sum((0, 2)).nonzero()
        assert (
            cell * STRIDE - RECEPTIVE_RADIUS <= columns.min() < columns.max() < (cell + 1) * STRIDE + RECEPTIVE_RADIUS
        )


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 59), st.integers(0, 2))), st.integers(1, 20))
def test_dirty_regions_cover_every_changed_pixel(changes, max_gap):
    before = np.zeros((40, 60, 3), np.uint8)
    after = before.copy()
    for index in changes:
        after[index] = 1
    for region in find_dirty_regions(before, after, max_gap):
        assert after[region.slices].any()
        after[region.slices] = 0
    assert not after.any()
