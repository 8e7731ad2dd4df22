"""Loads benchmarks: ScreenSpot v1, v2 and Pro, ScreenAgent, and clicksight datasets."""

import math
import random
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from grounding.dataset import MANIFEST_FILE, METADATA_FILE, read_dataset
from grounding.element import Element
from grounding.errors import GroundingError
from grounding.text_files import format_validation_error, read_rows, read_text

_IMAGE_DIRECTORIES = ("images", "screenspot_imgs", "screenspotv2_image", "../images", ".")


@dataclass(frozen=True)
class Case:
    image: Path
    instruction: str
    box: tuple[float, ...]
    """(x1, y1, x2, y2), or (x, y) if the benchmark has only a click point."""
    kind: str
    platform: str
    source: str = ""
    """The site or program, if the benchmark records it."""

    def is_hit(self, element: Element) -> bool:
        if len(self.box) == 2:
            return _is_inside(self.box, element.box.add_margin(8, 8)) or math.dist(self.box, element.point) <= 24
        return _is_inside(element.point, self.box)


def _is_inside(point: tuple[float, ...], box: tuple[float, ...]) -> bool:
    """Edges are inclusive, as in ScreenSpot's scoring."""
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


class _ScreenSpotRow(BaseModel):
    img_filename: str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    instruction: str = Field(pattern=r"\S")
    data_type: str = "any"
    data_source: str = ""
    ui_type: str | None = None
    platform: str = "pro"
    application: str = ""


class _ScreenAgentRow(BaseModel):
    image: str
    instruction: str = Field(pattern=r"\S")
    point: tuple[FiniteFloat, FiniteFloat]


def load_cases(path: Path) -> list[Case]:
    """Return the cases of the label file `path`, or of every label file in the directory `path`."""
    if (path / MANIFEST_FILE).exists() or (path / METADATA_FILE).exists():
        samples = read_dataset(path)
        cases = [
            Case(s.image_path, i["text"], tuple(i["box"]), i["kind"], s.scene, s.scene)
            for s in samples
            for i in s.instructions
        ]
    else:
        patterns = ("screenspot*.json", "annotations/*.json", "labels.jsonl")
        files = sorted(file for pattern in patterns for file in path.glob(pattern)) if path.is_dir() else [path]
        cases = [case for file in files for case in _read_cases(file)]
    if not cases:
        raise GroundingError(f"{path} has no cases. Pass a ScreenSpot or ScreenAgent label file, or a dataset.")
    return cases


def sample_cases(cases: list[Case], count: int) -> list[Case]:
    """Return the same random `count` cases on every call, in their original order. A larger sample includes them."""
    indices = list(range(len(cases)))
    random.Random(0).shuffle(indices)
    return [cases[index] for index in sorted(indices[:count])]


def _read_cases(file: Path) -> list[Case]:
    if file.suffix.lower() == ".jsonl":
        steps = read_rows(file, _ScreenAgentRow)
        return [Case(_find_image(file, s.image), s.instruction, s.point, "any", "desktop") for s in steps]
    try:
        rows = TypeAdapter(list[_ScreenSpotRow]).validate_json(read_text(file))
    except ValidationError as error:
        raise GroundingError(f"{file}: {format_validation_error(error)}") from error
    platform = file.stem.removeprefix("screenspot_").removesuffix("_v2")
    cases = []
    for row in rows:
        image, (x, y, width, height) = _find_image(file, row.img_filename), row.bbox
        if row.ui_type:  # ScreenSpot-Pro, whose bbox is (x1, y1, x2, y2)
            cases.append(Case(image, row.instruction, row.bbox, row.ui_type, row.platform, row.application))
        else:
            box = x, y, x + width, y + height
            cases.append(Case(image, row.instruction, box, row.data_type, platform, row.data_source))
    return cases


def _find_image(file: Path, name: str) -> Path:
    for directory in _IMAGE_DIRECTORIES:
        if (path := file.parent / directory / name).is_file():
            return path.resolve()
    raise GroundingError(f"{file}: image {name!r} is in none of the directories {', '.join(_IMAGE_DIRECTORIES)}")
