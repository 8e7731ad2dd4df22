"""Runs locators on images, and stores their results."""

import asyncio
import hashlib
import json
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from grounding.errors import GroundingError
from grounding.image import load_image
from grounding.reddot.dataset import Dot
from grounding.reddot.locators.interface import Locator
from grounding.reddot.locators.vlm_locator import VlmLocator
from grounding.text_files import read_rows
from grounding.vlm.coordinate_formats import FloatPoint
from model_clients import ModelError
from model_clients.formats import check_format_version

_FORMAT_VERSION = 1
_BUTTON_SIZE = 24  # pixels


class Trial(BaseModel):
    format: Literal[1] = 1
    dataset: str
    locator: str
    tier: str
    image: str
    size: tuple[int, int]
    radius: float
    truth: FloatPoint
    point: FloatPoint | None
    replies: list[str] = []

    @property
    def error(self) -> float:
        """In pixels. Without a point, it is the distance to the farthest image corner."""
        x, y = (0 if value > side / 2 else side for value, side in zip(self.truth, self.size, strict=True))
        return math.dist(self.point or (x, y), self.truth)

    @property
    def in_dot(self) -> bool:
        return self.point is not None and self.error <= self.radius

    @property
    def in_button(self) -> bool:
        return self.point is not None and all(
            abs(a - b) <= _BUTTON_SIZE / 2 for a, b in zip(self.point, self.truth, strict=True)
        )


async def count_requests(locators: Sequence[Locator], dots: Sequence[Dot]) -> int:
    vlm_locators = [locator for locator in locators if isinstance(locator, VlmLocator)]
    images = (load_image(dot.image) for dot in dots if vlm_locators)
    return sum([await locator.count_requests(pixels) for pixels in images for locator in vlm_locators])


async def run_locator(
    locator: Locator,
    dataset: str,
    dots: Sequence[Dot],
    output_directory: Path,
    concurrency: int = 1,
    on_progress: Callable[[], None] = lambda: None,
) -> list[Trial]:
    """Replaces this locator's earlier results on this dataset."""
    _check_results_format(output_directory)
    trials: dict[int, Trial] = {}
    pending = iter(enumerate(dots))
    failures: list[ModelError] = []

    async def run_worker() -> None:
        # After a failure, start no request, but await those in flight: they are billed, so cache their replies.
        for index, dot in pending:
            if failures:
                return
            pixels = load_image(dot.image)
            try:
                point, replies = await locator.locate(pixels)
            except ModelError as error:
                failures.append(error)
                return
            fields = {"tier": dot.tier, "image": dot.image.name, "radius": dot.radius, "truth": (dot.x, dot.y)}
            fields |= {"size": pixels.shape[1::-1], "point": point, "replies": replies}
            trials[index] = Trial.model_validate({"dataset": dataset, "locator": locator.name} | fields)
            on_progress()

    await asyncio.gather(*(run_worker() for _ in range(concurrency)))
    if failures:
        raise GroundingError(f"{failures[0]} Received replies are cached. Run the same command to resume.")
    ordered, name = [trials[index] for index in range(len(dots))], f"{dataset} {locator.name}"
    slug, digest = re.sub(r"[^A-Za-z0-9]+", "-", name)[:80], hashlib.sha256(name.encode()).hexdigest()[:6]
    path = output_directory / "results" / f"{slug}-{digest}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_suffix(".partial")
    partial_path.write_text("".join(json.dumps(trial.model_dump()) + "\n" for trial in ordered), encoding="utf-8")
    partial_path.replace(path)
    return ordered


def read_trials(output_directory: Path) -> list[Trial]:
    _check_results_format(output_directory)
    trials = [trial for path in sorted(output_directory.glob("results/*.jsonl")) for trial in read_rows(path, Trial)]
    if not trials:
        raise GroundingError(f"{output_directory} has no results. Pass the --out directory of `clicksight reddot run`.")
    return trials


def _check_results_format(output_directory: Path) -> None:
    """A results file is written atomically, so its first line has the format of every line."""
    for path in sorted(output_directory.glob("results/*.jsonl")):
        with path.open("rb") as file, suppress(ValueError):  # `read_rows` reports invalid JSON with its line number
            check_format_version(json.loads(file.readline()), _FORMAT_VERSION, path, GroundingError)
