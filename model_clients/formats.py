"""The version check of every stored format. It is here because both `grounding` and `gui_agent` import this package."""

from pathlib import Path


def check_format_version(record: object, supported_version: int, path: Path, error_type: type[Exception]) -> None:
    """Raises `error_type` if the `format` key of `record`, read from `path`, is invalid or above `supported_version`.

    Call it before validating other keys, which a newer format may have changed. A record without the key passes.
    """
    if not isinstance(record, dict) or "format" not in record:
        return
    version = record["format"]
    if type(version) is not int or version < 1:
        raise error_type(f"{path} has format {version!r}, which is not a positive integer.")
    if version > supported_version:
        raise error_type(
            f"{path} has format {version}, and this clicksight supports up to format {supported_version}. "
            "Upgrade clicksight to read it."
        )
