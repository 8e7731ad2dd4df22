"""Constructs locators from `--locator` values."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from grounding.errors import GroundingError
from grounding.inference.devices import choose_device
from grounding.optional_dependencies import require_package
from grounding.reddot.locators.aids import AIDS
from grounding.reddot.locators.baselines import RandomLocator, RoundestBlobLocator, ThresholdLocator
from grounding.reddot.locators.function_locator import FUNCTION_NAME, FunctionLocator
from grounding.reddot.locators.interface import Locator
from grounding.reddot.locators.reply_cache import ReplyCache
from grounding.reddot.locators.vlm_locator import VlmLocator
from grounding.vlm.coordinate_formats import MAX_UNSCALED_SIZE, Size, get_default_format, parse_coordinate_format
from grounding.vlm.requests import load_vlm
from model_clients import MODEL_PREFIXES

BASELINES: dict[str, Locator] = {
    locator.name: locator for locator in (RandomLocator(), ThresholdLocator(), RoundestBlobLocator())
}


def load_locators(
    names: Sequence[str],
    output_directory: Path,
    aids: Sequence[str] = ("direct",),
    convention: str | None = None,
    max_size: Size = MAX_UNSCALED_SIZE,
    device: str = "auto",
) -> list[Locator]:
    """Each name is a baseline, a trained network's directory, `module:function`, or a model (one locator per aid)."""
    if unknown_aids := set(aids) - set(AIDS):
        raise GroundingError(f"Unknown --aid {min(unknown_aids)!r}. Choose from: {', '.join(AIDS)}.")
    locators: list[Locator] = []
    aids, reply_cache = list(dict.fromkeys(aids)), ReplyCache(output_directory / "replies.jsonl")
    for name in dict.fromkeys(names):
        if name in BASELINES:
            locators.append(BASELINES[name])
        elif Path(name).is_dir():
            require_package("torch", "A trained locator")
            from grounding.reddot.locators.network_locator import NetworkLocator

            locators.append(NetworkLocator(Path(name), choose_device(device)))
        elif name.partition(":")[0] in MODEL_PREFIXES:
            get_client = cache(partial(load_vlm, name))
            reply_format = parse_coordinate_format(convention) if convention else get_default_format(name)
            locators += [VlmLocator(name, get_client, aid, reply_format, max_size, reply_cache) for aid in aids]
        elif FUNCTION_NAME.fullmatch(name):
            locators.append(FunctionLocator(name))
        else:
            raise GroundingError(
                f"--locator {name!r} is not {', '.join(BASELINES)}, a directory, module:function, "
                "or a model such as openai:NAME."
            )
    if len({locator.name for locator in locators}) < len(locators):
        raise GroundingError("Two --locator values have the same name, so their results would overwrite each other.")
    return locators
