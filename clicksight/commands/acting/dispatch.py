"""Sends an acting command to its running session. Only a session's first command loads heavy modules."""

import sys

from clicksight.commands.acting.client import forward_command
from clicksight.commands.acting.session_files import SessionError, get_default_session_name, is_valid_session_name


def run_acting_command(arguments: list[str]) -> int | None:
    """Returns the exit status, or None if `arguments[0]` is not an acting command."""
    try:
        name = _find_session_name(arguments)
        if name and (exit_code := forward_command(name, arguments)) is not None:
            return exit_code
        from clicksight.commands.acting.startup import start_and_forward

        return start_and_forward(arguments)
    except (SessionError, OSError) as error:
        print(f"clicksight: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:  # the server cancels the action when the connection closes
        return 130


def _find_session_name(arguments: list[str]) -> str | None:
    """Returns None for a request for help or an invalid name, which need no session."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    name = get_default_session_name()
    for previous, option in zip(["", *options], options, strict=False):
        if previous == "--session" or option.startswith("--session="):
            name = option.removeprefix("--session=")
    return name if is_valid_session_name(name) and not {"--help", "-h"} & set(options) else None
