"""Screen elements, their one-line format, and locator matches."""

import json
import unicodedata
from collections.abc import Callable
from copy import replace
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from grounding.geometry import Box, Point

if TYPE_CHECKING:
    import numpy as np

    type Embedding = np.typing.NDArray[np.float32]
else:
    Embedding = Any  # importing this module must not load numpy

INPUT_KINDS = ("field", "select")
TOGGLE_KINDS = ("checkbox", "radio", "switch")
DETECTOR_KINDS = ("text", "icon", "button", *INPUT_KINDS, *TOGGLE_KINDS)  # the detector's classes
KINDS = (*DETECTOR_KINDS, "link", "tab", "option", "menuitem", "slider", "cell", "image")
GROUP_KINDS = ("card", "row", "dialog", "toolbar", "menu")
_STATE_FLAGS = ("checked", "disabled", "selected", "expanded", "read_only", "invalid", "focused")


class IconPrediction(NamedTuple):
    """The icon classifier's output for one crop."""

    concepts: dict[str, float]
    """Concept to probability, in descending order of probability."""
    vector: Embedding


class Group(NamedTuple):
    """A container of elements, which is not an element itself."""

    kind: str
    box: Box


class Word(NamedTuple):
    text: str
    box: Box


@dataclass(frozen=True, slots=True)
class Element:
    id: int
    kind: str
    text: str
    """The displayed text or icon name. For a field, select or toggle: its label if it has one, else its content."""
    box: Box
    point: Point = field(compare=False)
    """Not compared: a match of words inside `text` is the same element, with the point of those words."""
    score: float
    value: str | None = None
    """The content of a labeled field or select. Vision cannot distinguish a placeholder from a value."""
    placeholder: str | None = None
    checked: bool | None = None
    disabled: bool = False
    label_box: Box | None = None
    """The box of the label, if the label is a separate text element."""
    icon_prediction: IconPrediction | None = field(default=None, compare=False, repr=False)
    words: tuple[Word, ...] = field(default=(), compare=False, repr=False)
    """The whitespace-separated words shown inside `box`, in reading order. Empty if their positions are unknown."""
    selected: bool = False
    expanded: bool = False
    read_only: bool = False
    invalid: bool = False
    focused: bool = False
    window: str | None = None
    """The title of the desktop window or menu that contains it."""
    groups: tuple[Group, ...] = field(default=(), compare=False, repr=False)
    """The containers that vision found around it, from the smallest to the largest."""
    is_estimated: bool = field(default=False, compare=False, repr=False)
    """Whether `kind` and the states come from vision. They can then be wrong, so they must not prevent an action."""

    @property
    def states(self) -> list[str]:
        """The names of the state flags that are set."""
        return [name for name in _STATE_FLAGS if getattr(self, name)]

    @property
    def is_icon_image(self) -> bool:
        """Whether `text` comes from the icon classifier rather than from displayed text."""
        return self.kind == "icon" and self.icon_prediction is not None and self.label_box is None

    def map_coordinates(self, transform: Callable[[Point], Point]) -> Element:
        """Returns a copy with `transform` applied to `point` and to the corners of every box."""
        label_box = self.label_box and self.label_box.map_corners(transform)
        words = tuple(Word(word.text, word.box.map_corners(transform)) for word in self.words)
        box, point = self.box.map_corners(transform), transform(self.point)
        groups = tuple(Group(group.kind, group.box.map_corners(transform)) for group in self.groups)
        return replace(self, box=box, point=point, label_box=label_box, words=words, groups=groups)

    def __str__(self) -> str:
        parts = [f"[{self.id}] {self.kind} {quote_text(self.text)} ({self.point.x},{self.point.y})"]
        parts += [name.replace("_", "-") for name in self.states]
        if self.value:
            parts.append(f"value={quote_text(self.value)}")
        elif self.placeholder:
            parts.append(f"placeholder={quote_text(self.placeholder)}")
        return " ".join(parts)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON fields, omitting state that is unknown or not applicable."""
        required = {name: getattr(self, name) for name in ("id", "kind", "text", "box", "point", "score")}
        state = {"value": self.value, "checked": self.checked} | dict.fromkeys(self.states, True)
        return required | {name: value for name, value in state.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Match:
    element: Element
    score: float
    """The probability that the phrase refers to `element`. 1 - sum(scores) is the probability of no match."""
    sure: bool
    """Whether the phrase refers to `element` unambiguously, so a click needs no confirmation."""

    @property
    def point(self) -> Point:
        return self.element.point


def quote_text(text: str) -> str:
    """Quote `text` as JSON, escaping line separators and control characters but no other non-ASCII character."""
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(
        json.dumps(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") else c for c in quoted
    )
