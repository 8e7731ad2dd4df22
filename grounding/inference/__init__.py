"""Runs networks in ONNX Runtime or torch."""
