"""Reads user-supplied text files, with errors that name the path and line."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from grounding.errors import GroundingError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise GroundingError(f"{path} cannot be read as UTF-8 text: {error}") from error


def read_rows[Row: BaseModel](path: Path, model: type[Row]) -> list[Row]:
    """Validate each nonblank line of a JSON Lines file as `model`."""
    rows = []
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            rows += [model.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise GroundingError(f"{path}, line {line_number}: {format_validation_error(error)}") from error
    return rows


def format_validation_error(error: ValidationError) -> str:
    details = error.errors()[0]
    field_path = ".".join(map(str, details["loc"]))
    return f"{field_path}: {details['msg']}" if field_path else details["msg"]
