"""Assembles detections into elements."""
