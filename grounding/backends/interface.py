"""The protocol that every backend implements."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from grounding.image import ImageLike
from grounding.screen import LocatorOverride, Screen


class Backend(Protocol):
    @property
    def locator_override(self) -> LocatorOverride | None:
        """The callback that replaces the result of `Screen.locate`, or None for the built-in locator."""

    def parse(self, image: ImageLike) -> Screen: ...

    def parse_many(self, images: Iterable[ImageLike]) -> Iterator[Screen]: ...
