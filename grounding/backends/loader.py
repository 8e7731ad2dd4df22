"""Constructs and caches backends by name."""

import os
import threading
from functools import lru_cache
from pathlib import Path

from grounding.backends.interface import Backend
from grounding.backends.spec import DEFAULT_BACKEND, split_backend
from grounding.image import ImageLike
from grounding.parser import Parser
from grounding.screen import Screen

_load_lock = threading.Lock()


def load_backend(
    name: str | None = None, device: str = "auto", weights: str | os.PathLike[str] | None = None
) -> Backend:
    """Return the cached backend for `name`: the default, `omniparser:URL`, a model, or `assist:` and a model."""
    with _load_lock:
        return _create_backend(name or DEFAULT_BACKEND, device, Path(weights) if weights else None)


def parse(
    image: ImageLike, device: str = "auto", weights: str | os.PathLike[str] | None = None, backend: str | None = None
) -> Screen:
    """Return the elements of `image`: a path, bytes, a PIL image or an RGB array."""
    return load_backend(backend, device, weights).parse(image)


@lru_cache
def _create_backend(name: str, device: str, weights: Path | None) -> Backend:
    kind, argument = split_backend(name)
    if kind == DEFAULT_BACKEND:
        return Parser(device, weights)
    if kind == "omniparser":
        from grounding.backends.omniparser import OmniParser

        return OmniParser(argument, weights)
    from grounding.backends.vlm_backend import VlmBackend

    parser = _create_backend(DEFAULT_BACKEND, device, weights)
    return VlmBackend(parser, argument if kind == "assist" else name, is_assisting=kind == "assist")
