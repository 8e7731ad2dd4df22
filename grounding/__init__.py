"""Pixels to elements, and a phrase to a point."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from grounding.element import INPUT_KINDS, KINDS, TOGGLE_KINDS, Element, Group, Match, Word, quote_text
from grounding.errors import GroundingError
from grounding.geometry import Box, Point
from model_clients.telemetry import disable_telemetry

disable_telemetry()  # before any submodule imports onnxruntime, ray or transformers

if TYPE_CHECKING:
    from grounding.backends.interface import Backend
    from grounding.backends.loader import load_backend, parse
    from grounding.backends.omniparser import build_omniparser_response
    from grounding.backends.spec import split_backend
    from grounding.chromium import find_chromium, get_chromium_options
    from grounding.detector.link_splitting import compute_blueness
    from grounding.image import Pixels, encode_png, load_image, resize_image
    from grounding.layout.label_association import attach_labels
    from grounding.layout.reading_order import group_lines, sort_reading_order
    from grounding.ocr.coverage import can_read_text
    from grounding.parser import Parser
    from grounding.screen import Screen

# Imported on first access, so that a server can respond before numpy and the models are loaded.
_LAZY_EXPORTS = {
    "backends.interface": ("Backend",),
    "backends.loader": ("load_backend", "parse"),
    "backends.omniparser": ("build_omniparser_response",),
    "backends.spec": ("split_backend",),
    "chromium": ("find_chromium", "get_chromium_options"),
    "detector.link_splitting": ("compute_blueness",),
    "image": ("Pixels", "encode_png", "load_image", "resize_image"),
    "layout.label_association": ("attach_labels",),
    "layout.reading_order": ("group_lines", "sort_reading_order"),
    "ocr.coverage": ("can_read_text",),
    "parser": ("Parser",),
    "screen": ("Screen",),
}
__all__ = [
    "INPUT_KINDS",
    "KINDS",
    "TOGGLE_KINDS",
    "Backend",
    "Box",
    "Element",
    "GroundingError",
    "Group",
    "Match",
    "Parser",
    "Pixels",
    "Point",
    "Screen",
    "Word",
    "attach_labels",
    "build_omniparser_response",
    "can_read_text",
    "compute_blueness",
    "encode_png",
    "find_chromium",
    "get_chromium_options",
    "group_lines",
    "load_backend",
    "load_image",
    "parse",
    "quote_text",
    "resize_image",
    "sort_reading_order",
    "split_backend",
]


def __getattr__(name: str) -> Any:
    for module, names in _LAZY_EXPORTS.items():
        if name in names:
            return getattr(import_module(f"grounding.{module}"), name)
    raise AttributeError(f"module 'grounding' has no attribute {name!r}")
