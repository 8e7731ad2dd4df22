"""An LRU cache keyed by crop content, so that only new crops need inference."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Sequence

from grounding.geometry import Box
from grounding.image import Pixels

_MAX_ENTRY_COUNT = 10_000


class CropCache[T]:
    """`run_model` returns one result per box, and must read no pixel outside `add_margin(box)`."""

    def __init__(self, add_margin: Callable[[Box], Box], run_model: Callable[[Pixels, list[Box]], list[T]]) -> None:
        self._add_margin = add_margin
        self._run_model = run_model
        self._entries: OrderedDict[tuple[object, ...], T] = OrderedDict()

    def __call__(self, pixels: Pixels, boxes: Sequence[Box]) -> list[T]:
        crops = (pixels[self._add_margin(box).slices] for box in boxes)
        keys = [
            (hashlib.sha256(crop.tobytes()).digest(), crop.shape, box.width, box.height)
            for crop, box in zip(crops, boxes, strict=True)
        ]
        if misses := {key: box for key, box in zip(keys, boxes, strict=True) if key not in self._entries}:
            self._entries.update(zip(misses, self._run_model(pixels, list(misses.values())), strict=True))
        results = [self._entries[key] for key in keys]
        for key in keys:
            self._entries.move_to_end(key)
        while len(self._entries) > _MAX_ENTRY_COUNT:
            self._entries.popitem(last=False)
        return results
