"""The types, steps and judges of which jobs are composed."""

import gzip
import json
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

type Step = tuple[str, tuple[Any, ...], dict[str, Any]]
type Judge = Callable[[Path], object]


@dataclass(frozen=True)
class Job:
    request: str
    steps: Sequence[Step]
    judge: Judge
    """Receives the home directory. A missing file or key counts as a rejection."""


@dataclass(frozen=True)
class Program:
    toolkit: str
    command: str
    ready_text: str
    jobs: Sequence[Job]
    files: dict[str, str] = field(default_factory=dict)
    setup_command: str = ""


def click(*targets: str, **options: Any) -> list[Step]:
    return [("click", (target,), options) for target in targets]


def type_text(text: str, into: str | None = None, **options: Any) -> list[Step]:
    return [("type", (text, into), options)]


def fill_field(into: str | None, text: str, **options: Any) -> list[Step]:
    return type_text(text, into, clear=True, **options)


def press(keys: str) -> list[Step]:
    return [("press", (keys,), {})]


def scroll_down(over: str) -> list[Step]:
    return [("scroll", ("down", 10, over), {})]


def wait_for(text: str) -> list[Step]:
    return [("wait", (text,), {"timeout": 30})]


def has_text(name: str, text: str) -> Judge:
    return lambda home: text in (home / name).read_text()


def has_pattern(name: str, pattern: str) -> Judge:
    return lambda home: re.search(pattern, read_document(home / name), re.DOTALL)


def has_image(name: str, check: Callable[[Image.Image], bool]) -> Judge:
    return lambda home: check(Image.open(home / name))


def has_json(name: str, check: Callable[[Any], bool]) -> Judge:
    return lambda home: check(json.loads((home / name).read_text()))


def is_moved(source: str, destination: str) -> Judge:
    return lambda home: (home / destination).exists() and not (home / source).exists()


def read_document(path: Path) -> str:
    if zipfile.is_zipfile(path):
        return zipfile.Path(path, "content.xml").read_text()
    data = path.read_bytes()
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()
