"""Stores a run as steps.jsonl and image files, written incrementally and readable only by their owner."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from pydantic import ValidationError

from gui_agent.errors import AgentError
from gui_agent.trajectory.events import EVENT_ADAPTER, FORMAT_VERSION, Event
from gui_agent.trajectory.migrations import Format1Migration
from model_clients import Picture
from model_clients.formats import check_format_version

_EVENTS_FILE = "steps.jsonl"


class Trajectory:
    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory)
        if (self.directory / _EVENTS_FILE).exists():
            raise AgentError(f"{directory} already contains a run. Choose a new directory.")
        self.directory.mkdir(0o700, parents=True, exist_ok=True)

    def write_event(self, event: Event) -> None:
        with open_private(self.directory / _EVENTS_FILE, "ab") as file:
            file.write(_encode_event(event))

    def rewrite_events(self, convert: Callable[[Event], Event]) -> None:
        """Replaces the file atomically."""
        if (path := self.directory / _EVENTS_FILE).exists():
            with open_private(temporary_path := path.with_suffix(".tmp"), "wb") as file:
                file.writelines(_encode_event(convert(event)) for event in read_events(self.directory))
            temporary_path.replace(path)

    def save_image(self, image: Picture) -> str:
        """Returns the file name, which is a content hash, so that equal images are stored once."""
        name = f"{hashlib.sha256(image.data).hexdigest()[:16]}.{image.mime_type.removeprefix('image/')}"
        if not (self.directory / name).exists():
            with open_private(self.directory / name, "wb") as file:
                file.write(image.data)
        return name


def _encode_event(event: Event) -> bytes:
    return json.dumps(event.model_dump()).encode() + b"\n"


def open_private(path: Path, mode: str) -> IO[Any]:
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))


def read_events(directory: Path) -> list[Event]:
    """Returns the events in the current format. Ignores a truncated last line, which a killed process may leave."""
    try:
        lines = (directory / _EVENTS_FILE).read_bytes().split(b"\n")
    except OSError as error:
        raise AgentError(f"{directory} contains no saved run: {error.strerror}.") from error
    events: list[Event] = []
    migration = None
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            check_format_version(record, FORMAT_VERSION, directory / _EVENTS_FILE, AgentError)
            if isinstance(record, dict) and record.get("type") == "start" and record.get("format", 1) == 1:
                migration = Format1Migration()
            events.append(migration.upgrade_event(record) if migration else EVENT_ADAPTER.validate_python(record))
        except (ValueError, RecursionError) as error:
            if line_number == len(lines) > 1:
                break
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise AgentError(f"{directory / _EVENTS_FILE}, line {line_number}: {cause}") from error
    return events
