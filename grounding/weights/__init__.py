"""The bundled models. README.md in this directory describes how each was trained."""

import json
from pathlib import Path

from grounding.errors import GroundingError
from model_clients.formats import check_format_version

FORMAT = 1
BUNDLED_DIRECTORY = Path(__file__).parent
_FILE_NAMES = (
    "detector.onnx",
    "detector.pt",
    "reader.onnx",
    "reader-extended.onnx",
    "namer.onnx",
    "words.npz",
    "locator.json",
    "ranker.onnx",
)


def find_weights_file(name: str, directory: Path | None = None) -> Path:
    """Return `directory / name` if it exists, otherwise the bundled file `name`."""
    if directory is not None:
        if not any((directory / file).is_file() for file in _FILE_NAMES):
            raise GroundingError(f"{directory} holds no weights. Pass the --out directory of `clicksight train`.")
        check_weights_format(directory)
    path = directory / name if directory is not None and (directory / name).is_file() else BUNDLED_DIRECTORY / name
    if not path.is_file():
        raise GroundingError(f"The model {path} is missing. Reinstall clicksight.")
    return path


def check_weights_format(directory: Path) -> None:
    """The `format` in locator.json is the version of the whole directory. Without that file, it is format 1."""
    path = directory / "locator.json"
    if not path.is_file():
        return
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise GroundingError(f"{path} is not valid JSON: {error}") from error
    check_format_version(record, FORMAT, path, GroundingError)
