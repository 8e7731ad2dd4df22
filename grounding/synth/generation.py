"""Renders a recipe into a dataset."""

import asyncio
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from grounding.errors import GroundingError
from grounding.synth.explorer.web_explorer import explore_web_app
from grounding.synth.recipe import Recipe
from grounding.synth.rendered_sample import RenderedSample
from grounding.synth.shards import initialize_directory, read_manifest_recipe, render_missing_shards
from grounding.synth.web_renderer import render_pages

_PAGES_PER_SHARD, _STATES_PER_SHARD = 100, 10


def generate_dataset(recipe: Recipe, directory: Path, on_progress: Callable[[int], None], ray: str | None) -> None:
    """Render the shards missing from `directory`, calling `on_progress` with each count of completed samples."""
    initialize_directory(directory, recipe.model_dump(mode="json"), read_saved_recipe(directory) == recipe)
    shard_size = recipe.shard_size or (_STATES_PER_SHARD if recipe.programs or recipe.web_apps else _PAGES_PER_SHARD)
    render = partial(_render_shard, recipe, shard_size)
    render_missing_shards(directory, recipe.count, shard_size, render, on_progress, ray)


def read_saved_recipe(directory: Path) -> Recipe | None:
    """Return the recipe in the manifest of `directory`, or None if it has no valid one."""
    try:
        return Recipe.model_validate(read_manifest_recipe(directory))
    except ValueError:
        return None


def _render_shard(recipe: Recipe, shard_size: int, indices: range) -> list[RenderedSample]:
    """Each shard explores one of the recipe's programs and web applications, in turn."""
    rng = random.Random(f"{recipe.seed}/{indices.start}")
    names = (*recipe.programs, *recipe.web_apps)
    if not names:
        return asyncio.run(render_pages(recipe, len(indices), rng))
    index = indices.start // shard_size % len(names)
    if index >= len(recipe.programs):
        return asyncio.run(explore_web_app(names[index], recipe, len(indices), rng))
    if sys.platform != "linux":
        raise GroundingError(f"A recipe with `programs` needs Linux, and this is {sys.platform}.")
    from grounding.synth.explorer.desktop_explorer import explore_program  # needs Linux-only dependencies

    return asyncio.run(explore_program(names[index], recipe, len(indices), rng))
