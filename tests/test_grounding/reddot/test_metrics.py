import pytest

from grounding.reddot.metrics import compute_metrics
from grounding.reddot.runner import Trial


def test_metrics_match_known_values():
    fields = {"dataset": "", "locator": "", "tier": "", "image": "", "size": (300, 400), "radius": 5, "truth": (0, 0)}
    metrics = compute_metrics([Trial(point=(n, 0), **fields) for n in range(99)] + [Trial(point=None, **fields)])
    assert metrics[:2] == (100, 1) and metrics[-2:] == (0.06, 0.13)
    assert (metrics.median[0], metrics.mean[0]) == pytest.approx((49.5, (99 * 49 + 500) / 100))
    assert 35 < metrics.median[1] < 45 and 55 < metrics.median[2] < 65
