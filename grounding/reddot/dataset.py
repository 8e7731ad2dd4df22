"""Red-dot datasets in the common dataset format. The dot is an icon with a subpixel box."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import cv2
import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from grounding.dataset import read_dataset
from grounding.errors import GroundingError
from grounding.reddot.rendering import Tier, render_dot_image
from grounding.synth.rendered_sample import RenderedSample
from grounding.synth.shards import initialize_directory, read_manifest_recipe, render_missing_shards
from grounding.text_files import format_validation_error

_LABEL_TEXT = "red dot"
_IMAGES_PER_SHARD = 20
Side = Annotated[int, Field(ge=16, le=4096)]
Size = tuple[Side, Side]
Radius = Annotated[float, Field(ge=0.5, le=100)]


class Dot(NamedTuple):
    image: Path
    x: float
    y: float
    radius: float
    tier: str


class DotRecipe(BaseModel):
    """The same recipe gives the same bytes."""

    seed: int = Field(default=0, ge=0)
    train: int = Field(default=0, ge=0, le=1_000_000)
    test: int = Field(default=100, ge=1, le=1_000_000)
    """`train` and `test` are image counts per tier."""
    tiers: list[Tier] = Field(default=["plain"], min_length=1)
    sizes: list[Size] = Field(default=[(1920, 1080)], min_length=1)
    test_sizes: list[Size] = []
    radii: tuple[Radius, Radius] = (4, 16)
    split: Literal["uniform", "quadrant", "sizes"] = "uniform"
    screens: Path | None = None

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if (self.split == "sizes") != bool(self.test_sizes) or set(self.sizes) & set(self.test_sizes):
            raise ValueError("--test-size and --split sizes require each other, and no --test-size may equal a --size")
        if ("screens" in self.tiers) != bool(self.screens):
            raise ValueError("--tier screens and --screens (a `clicksight dataset` directory) require each other")
        if not self.radii[0] <= self.radii[1] <= min(map(min, self.sizes + self.test_sizes)) / 4:
            raise ValueError("--radius MIN MAX needs MIN <= MAX, and MAX at most a quarter of the shortest image side")
        return self


def validate_recipe(**settings: Any) -> DotRecipe:
    try:
        return DotRecipe.model_validate(settings)
    except ValidationError as error:
        raise GroundingError(format_validation_error(error).replace("Value error, ", "")) from error


def generate_dots(recipe: DotRecipe, directory: Path, on_progress: Callable[[int], None] = lambda images: None) -> None:
    """Write the subdirectories `train` and `test` of `directory`. A repeated call resumes."""
    screens = [sample.image_path for sample in read_dataset(recipe.screens)] if recipe.screens else []
    # Both manifests are read first, so that a newer format in either is reported before anything is written.
    saved_recipes = {subset: read_manifest_recipe(directory / subset) for subset in ("test", "train")}
    for subset, count in (("test", recipe.test), ("train", recipe.train)):
        if count:
            manifest_recipe = {"red_dots": subset} | recipe.model_dump(mode="json")
            initialize_directory(directory / subset, manifest_recipe, saved_recipes[subset] == manifest_recipe)
            backgrounds = screens[subset == "test" :: 2] or screens  # disjoint between train and test
            render = partial(_render_shard, recipe, subset, backgrounds)
            render_missing_shards(directory / subset, count * len(recipe.tiers), _IMAGES_PER_SHARD, render, on_progress)


def read_dots(directory: Path, subset: str) -> list[Dot]:
    """Read `directory / subset` if it exists, and otherwise `directory`."""
    dots = []
    for sample in read_dataset(directory / subset if (directory / subset).is_dir() else directory):
        boxes = [label["box"] for label in sample.labels if label["text"] == _LABEL_TEXT]
        if len(boxes) != 1:
            raise GroundingError(
                f"{sample.image_path} must have exactly one {_LABEL_TEXT!r} label. Use `clicksight reddot generate`."
            )
        x1, y1, x2, y2 = boxes[0]
        dots.append(Dot(sample.image_path, (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / 2, sample.scene))
    return dots


def _render_shard(recipe: DotRecipe, subset: str, screens: list[Path], indices: range) -> list[RenderedSample]:
    return [_render_sample(recipe, subset == "test", screens, index) for index in indices]


def _render_sample(recipe: DotRecipe, is_test: bool, screens: list[Path], index: int) -> RenderedSample:
    # Image n of each tier has the same dot, so that tiers differ in nothing else.
    dot_index, tier = index // len(recipe.tiers), recipe.tiers[index % len(recipe.tiers)]
    rng = np.random.default_rng([recipe.seed, is_test, dot_index])
    sizes = (is_test and recipe.test_sizes) or recipe.sizes
    size, radius = sizes[dot_index % len(sizes)], rng.uniform(*recipe.radii)
    while True:
        x, y = rng.uniform(radius, np.subtract(size, radius)).tolist()
        if recipe.split != "quadrant" or (x > size[0] / 2 and y > size[1] / 2) == is_test:
            break
    pixels = cv2.cvtColor(render_dot_image(size, (x, y), radius, tier, rng, screens), cv2.COLOR_RGB2BGR)
    suffix, options = ("jpg", [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 80))]) if tier == "noise" else ("png", [])
    box = [x - radius, y - radius, x + radius, y + radius]
    return RenderedSample(
        cv2.imencode(f".{suffix}", pixels, options)[1].tobytes(),
        tier,
        1,
        [{"kind": "icon", "box": box, "text": _LABEL_TEXT, "checked": None}],
        [{"text": f"the {_LABEL_TEXT}", "box": box, "kind": "icon"}],
        complete=False,
        suffix=suffix,
    )
