"""The parameters of a generated dataset."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from grounding.errors import GroundingError
from grounding.text_files import format_validation_error, read_text

type Scene = Literal["site", "program", "desktop", "phone", "document", "plain", "icons", "lines", "print"]
_SCENE_WEIGHTS: dict[Scene, float] = {"site": 5, "program": 5, "desktop": 3, "phone": 1.5, "document": 5, "plain": 2}


class Recipe(BaseModel):
    """The same recipe, fonts and Chromium version produce identical images."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: int = Field(default=0, ge=0)
    count: int = Field(default=200, ge=1, le=1_000_000)
    scenes: dict[Scene, PositiveFloat] = Field(default=_SCENE_WEIGHTS, min_length=1)
    line_icons: tuple[str, ...] = Field(default=("@iconify-json/lucide@1.2.164",), min_length=1)
    colour_icons: tuple[str, ...] = Field(default=("@iconify-json/flat-color-icons@1.2.3",), min_length=1)
    frameworks: tuple[str, ...] = ("bootstrap",)
    fonts: tuple[str, ...] = ()
    """Installed font families that replace the defaults in web/assets.json."""
    programs: tuple[str, ...] = ()
    """Command lines of GTK or Qt programs. If non-empty, they are explored and `scenes` is ignored."""
    web_apps: tuple[str, ...] = ()
    """Names in explorer/web_apps.toml. If non-empty, they are explored after `programs` and `scenes` is ignored."""
    qt_styles: tuple[str, ...] = Field(default=("Fusion", "Windows"), min_length=1)
    icon_themes: tuple[str, ...] = Field(default=("Adwaita",), min_length=1)
    locales: tuple[Annotated[str, Field(pattern=r"^[a-z]{2,3}_[A-Z]{2}$")], ...] = Field(
        default=("en_US",), min_length=1
    )
    gtk_themes: tuple[str, ...] = Field(default=("Adwaita", "Adwaita:dark"), min_length=1)
    shard_size: int | None = Field(default=None, ge=1, le=1000, exclude_if=lambda size: size is None)
    """Samples per shard: by default 100, or 10 when exploring. Seeds are per shard, so it alters the images."""


def load_recipe(path: Path | None, fallback: Recipe | None = None, **overrides: int | None) -> Recipe:
    """Load `path`, else `fallback`, else the default recipe, and apply the `overrides` that are not None."""
    try:
        settings = tomllib.loads(read_text(path)) if path else (fallback or Recipe()).model_dump()
        if not settings:
            raise GroundingError(f"{path} has no keys. Omit --recipe to use the default recipe.")
        return Recipe.model_validate(settings | {k: v for k, v in overrides.items() if v is not None})
    except ValidationError as error:
        raise GroundingError(f"{path or 'recipe'}: {format_validation_error(error)}") from error
    except tomllib.TOMLDecodeError as error:
        raise GroundingError(f"{path}: {error}") from error
