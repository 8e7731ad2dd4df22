"""Reads files from npm packages, which are downloaded once into the user's cache directory."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from grounding.errors import GroundingError


@cache
def read_package_file(package: str, path: str) -> str:
    """Return the text of the file at `path` in `package` (`NAME@VERSION`)."""
    with _open_package(package) as tar:
        file = tar.extractfile(f"package/{path}") if f"package/{path}" in tar.getnames() else None
        if file is None:
            raise GroundingError(f"{package} has no {path}.")
        return file.read().decode()


def read_package_files(package: str) -> dict[str, bytes]:
    """Return the regular files of `package` by their paths in it."""
    with _open_package(package) as tar:
        files = ((member.name, tar.extractfile(member)) for member in tar if member.isfile())
        return {name.removeprefix("package/"): file.read() for name, file in files if file}


def _open_package(package: str) -> tarfile.TarFile:
    cache_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clicksight" / "npm"
    archive = cache_directory / (package.lstrip("@").replace("/", "-").replace("@", "-") + ".tgz")
    if not archive.exists():
        _download_package(package, archive)
    return tarfile.open(archive)


def _download_package(package: str, archive: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise GroundingError("Icons and style sheets come from npm, which is not installed. Install Node.js and npm.")
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as temp_directory:
        result = subprocess.run(
            [npm, "pack", "--ignore-scripts", "--", package], cwd=temp_directory, capture_output=True, text=True
        )
        if result.returncode:
            raise GroundingError(f"npm could not fetch {package}: {result.stderr.strip()}")
        Path(temp_directory, result.stdout.split()[-1]).replace(archive)
