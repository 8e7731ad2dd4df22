"""Resolves the argument of `open` to an installed application, or to a file in the --files directory."""

import difflib
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from grounding import quote_text
from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.applications.catalog import Application, list_applications

_MAX_NAME_LENGTH = 1000
_MAX_CANDIDATES = 8
# The default application of these types runs the file, installs it, or opens a location that it names.
_EXECUTABLE_SUFFIX = re.compile(
    r"\.(app|appimage|application|appref-ms|appx(bundle)?|bat|chm|cmd|com|command|cpl|deb|desktop|diagcab|dmg|exe|fileloc"
    r"|flatpak(ref|repo)?|hta|inetloc|jar|jnlp|library-ms|lnk|m?pkg|msc|msi|msix(bundle)?|msp|pif|ps1|py[cwz]w?|reg|rpm|run"
    r"|scf|scr|settingcontent-ms|terminal|tool|url|vb[es]|webloc|workflow|ws[cfh])",
    re.IGNORECASE,
)
_WINDOWS_SCRIPT_SUFFIXES = (".js", ".jse", ".py", ".pl", ".rb", ".sh", ".ahk")  # other systems open them in an editor


def resolve_application(name: str, files_directory: Path | None) -> Application:
    """Prefers an application, so that a downloaded file cannot take an application's name."""
    if not name.strip() or len(name) > _MAX_NAME_LENGTH:
        raise ActionError("invalid_argument", f"A name must have from 1 to {_MAX_NAME_LENGTH} characters.")
    applications = list_applications()
    matches = _find_exact_matches(name, applications)
    if not matches and (path := _find_file(name, files_directory)):
        return _build_file_opener(path)
    words = _split_words(name)
    matches = matches or [entry for entry in applications if words and words <= _split_words(entry.name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ActionError("invalid_argument", f"Several applications match. Give one of: {_format_names(matches)}.")
    by_name = {entry.name.casefold(): entry for entry in applications}
    similar = [by_name[key] for key in difflib.get_close_matches(name.casefold(), by_name, _MAX_CANDIDATES, 0.4)]
    raise ActionError(
        "invalid_argument",
        "`url` names no installed application"
        + (" and no file in the --files directory." if files_directory else ", and files need the --files option.")
        + " A command line is never run."
        + (f" Similar applications: {_format_names(similar)}." if similar else ""),
    )


def has_exact_match(name: str, files_directory: Path | None) -> bool:
    return bool(_find_file(name, files_directory) or _find_exact_matches(name, list_applications()))


def _find_exact_matches(name: str, applications: Sequence[Application]) -> list[Application]:
    """Ignores case. Of several entries with that same `Application.name`, returns the first."""
    key = name.strip().casefold()
    matches = [entry for entry in applications if entry.name.casefold() == key][:1]
    return matches or [entry for entry in applications if key in map(str.casefold, entry.aliases)]


def _find_file(name: str, directory: Path | None) -> Path | None:
    """Returns None unless `name` is a regular file inside `directory`, with symbolic links resolved."""
    if directory is None:
        return None
    try:
        # The lexical check comes first, because resolving a UNC path would connect to its host.
        if not Path(os.path.normpath(directory / name)).is_relative_to(os.path.normpath(directory)):
            return None
        path = (directory / name).resolve()
        return path if path.is_relative_to(directory.resolve()) and path.is_file() else None
    except OSError, ValueError:
        return None


def _build_file_opener(path: Path) -> Application:
    if _is_executable(path):
        raise ActionError(
            "denied", f"{quote_text(path.name)} is a program, installer or shortcut, so it is not opened."
        )
    if sys.platform == "win32":
        return Application(path.name, (str(path),))
    if sys.platform == "darwin":
        return Application(path.name, ("open", str(path)))
    if not shutil.which("gio"):
        raise ActionError(
            "surface_unavailable", "Opening a file needs gio. On Debian or Ubuntu: sudo apt-get install libglib2.0-bin"
        )
    return Application(path.name, ("gio", "open", str(path)))


def _is_executable(path: Path) -> bool:
    if _EXECUTABLE_SUFFIX.fullmatch(path.suffix):
        return True
    if sys.platform == "win32":
        return path.suffix.lower() in _WINDOWS_SCRIPT_SUFFIXES
    if not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:  # on FAT and network file systems, documents have the execute permission too
        return not path.suffix or file.read(4).startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"))


def _split_words(text: str) -> set[str]:
    return set(text.casefold().split())


def _format_names(applications: Sequence[Application]) -> str:
    return ", ".join(quote_text(entry.name) for entry in applications[:_MAX_CANDIDATES])
