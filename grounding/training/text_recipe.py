"""The recipe for rendered training text: its fonts, and its phrases from gettext catalogues."""

import tomllib
from pathlib import Path
from typing import Annotated, NamedTuple

from matplotlib.ft2font import FT2Font
from pydantic import BaseModel, Field, PositiveFloat

from grounding.errors import GroundingError
from grounding.training.catalogs import clean_message, read_catalog

SOURCE_LOCALE = "en"  # selects the untranslated messages

type _Strings = Annotated[list[str], Field(min_length=1)]


class TextGroup(BaseModel, extra="forbid"):
    weight: PositiveFloat
    locales: _Strings
    fonts: _Strings
    """Names of `TextRecipe.font_lists`."""


class TextRecipe(BaseModel, extra="forbid"):
    font_directory: Path = Path("/usr/share")
    locale_directory: Path = Path("/usr/share/locale")
    catalogs: _Strings
    icon_fonts: _Strings
    font_lists: dict[str, _Strings]
    """Glob patterns, relative to `font_directory`. Each pattern is sampled equally often."""
    groups: Annotated[list[TextGroup], Field(min_length=1)]


class FontFile(NamedTuple):
    path: Path
    glyph_names: dict[str, str]
    """Character to glyph name."""


def read_text_recipe(path: Path) -> TextRecipe:
    try:
        recipe = TextRecipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except ValueError as error:
        raise GroundingError(f"{path} is not a valid text recipe: {error}") from error
    if unknown := {name for group in recipe.groups for name in group.fonts} - recipe.font_lists.keys():
        raise GroundingError(f"{path} uses fonts={sorted(unknown)}, which `font_lists` does not define.")
    return recipe


def load_fonts(directory: Path, pattern: str) -> list[FontFile]:
    fonts = []
    for path in sorted(directory.glob(pattern)):
        face = FT2Font(str(path))
        fonts.append(FontFile(path, {chr(code): face.get_glyph_name(i) for code, i in face.get_charmap().items()}))
    if not fonts:
        raise GroundingError(f"No font matches {directory / pattern}. Install datasets/debian-packages.txt.")
    return fonts


def load_phrases(recipe: TextRecipe, locale: str) -> list[str]:
    """Return the distinct lines of the recipe's catalogues in `locale`, without markup and mnemonic prefixes."""
    directory = recipe.locale_directory / ("de" if locale == SOURCE_LOCALE else locale) / "LC_MESSAGES"
    messages: list[str] = []
    for path in filter(Path.is_file, (directory / f"{name}.mo" for name in recipe.catalogs)):
        messages += (source if locale == SOURCE_LOCALE else text for source, text in read_catalog(path))
    lines = clean_message("\n".join(messages)).splitlines()
    phrases = sorted({phrase for line in lines if (phrase := " ".join(line.split())) and phrase.isprintable()})
    if not phrases:
        raise GroundingError(f"{directory} has none of the recipe's catalogs. Install datasets/debian-packages.txt.")
    return phrases
