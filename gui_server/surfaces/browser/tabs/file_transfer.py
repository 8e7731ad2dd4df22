"""Uploads from and downloads to the --files directory."""

import itertools
from pathlib import Path

from pathvalidate import sanitize_filename
from playwright.async_api import Download, Error

from grounding import quote_text
from gui_server.surfaces.browser.error_mapping import format_cause

NO_DIRECTORY_MESSAGE = "No directory is configured for files. The user can set one with --files."
_MAX_STEM_BYTES, _MAX_SUFFIX_BYTES = 200, 40  # with a copy index, under the 255 bytes that file systems allow


def list_upload_files(directory: Path | None) -> dict[str, Path]:
    """Returns the files by name, newest first, without symlinks that point outside `directory`."""
    if directory is None:
        return {}
    files = [
        path for path in directory.iterdir() if path.is_file() and path.resolve().is_relative_to(directory.resolve())
    ]
    return {path.name: path for path in sorted(files, key=lambda path: -path.stat().st_mtime)}


def build_filename(suggested_name: str) -> Path:
    """Returns a name that is valid on every platform and is not hidden. A long name keeps its extension."""
    name = Path(Path(suggested_name).name.lstrip(". "))
    suffix = name.suffix if len(name.suffix.encode()) <= _MAX_SUFFIX_BYTES else ""
    stem = name.name.removesuffix(suffix).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    return Path(sanitize_filename(stem + suffix, "_") or "download")


async def save_download(download: Download, directory: Path | None) -> str:
    """Saves under an unused filename, and returns a notice with the outcome."""
    filename = build_filename(download.suggested_filename)
    if directory is None:
        return f"The download {quote_text(filename.name)} was not saved. {NO_DIRECTORY_MESSAGE}"
    try:
        await download.path()
        for copy_index in itertools.count():
            path = directory / (filename.with_stem(f"{filename.stem} ({copy_index})") if copy_index else filename)
            if not path.exists() and not path.is_symlink():
                break
        path.touch(exist_ok=False)
        await download.save_as(path)
    except (Error, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else format_cause(error)
        return f"The download {quote_text(filename.name)} failed: {cause}."
    return f"Downloaded {quote_text(path.name)}."
