"""A training example for the icon classifier."""

from typing import Literal, NamedTuple

from grounding.image import Pixels


class IconExample(NamedTuple):
    pixels: Pixels
    """RGBA, `CROP_SIZE` pixels square."""
    style: Literal["mask", "color", "crop"]
    """A "mask" has only alpha. It and "color" fill the square. A "crop" is the opaque output of `crop_icon`."""
    name: str | None
    """A concept's name, the words of another icon name, "" for no icon, or None if the picture is unlabeled."""
    phrases: tuple[str, ...] = ()
    """File names, command labels and tooltips."""
    tags: tuple[str, ...] = ()
    weight: float = 1
    """The sampling weight, relative to other examples with the same `name`."""
