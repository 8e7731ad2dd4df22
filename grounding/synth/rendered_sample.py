"""The output type of the renderers: an encoded image with its labels."""

from collections.abc import Sequence
from typing import NamedTuple

from grounding.dataset import Container, Instruction, Label


class RenderedSample(NamedTuple):
    image: bytes
    scene: str
    scale: float
    labels: list[Label]
    instructions: list[Instruction]
    complete: bool = True
    suffix: str = "png"
    containers: Sequence[Container] = ()
    ignored: Sequence[list[float]] = ()
