"""Rasterizes the icon sets of a recipe into training examples for the icon classifier."""

import io
import tomllib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt

from grounding.errors import GroundingError
from grounding.icon_classifier.example import IconExample
from grounding.icon_classifier.preprocessing import CROP_SIZE
from grounding.image import Pixels
from grounding.language.concepts import load_concepts, resolve_icon_name
from grounding.synth import icon_sources
from grounding.synth.icon_sources import SourceIcon
from grounding.synth.icons import get_set_name

_MIN_VISIBLE_ALPHA = 40
_MAX_MASK_COLOR_RANGE = 40  # visible pixels within this range of values are one gray
_MAX_PHRASE_COUNT = 6


class SourceGroup(BaseModel, extra="forbid"):
    sources: Annotated[list[str], Field(min_length=1)]
    """Iconify packages, and paths relative to `root` of icon themes and LibreOffice styles."""
    weight: PositiveFloat = 1
    max_variants: PositiveInt = 4
    """The maximum number of icons with the same name, in each source."""
    max_unknown: NonNegativeInt = 1000
    """The maximum number of icons without a concept, in each source."""
    logos: bool = False
    """Whether names are brands, so that "box" or "signal" does not depict the concept of that name."""


class LibraryRecipe(BaseModel, extra="forbid"):
    root: Path = Path("/usr")
    office_registry: Path = Path("lib/libreoffice/share/registry")
    tag_files: dict[str, str] = {}
    """An npm package to the path of its tag file."""
    groups: Annotated[list[SourceGroup], Field(min_length=1)]


def read_library_recipe(path: Path) -> LibraryRecipe:
    try:
        return LibraryRecipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except ValueError as error:
        raise GroundingError(f"{path} is not a valid icon library recipe: {error}") from error


def render_library(recipe: LibraryRecipe) -> Iterator[IconExample]:
    labels = icon_sources.read_office_labels(recipe.root / recipe.office_registry)
    tags = defaultdict[str, list[str]](list)
    for package, path in recipe.tag_files.items():
        for name, icon_tags in icon_sources.read_tags(package, path):
            tags[name] += icon_tags
    for group in recipe.groups:
        for source in group.sources:
            source_labels = labels if source.endswith(".zip") else {}
            for icon, names, concept in _select_icons(_list_icons(recipe.root, source), get_set_name(source), group):
                if (pixels := _rasterize_icon(icon)) is None:
                    continue
                words = [name.replace("-", " ") for name in names]
                phrases = [label for name in icon.names for label in source_labels.get(name, ())] or words
                yield IconExample(
                    pixels,
                    "color" if pixels[..., :3].any() else "mask",
                    concept or (f"logo {words[0]}" if group.logos else words[0]),
                    tuple(dict.fromkeys(phrases))[:_MAX_PHRASE_COUNT],
                    () if group.logos else tuple(dict.fromkeys(tags.get(names[0], ()))),
                    group.weight,
                )


def _list_icons(root: Path, source: str) -> Iterator[SourceIcon]:
    if source.startswith("@"):
        return icon_sources.list_iconify_icons(source)
    if not (path := root / source).exists():
        raise GroundingError(f"The icon source {path} is missing. Install datasets/debian-packages.txt.")
    return icon_sources.list_theme_icons(path) if path.is_dir() else icon_sources.list_office_icons(path)


def _select_icons(
    icons: Iterable[SourceIcon], set_name: str, group: SourceGroup
) -> Iterator[tuple[SourceIcon, list[str], str]]:
    """Yield a deterministic sample within the limits of `group`: each icon, its plain names and its concept."""
    variant_counts, unknown_icons = Counter[str](), []
    for icon in sorted(icons, key=lambda icon: zlib.crc32(icon.key.encode())):
        resolved = [resolve_icon_name(name, set_name) for name in icon.names]
        names = [name for name, _ in resolved]
        votes = Counter(concept for _, concept in resolved if concept and (not group.logos or _is_logo(concept)))
        concept = resolved[0][1] if resolved[0][1] in votes else max(votes, key=votes.__getitem__, default="")
        variant_counts[names[0]] += 1
        if variant_counts[names[0]] <= group.max_variants:
            if concept:
                yield icon, names, concept
            else:  # toolbar icons come first, and then distinct names before further variants
                unknown_icons.append(("actions" not in icon.key, variant_counts[names[0]], icon, names))
    for *_, icon, names in sorted(unknown_icons, key=lambda entry: entry[:2])[: group.max_unknown]:
        yield icon, names, ""


def _is_logo(concept_name: str) -> bool:
    return any("logo" in name.split("-") for name in load_concepts()[concept_name].icon_names)


def _rasterize_icon(icon: SourceIcon) -> Pixels | None:
    """Return RGBA pixels that the icon's visible part fills, with RGB 0 if it is one gray, or None if it is blank."""
    try:
        image = Image.open(io.BytesIO(icon.render_png())).convert("RGBA")
    except ValueError:  # themes contain a few invalid SVG files
        return None
    pixels = np.asarray(image)
    is_visible = pixels[..., 3] >= _MIN_VISIBLE_ALPHA
    if not (bounds := Image.fromarray(is_visible).getbbox()):
        return None
    image = image.crop(bounds)
    width, height = (max(1, round(side * CROP_SIZE / max(image.size))) for side in image.size)
    square = Image.new("RGBA", (CROP_SIZE, CROP_SIZE))
    square.paste(
        image.resize((width, height), Image.Resampling.BICUBIC), ((CROP_SIZE - width) // 2, (CROP_SIZE - height) // 2)
    )
    result = np.array(square)
    is_mask = np.ptp(pixels[is_visible, :3]) <= _MAX_MASK_COLOR_RANGE
    result[..., :3] *= (result[..., 3:] > 0) & ~is_mask
    return result
