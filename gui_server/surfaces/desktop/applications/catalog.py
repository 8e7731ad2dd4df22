"""Lists the installed applications: desktop entries, the Start menu, or application bundles."""

import configparser
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_MAX_ENTRY_SIZE = 1 << 20  # bytes
_STRING_ESCAPES = {"s": " ", "n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
_EXEC_ARGUMENT = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'])+""")
_EXEC_QUOTED_PART = re.compile(r""""((?:\\.|[^"\\])*)"|'([^']*)'""")
_START_APPS_SCRIPT = "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); ConvertTo-Json @(Get-StartApps)"
_START_APPS_TIMEOUT = 10.0  # seconds


@dataclass(frozen=True)
class Application:
    name: str
    command: tuple[str, ...]
    """An argument vector. On Windows, one path for ShellExecute."""
    aliases: tuple[str, ...] = ()
    """Other exact names: localized and generic names, the entry's id, and the executable's name."""
    working_directory: str | None = None


def list_applications() -> list[Application]:
    if sys.platform == "win32":
        return _list_start_menu()
    if sys.platform == "darwin":
        return _list_bundles()
    return _list_desktop_entries()


def _list_desktop_entries() -> list[Application]:
    data_home = os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
    data_directories = (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    paths: dict[str, Path] = {}
    for directory in (
        Path(name, "applications") for name in (data_home, *data_directories) if Path(name).is_absolute()
    ):
        for path in sorted(directory.rglob("*.desktop")):  # the first entry with an id overrides the others
            paths.setdefault("-".join(path.relative_to(directory).with_suffix("").parts), path)
    return [application for entry_id, path in paths.items() if (application := _read_desktop_entry(entry_id, path))]


def _read_desktop_entry(entry_id: str, path: Path) -> Application | None:
    """Returns None for an entry that is malformed, absent from menus, not installed, or needs a terminal."""
    parser = configparser.RawConfigParser(delimiters="=", strict=False)
    try:
        if not path.is_file() or path.stat().st_size > _MAX_ENTRY_SIZE:
            return None
        parser.read_string(path.read_text(encoding="utf-8", errors="replace"))
        entry = {key: _unescape_string(value) for key, value in parser["Desktop Entry"].items()}
        command = tuple(_parse_exec(entry, path))
        is_hidden = "true" in (entry.get(key) for key in ("hidden", "nodisplay", "terminal"))
        if is_hidden or entry["type"] != "Application" or not shutil.which(entry.get("tryexec", command[0])):
            return None
        name = entry["name"]
    except OSError, configparser.Error, LookupError:
        return None
    aliases = [value for key, value in entry.items() if key.startswith("name[") or key == "genericname"]
    # With arguments, the executable may be a wrapper such as `env` or `flatpak`.
    aliases += [entry_id, *[Path(command[0]).name] * (len(command) == 1)]
    return Application(name, command, tuple(aliases), entry.get("path") or None)


def _unescape_string(value: str) -> str:
    return re.sub(r"\\(.)", lambda match: _STRING_ESCAPES.get(match[1], match[0]), value)


def _parse_exec(entry: Mapping[str, str], path: Path) -> Iterator[str]:
    """Follows the Desktop Entry Specification, with no files or URLs."""
    field_values = {"%": "%", "c": entry["name"], "k": str(path)}
    for token in _EXEC_ARGUMENT.findall(entry["exec"]):
        argument = _EXEC_QUOTED_PART.sub(lambda match: match[2] or re.sub(r'\\(["`$\\])', r"\1", match[1] or ""), token)
        if (expanded := re.sub("%(.)", lambda match: field_values.get(match[1], ""), argument)) or not argument:
            yield expanded


def _list_start_menu() -> list[Application]:
    directories = (
        Path(os.environ[name], "Microsoft/Windows/Start Menu")
        for name in ("PROGRAMDATA", "APPDATA")
        if name in os.environ
    )
    shortcuts = {path.stem: str(path) for directory in directories for path in sorted(directory.rglob("*.lnk"))}
    return [Application(name, (target,)) for name, target in (_list_start_apps() | shortcuts).items()]


@cache
def _list_start_apps() -> dict[str, str]:
    """Store apps have no shortcut file. The result is cached, because PowerShell takes a second to start."""
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        output = subprocess.run(
            ["powershell", "-NoProfile", "-NonInteractive", "-Command", _START_APPS_SCRIPT],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_START_APPS_TIMEOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
        return {app["Name"]: f"shell:AppsFolder\\{app['AppID']}" for app in json.loads(output)}
    return {}


def _list_bundles() -> list[Application]:
    directories = (Path("/System/Applications"), Path("/Applications"), Path.home() / "Applications")
    paths = [path for directory in directories for pattern in ("*/*.app", "*.app") for path in directory.glob(pattern)]
    bundles = {path.stem: path for path in (Path("/System/Library/CoreServices/Finder.app"), *paths)}
    return [Application(name, ("open", "-a", str(path))) for name, path in bundles.items()]
