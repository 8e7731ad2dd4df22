"""Lists the icons of Iconify sets, icon themes and LibreOffice styles, with the phrases that describe them."""

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import resvg_py

from grounding.language.concepts import resolve_icon_name
from grounding.synth.icons import read_iconify_set
from grounding.synth.npm_packages import read_package_file

_THEME_SIZES = range(16, 65)  # pixels; larger files are illustrations
_THEME_SIZE = re.compile(r"(?:^|/)(\d+)(?:x\d+)?/")
_OFFICE_ICON = re.compile(r"cmd/(?:lc_|sc_|32/)([\w.-]+)\.png")
_OFFICE_LABELS = ("Label", "ContextLabel", "TooltipLabel")
_OFFICE_NAME = "{http://openoffice.org/2001/registry}name"


class SourceIcon(NamedTuple):
    key: str
    """Identifies the icon in its source."""
    names: list[str]
    """The file's own name, followed by the names of its links."""
    render_png: Callable[[], bytes]


def list_iconify_icons(package: str) -> Iterator[SourceIcon]:
    for index, (name, (body, width, height)) in enumerate(read_iconify_set(package).items()):
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">{body}</svg>'
        # At its design size, an icon is aligned to the pixel grid as it is on a screen at scale 1.
        size = round(height) if index % 3 == 0 and 16 <= height <= 32 else 48
        yield SourceIcon(name, [name], partial(resvg_py.svg_to_bytes, svg, height=size, skip_system_fonts=True))


def list_theme_icons(directory: Path) -> Iterator[SourceIcon]:
    """List a freedesktop.org icon theme. A symbolic link is another name of its target."""
    names = defaultdict[Path, list[str]](list)
    for parent, _, file_names in sorted(directory.resolve().walk()):
        relative_path = f"{parent.relative_to(directory.resolve())}/"
        size = _THEME_SIZE.search(relative_path)
        if "@" not in relative_path and (not size or int(size[1]) in _THEME_SIZES):
            for path in (parent / name for name in sorted(file_names) if name.endswith((".png", ".svg"))):
                names[path.resolve() if path.is_symlink() else path].append(_get_icon_name(path))
    for path, link_names in names.items():
        if "-rtl" not in path.name and path.is_file():
            render_svg = partial(resvg_py.svg_to_bytes, svg_path=str(path), skip_system_fonts=True)
            render_png = path.read_bytes if path.suffix == ".png" else render_svg
            yield SourceIcon("/".join(path.parts[-3:]), [_get_icon_name(path), *link_names], render_png)


def _get_icon_name(path: Path) -> str:
    return path.stem.removesuffix(".symbolic").removesuffix("-symbolic")


def list_office_icons(path: Path) -> Iterator[SourceIcon]:
    """List a LibreOffice style's zip of PNG files, whose `links.txt` has the other names of each."""
    with zipfile.ZipFile(path) as style:
        files = {member: style.read(member) for member in style.namelist() if _OFFICE_ICON.fullmatch(member)}
        links = [line.split() for line in style.read("links.txt").decode().splitlines()]
    members = {member: [member] for member in files}
    for link, target in (pair for pair in links if len(pair) == 2 and pair[1] in files):
        members[target].append(link)
    for member, data in files.items():
        names = [match[1] for match in map(_OFFICE_ICON.fullmatch, members[member]) if match]
        yield SourceIcon(member, names, partial(bytes, data))


def read_office_labels(registry_directory: Path) -> dict[str, list[str]]:
    """Return the labels and tooltips of each `.uno:` command, by its icon's name."""
    labels = defaultdict[str, list[str]](list)
    for path in sorted(registry_directory.glob("*.xcd")):
        for node in ElementTree.parse(path).iter("node"):
            if (command := node.get(_OFFICE_NAME, "")).startswith(".uno:"):
                texts = (item.findtext("value") for item in node if item.get(_OFFICE_NAME) in _OFFICE_LABELS)
                labels[command.removeprefix(".uno:").lower()] += (text.replace("~", "") for text in texts if text)
    return dict(labels)


def read_tags(package: str, path: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each icon name and its tags, from a file in the format of Lucide, Tabler, Codicons or Font Awesome."""
    entries: dict[str, Any] = json.loads(read_package_file(package, path))
    for name, entry in entries.items():
        tags = entry if isinstance(entry, list) else entry.get("tags") or entry.get("search", {}).get("terms", [])
        yield resolve_icon_name(name)[0], [tag for tag in tags if isinstance(tag, str)]
