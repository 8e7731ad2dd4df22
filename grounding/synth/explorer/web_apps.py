"""The web applications that a recipe can name, and their files. They come from npm packages."""

import fnmatch
import tomllib
from pathlib import Path
from typing import NamedTuple

from grounding.errors import GroundingError
from grounding.synth.npm_packages import read_package_files

_CATALOG = Path(__file__).with_name("web_apps.toml")
_HOST_PAGE = "host.html"


class WebApp(NamedTuple):
    files: dict[str, bytes]
    """By URL path without the leading slash, or by host and path for a file that pages load from a CDN."""
    page_paths: list[str]
    is_phone_only: bool


def load_web_app(name: str) -> WebApp:
    catalog = tomllib.loads(_CATALOG.read_text(encoding="utf-8"))
    if name not in catalog:
        raise GroundingError(f"There is no web application {name!r}. Choose from: {', '.join(catalog)}.")
    entry = catalog[name]
    files = read_package_files(entry["package"])
    for prefix, (package, directory) in entry.get("mounts", {}).items():
        files |= {prefix + path.removeprefix(directory): data for path, data in read_package_files(package).items()}
    if "html" in entry:
        files[_HOST_PAGE] = f"<!doctype html><meta charset=utf-8>{entry['html']}".encode()
    return WebApp(files, sorted(fnmatch.filter(files, entry.get("pages", _HOST_PAGE))), entry.get("phone", False))
