"""Forwards a command line to its session, which parses it, and prints the output."""

import os
import sys

from clicksight.commands.acting.session_files import (
    SessionFiles,
    get_installation_id,
)

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY")


def forward_command(name: str, arguments: list[str]) -> int | None:
    """Returns the exit status, or None if the session is not running, is outdated, or cannot parse `arguments`."""
    request = {
        "type": "run",
        "arguments": arguments,
        "session": name,
        "directory": os.getcwd(),
        "displays": {variable: os.environ.get(variable) for variable in DISPLAY_VARIABLES},
        "installation": get_installation_id(),
    }
    response = SessionFiles(name).send_request(request)
    if not response or "exit_code" not in response:
        return None
    print(response["stdout"], end="")
    print(response["stderr"], end="", file=sys.stderr)
    return int(response["exit_code"])
