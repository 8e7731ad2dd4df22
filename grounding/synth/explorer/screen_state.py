"""Collects the labels of one state, and keeps the states of one shard distinct."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from grounding.dataset import Container, Instruction, Label
from grounding.geometry import Box
from grounding.image import Pixels
from grounding.synth.rendered_sample import RenderedSample

_CONTEXT_MARGIN = 96  # pixels kept around the changed area, at scale 1
_MIN_CHANGED_PIXELS = 300  # fewer are a caret or a hover effect


class Control(NamedTuple):
    """What the accessibility tree or the DOM says about a control. Every label of that control carries it."""

    role: str = ""
    name: str = ""
    description: str = ""
    disabled: bool = False
    selected: bool = False
    focused: bool = False


@dataclass
class StateLabels:
    labels: list[Label] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    containers: list[tuple[str, Box]] = field(default_factory=list)
    ignored_boxes: list[Box] = field(default_factory=list)

    def add_label(self, kind: str, box: Box, control: Control, text: str = "", checked: bool | None = None) -> None:
        label = Label(kind=kind, box=list(map(float, box)), text=text, checked=checked)
        self.labels.append(label | control._asdict())  # type: ignore[arg-type]

    def add_instruction(self, kind: str, box: Box, control: Control) -> None:
        """An icon is requested by its tooltip if it has one, and anything else by its name."""
        if text := (control.description or control.name) if kind == "icon" else control.name:
            self.instructions.append(Instruction(text=text, box=list(map(float, box)), kind=kind))

    def add_container(self, kind: str, box: Box) -> None:
        self.containers.append((kind, box))


class StateRecorder:
    """Stores each new state of one program, cropped to the area that differs from the previous state."""

    def __init__(self, scene: str) -> None:
        self.samples: list[RenderedSample] = []
        self._scene = scene
        self._previous_pixels: Pixels | None = None
        self._digests: set[bytes] = set()

    def select_crop(self, pixels: Pixels, content_box: Box, scale: float) -> Box | None:
        """Return the part of `content_box` to store, or None if `pixels` shows nothing new."""
        previous, self._previous_pixels = self._previous_pixels, pixels
        digest = hashlib.sha1(np.ascontiguousarray(pixels[content_box.slices])).digest()
        if digest in self._digests:
            return None
        self._digests.add(digest)
        if previous is None or previous.shape != pixels.shape:
            return content_box
        difference = cv2.cvtColor(cv2.absdiff(previous, pixels)[content_box.slices], cv2.COLOR_RGB2GRAY)
        if cv2.countNonZero(difference) < _MIN_CHANGED_PIXELS:
            return None
        x, y, width, height = cv2.boundingRect(difference)
        changed_box = Box(x, y, x + width, y + height).apply_offset(content_box.x1, content_box.y1)
        margin = round(_CONTEXT_MARGIN * scale)
        return changed_box.add_margin(2 * margin, margin).intersect_box(content_box)

    def record_state(self, pixels: Pixels, crop_box: Box, state: StateLabels, scale: float) -> None:
        """A state without any label inside `crop_box` is dropped."""

        def crop_edges(box: Box) -> list[float]:
            return list(map(float, box.intersect_box(crop_box).apply_offset(-crop_box.x1, -crop_box.y1)))

        def crop_items[Item: (Label, Instruction)](items: list[Item], min_overlap: float) -> list[Item]:
            boxes = (Box(*map(round, item["box"])) for item in items)
            return [
                item | {"box": crop_edges(box)} | ({"text": ""} if overlap < 0.97 else {})
                for item, box in zip(items, boxes, strict=True)
                if (overlap := box.compute_overlap_ratio(crop_box)) >= min_overlap
            ]

        if labels := crop_items(state.labels, 0.2):
            _, png = cv2.imencode(".png", pixels[crop_box.slices][..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 2])
            sample = RenderedSample(png.tobytes(), self._scene, scale, labels, crop_items(state.instructions, 0.97))
            ignored = [crop_edges(box) for box in state.ignored_boxes if box.intersect_box(crop_box).area]
            containers = [
                Container(kind=kind, box=crop_edges(box))
                for kind, box in state.containers
                if box.intersect_box(crop_box).area
            ]
            self.samples.append(sample._replace(complete=False, containers=containers, ignored=ignored))
