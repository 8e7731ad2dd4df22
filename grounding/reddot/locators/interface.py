"""The interface that every locator implements."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from grounding.image import Pixels
from grounding.vlm.coordinate_formats import FloatPoint


class Prediction(NamedTuple):
    point: FloatPoint | None
    """None for a refusal, an unparsable reply or no detection."""
    replies: Sequence[str] = ()


class Locator(Protocol):
    @property
    def name(self) -> str: ...

    async def locate(self, pixels: Pixels) -> Prediction: ...
