"""Runs a parsed command in one session, and converts its result to output and an exit status."""

import asyncio
import io
import json
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from grounding import GroundingError
from gui_protocol.errors import ActionError, Failure, FailureCode, convert_error
from gui_protocol.results import CallResult, EncodedImage, serialize_result
from gui_server.actions.base import Step
from gui_server.actions.registry import get_argument_models, parse_call
from gui_server.formatting import format_result
from gui_server.runtime.session import Session
from gui_server.runtime.surface_pool import SurfacePool
from gui_server.settings import ServerSettings

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_EXIT_CODES: dict[FailureCode, int] = {
    "invalid_argument": 2,
    "target_not_found": 3,
    "ambiguous_target": 3,
    "stale_id": 3,
    "stale_target": 3,
    "disabled_target": 3,
    "not_editable": 3,
    "option_not_found": 3,
    "postcondition_failed": 4,
    "timeout": 5,
    "denied": 6,
}
_DEFAULT_EXIT_CODE, _REPORT_FAILURE_EXIT_CODE = 1, 7
_RETAINED_IMAGE_COUNT = 20
_CLOSE_TIMEOUT = 2  # seconds; a page may hang


class Command(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    surface: str
    prints_json: bool
    image_path: Path | None


class CommandOutput(NamedTuple):
    exit_code: int
    stdout: str = ""
    stderr: str = ""


class CommandExecutor:
    def __init__(self, settings: ServerSettings, image_directory: Path) -> None:
        """`image_directory` keeps the latest images of commands that have no `image_path`."""
        self._pool = SurfacePool(settings)
        self._session = Session(self._pool)
        self._image_directory = image_directory
        self._used_surfaces: set[str] = set()

    def start_preload(self) -> None:
        self._pool.start_preload()

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._session.close(), _CLOSE_TIMEOUT)
        await self._pool.close()

    async def execute_command(self, command: Command) -> CommandOutput:
        try:
            steps = self._parse_steps(command)
            result = await self._session.execute_steps(steps)
        except (ActionError, GroundingError) as error:
            return format_failure(convert_error(error), command.prints_json)
        except Exception as error:  # its message is omitted, because it can quote typed text
            traceback.print_tb(error.__traceback__, file=sys.stderr)
            message = (
                f"`{command.tool}` hit an internal {type(error).__name__}. Take a `screenshot` to see what was done."
            )
            return format_failure(Failure("surface_error", message), command.prints_json)
        lines, image_path = [format_result(steps, result)], None
        exit_code = _get_exit_code(result.failure) if result.failure else 0
        if result.observation_failure:
            exit_code = _REPORT_FAILURE_EXIT_CODE
        elif not result.failure:
            self._used_surfaces.add(result.surface)
        elif self._used_surfaces == {"desktop"} and result.surface == "browser":
            lines.append("To act on the desktop, each command needs --surface desktop.")
        if image := result.screen and result.screen.image:
            try:
                image_path = self._save_image(image, command.image_path)
                lines.append(f"Image: {image_path}")
            except OSError as error:
                exit_code = _REPORT_FAILURE_EXIT_CODE
                lines.append(f"The image could not be written: {error}")
        return _build_output(exit_code, "\n".join(lines), command.prints_json, result, result.failure, image_path)

    def _parse_steps(self, command: Command) -> list[Step]:
        if command.tool not in get_argument_models(settings := self._pool.settings):
            message = f"The session's options, such as --tools and --clipboard, do not enable `{command.tool}`."
            raise ActionError("invalid_argument", f"{message} See `clicksight {command.tool} --help`.")
        steps = parse_call(command.tool, command.arguments | {"surface": command.surface}, settings)
        if (required_surface := steps[0].action.spec.required_surface) not in (None, command.surface):
            raise ActionError("invalid_argument", f"`{steps[0].tool}` needs --surface {required_surface}.")
        return steps

    def _save_image(self, image: EncodedImage, path: Path | None) -> Path:
        suffix = "." + image.mime_type.removeprefix("image/")
        if path is None:
            self._image_directory.mkdir(0o700, exist_ok=True)
            for old_path in sorted(self._image_directory.iterdir())[: 1 - _RETAINED_IMAGE_COUNT]:
                old_path.unlink()
            path = self._image_directory / f"{time.time_ns() // 1000}{suffix}"
        if path.suffix.lower() == suffix:
            path.write_bytes(image.data)
        else:
            from PIL import Image

            Image.open(io.BytesIO(image.data)).save(path)
        return path


def format_failure(failure: Failure, prints_json: bool) -> CommandOutput:
    """For a command that failed before its first step."""
    text = failure.message if prints_json else f"clicksight: {failure.message}"
    return _build_output(_get_exit_code(failure), text, prints_json, CallResult([]), failure)


def _get_exit_code(failure: Failure) -> int:
    return _EXIT_CODES.get(failure.code, _DEFAULT_EXIT_CODE)


def _build_output(
    exit_code: int,
    text: str,
    prints_json: bool,
    result: CallResult,
    failure: Failure | None,
    image_path: Path | None = None,
) -> CommandOutput:
    if prints_json:
        fields = {"failure": serialize_result(failure), "text": text, "image_path": image_path and str(image_path)}
        text = json.dumps(serialize_result(result) | fields, ensure_ascii=False)
    text = text.encode(errors="backslashreplace").decode() + "\n"  # a page can contain a lone surrogate
    return CommandOutput(exit_code, stderr=text) if exit_code and not prints_json else CommandOutput(exit_code, text)
