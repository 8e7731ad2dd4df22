"""Loads icon sets and maps each icon to its concept."""

import base64
import json
import re
import zipfile
from functools import cache
from pathlib import Path
from typing import TypedDict

from grounding.errors import GroundingError
from grounding.language.concepts import resolve_icon_name
from grounding.synth.npm_packages import read_package_file

_MAX_SVG_LENGTH = 6000  # characters; longer SVGs are illustrations and render slowly


class Icon(TypedDict):
    name: str
    """The concept name if `has_concept`, otherwise the words of the icon's name."""
    has_concept: bool
    body: str
    width: float
    height: float


@cache
def load_icon_set(source: str) -> list[Icon]:
    """Load `source`: an Iconify package (`@iconify-json/NAME@VERSION`) or a LibreOffice theme's zip of SVG files."""
    if source.endswith(".zip"):
        return _load_office_theme(Path(source))
    icons = (_create_icon(name, get_set_name(source), *svg) for name, svg in read_iconify_set(source).items())
    return [icon for icon in icons if len(icon["body"]) < _MAX_SVG_LENGTH * (3 if icon["has_concept"] else 1)]


def get_set_name(package: str) -> str:
    """Return `NAME` of `@iconify-json/NAME@VERSION`."""
    return package.rpartition("/")[2].partition("@")[0]


def read_iconify_set(package: str) -> dict[str, tuple[str, float, float]]:
    """Return the SVG body, width and height of each icon in `package`, by its name."""
    data = json.loads(read_package_file(package, "icons.json"))
    width, height = data.get("width", 16), data.get("height", 16)
    return {
        name: (icon["body"], icon.get("width", width), icon.get("height", height))
        for name, icon in data["icons"].items()
    }


def _load_office_theme(path: Path) -> list[Icon]:
    if not path.is_file():
        raise GroundingError(f"{path} is missing. On Debian it comes with libreoffice-style-colibre.")
    icons = []
    with zipfile.ZipFile(path) as theme:
        for member in theme.namelist():
            if match := re.fullmatch(r"cmd/(?:lc_|sc_|32/)(\w+)\.svg", member):
                data = base64.b64encode(theme.read(member)).decode()
                body = f'<image width="24" height="24" href="data:image/svg+xml;base64,{data}"/>'
                icons.append(_create_icon(match[1], "", body, 24, 24))
    return icons


def _create_icon(name: str, set_name: str, body: str, width: float, height: float) -> Icon:
    name, concept = resolve_icon_name(name, set_name)
    name = concept or name.replace("-", " ")
    return Icon(name=name, has_concept=bool(concept), body=body, width=width, height=height)
