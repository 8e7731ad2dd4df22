"""Handles a command that no running session accepted: prints its help or usage error, or starts the session."""

import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from typer import TyperException

from clicksight.commands.acting.client import forward_command
from clicksight.commands.acting.command_line import build_parser, parse_command_line
from clicksight.commands.acting.session_files import (
    SessionError,
    SessionFiles,
    get_default_session_name,
    get_installation_id,
    open_private,
)
from clicksight.commands.acting.session_options import OptionValues, build_settings
from grounding import GroundingError
from gui_protocol.errors import ActionError, Failure
from gui_server.actions.registry import parse_call
from gui_server.command_server.argv_parser import COMMAND_MODELS, HelpRequestedError, UsageError
from gui_server.command_server.execution import format_failure

_START_TIMEOUT = 120  # seconds
_POLL_INTERVAL = 0.02


def start_and_forward(arguments: list[str]) -> int | None:
    """Returns the exit status, or None if `arguments[0]` is not an acting command."""
    if arguments[0] not in COMMAND_MODELS:
        return None
    try:
        command, name, options = parse_command_line(arguments, Path.cwd(), get_default_session_name())
    except HelpRequestedError:
        build_parser(arguments[0]).print_help()
        return 0
    except UsageError as error:
        return _print_failure(Failure("invalid_argument", str(error)), "--json" in arguments)
    files = SessionFiles(name)
    with lock_session(files):
        status = files.send_request({"type": "status"})
        if status and status["installation"] != get_installation_id():
            print(f"clicksight: Restarting session {name!r}, which another version started.", file=sys.stderr)
            status = files.send_request({"type": "stop", "keeps_options": True}) and None
        if not status:
            # A session that ended without `close` must not lose a restriction such as --allow-origin.
            saved_options = (files.read_record() or {}).get("options", {})
            restored_flags = ", ".join(sorted(saved_options.keys() - options.keys()))
            restore_note = f" It keeps its earlier {restored_flags} until `clicksight close`." * bool(restored_flags)
            try:
                settings = build_settings(saved_options | options)
            except (TyperException, ActionError, GroundingError) as error:
                message = error.format_message() if isinstance(error, TyperException) else str(error)
                return _print_failure(Failure("invalid_argument", message + restore_note), command.prints_json)
            try:
                parse_call(command.tool, command.arguments, settings)
            except ActionError as error:
                return _print_failure(error.failure, command.prints_json)
            _start_server(files, saved_options | options)
            print(f"clicksight: Started session {name!r}.{restore_note}", file=sys.stderr)
    if (exit_code := forward_command(name, arguments)) is None:
        raise SessionError(f"Session {name!r} did not accept the command. Its log is {files.get_path('log')}.")
    return exit_code


@contextmanager
def lock_session(files: SessionFiles) -> Iterator[None]:
    """Prevents concurrent commands from each starting or closing the same session."""
    with open(files.get_path("lock"), "wb", opener=open_private) as file:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _start_server(files: SessionFiles, options: OptionValues) -> None:
    files.write_record({"token": secrets.token_hex(16), "options": options})
    with open(files.get_path("log"), "wb", opener=open_private) as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "clicksight.commands.acting.server", files.name],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    deadline = time.monotonic() + _START_TIMEOUT
    while not files.send_request({"type": "status"}):
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise SessionError(f"Session {files.name!r} did not start. Its log is {files.get_path('log')}.")
        time.sleep(_POLL_INTERVAL)


def _print_failure(failure: Failure, prints_json: bool) -> int:
    output = format_failure(failure, prints_json)
    print(output.stdout, end="")
    print(output.stderr, end="", file=sys.stderr)
    return output.exit_code
