"""Loading of the icon classifier."""

from unittest.mock import Mock

import onnxruntime

from grounding.icon_classifier.classifier import IconClassifier


def test_onnx_model_is_opened_once(monkeypatch):
    create_session = Mock(wraps=onnxruntime.InferenceSession)
    monkeypatch.setattr(onnxruntime, "InferenceSession", create_session)
    IconClassifier()
    assert create_session.call_count == 1
