"""Disables the telemetry of ONNX Runtime, Ray and the Hugging Face client."""

import os

_OPT_OUT_VARIABLES = {"ORT_DISABLE_TELEMETRY": "1", "RAY_USAGE_STATS_ENABLED": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}


def disable_telemetry() -> None:
    """Must run before those libraries are imported. A variable that the user has set keeps its value."""
    for name, value in _OPT_OUT_VARIABLES.items():
        os.environ[name] = os.environ.get(name) or value
