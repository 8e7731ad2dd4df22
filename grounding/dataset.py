"""The dataset directory format, which docs/training.md describes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NotRequired, TypedDict

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat

from grounding.element import DETECTOR_KINDS
from grounding.errors import GroundingError
from grounding.text_files import read_rows
from model_clients.formats import check_format_version

FORMAT = 1
MANIFEST_FILE = "manifest.json"
METADATA_FILE = "metadata.jsonl"
LABEL_KINDS = (*DETECTOR_KINDS, "slider")


def _validate_box(box: list[float]) -> list[float]:
    if len(box) != 4 or not (box[0] <= box[2] and box[1] <= box[3]):
        raise ValueError(f"box={box} must be [x1, y1, x2, y2] in pixels from the top left, with x1 <= x2 and y1 <= y2")
    return box


def _validate_kind(kind: str) -> str:
    if kind not in LABEL_KINDS:
        raise ValueError(f"kind={kind!r} must be one of {', '.join(LABEL_KINDS)}")
    return kind


type _Box = Annotated[list[FiniteFloat], AfterValidator(_validate_box)]


class Label(TypedDict):
    kind: Annotated[str, AfterValidator(_validate_kind)]
    box: _Box
    text: Annotated[str | None, Field(default=None)]
    checked: Annotated[bool | None, Field(default=None)]
    # The control that the label belongs to. A key that is absent is unknown.
    role: NotRequired[str]
    name: NotRequired[str]
    description: NotRequired[str]
    disabled: NotRequired[bool]
    selected: NotRequired[bool]
    focused: NotRequired[bool]


class Container(TypedDict):
    kind: str
    box: _Box


class Instruction(TypedDict):
    text: str
    box: _Box
    kind: Annotated[str, Field(default="text")]


class _MetadataRow(BaseModel):
    file_name: str
    elements: list[Label]
    instructions: list[Instruction] = []
    scene: str = "screen"
    complete: bool = True
    containers: list[Container] = []
    ignored: list[_Box] = []


@dataclass(frozen=True)
class Sample:
    image_path: Path
    labels: list[Label]
    instructions: list[Instruction]
    scene: str
    complete: bool
    """False if all widgets are labeled, but text and icons only partially."""
    containers: Sequence[Container] = ()
    ignored_boxes: Sequence[list[float]] = ()
    """Regions that may contain unlabeled widgets."""


def read_dataset(directory: Path) -> list[Sample]:
    """Return the samples of the metadata files in `directory` and in its completed shards."""
    manifest = directory / MANIFEST_FILE
    try:
        version = json.loads(manifest.read_bytes())["format"] if manifest.exists() else FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise GroundingError(f"{manifest} has no valid `format` key.") from error
    check_format_version({"format": version}, FORMAT, manifest, GroundingError)
    paths = sorted([*directory.glob(METADATA_FILE), *directory.glob(f"*/{METADATA_FILE}")])
    samples = [sample for path in paths for sample in _read_metadata(path)]
    if not samples:
        raise GroundingError(
            f"{directory} contains no non-empty {METADATA_FILE}. Create one with `clicksight dataset`."
        )
    return samples


def _read_metadata(path: Path) -> Iterator[Sample]:
    for row in read_rows(path, _MetadataRow):
        if not (image := path.parent / row.file_name).is_file():
            raise GroundingError(f"{path} has file_name={row.file_name!r}, which does not exist.")
        yield Sample(image, row.elements, row.instructions, row.scene, row.complete, row.containers, row.ignored)
