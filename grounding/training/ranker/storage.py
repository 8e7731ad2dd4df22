"""Reads and writes instruction files (`*.jsonl.xz`), which docs/training.md describes."""

import lzma
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from grounding.element import Element
from grounding.errors import GroundingError
from grounding.geometry import Box, Point
from grounding.text_files import format_validation_error
from grounding.training.ranker.screens import Control, LabeledScreen, TargetedPhrase, create_icon_prediction
from model_clients.formats import check_format_version

FORMAT = 1
FILE_PATTERN = "*.jsonl.xz"


class _ElementRow(BaseModel):
    kind: str
    text: str = ""
    box: Box
    point: Point | None = None
    value: str | None = None
    checked: bool | None = None
    label_box: Box | None = None
    concepts: dict[str, float] | None = None
    control: Control = Control()


class _ScreenRow(BaseModel):
    format: int
    scene: str
    size: tuple[int, int]
    elements: list[_ElementRow]
    containers: list[Box] = []
    instructions: list[TargetedPhrase] = []


def read_screens(path: Path) -> list[LabeledScreen]:
    try:
        rows = [_ScreenRow.model_validate_json(line) for line in lzma.decompress(path.read_bytes()).splitlines()]
    except lzma.LZMAError as error:
        raise GroundingError(f"{path} is not a complete xz file: {error}") from error
    except ValidationError as error:
        raise GroundingError(f"{path}: {format_validation_error(error)}") from error
    screens = []
    for row in rows:
        check_format_version({"format": row.format}, FORMAT, path, GroundingError)
        elements = [_convert_row(index, element) for index, element in enumerate(row.elements)]
        controls = {index: element.control for index, element in enumerate(row.elements)}
        screens.append(LabeledScreen(row.scene, row.size, elements, controls, row.containers, row.instructions))
    return screens


def _convert_row(index: int, row: _ElementRow) -> Element:
    prediction = None if row.concepts is None else create_icon_prediction(row.concepts)
    point = row.point or row.box.center
    return Element(
        index, row.kind, row.text, row.box, point, 1, row.value, None, row.checked, False, row.label_box, prediction
    )


def write_screens(path: Path, screens: Iterable[LabeledScreen]) -> None:
    """Each element's id must be its index."""
    rows = (
        _ScreenRow(
            format=FORMAT,
            scene=screen.scene,
            size=screen.size,
            elements=[_convert_element(e, screen.controls.get(e.id, Control())) for e in screen.elements],
            containers=screen.containers,
            instructions=screen.instructions,
        )
        for screen in screens
    )
    path.write_bytes(lzma.compress("".join(f"{row.model_dump_json(exclude_defaults=True)}\n" for row in rows).encode()))


def _convert_element(element: Element, control: Control) -> _ElementRow:
    prediction = element.icon_prediction
    return _ElementRow(
        **{name: getattr(element, name) for name in ("kind", "text", "box", "value", "checked", "label_box")},
        point=None if element.point == element.box.center else element.point,
        concepts=prediction and {name: round(p, 2) for name, p in prediction.concepts.items() if p > 0.01},
        control=control,
    )
