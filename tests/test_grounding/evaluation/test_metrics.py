import pytest

from grounding.evaluation.metrics import compute_wilson_interval


def test_wilson_interval_matches_reference_values():
    assert compute_wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert compute_wilson_interval(1, 10) == pytest.approx((0.7225, 1), abs=1e-4)
