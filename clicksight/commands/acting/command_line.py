"""Parses an acting command: the action's arguments, the output options and the session's options."""

import argparse
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clicksight.commands.acting import session_options
from clicksight.commands.acting.session_files import is_valid_session_name
from clicksight.commands.acting.session_options import IDLE_TIMEOUT_FLAG, OptionValues
from gui_server.command_server.argv_parser import CommandParser
from gui_server.command_server.execution import IMAGE_SUFFIXES, Command


class CommandLine(NamedTuple):
    command: Command
    session: str
    options: OptionValues


def parse_command_line(arguments: list[str], directory: Path, default_session: str) -> CommandLine:
    """Paths are relative to `directory`. Raises UsageError."""
    parser = build_parser(arguments[0])
    values = vars(parser.parse_args(arguments[1:]))
    session = default_session if values["session"] is None else values["session"]
    if not is_valid_session_name(session):
        parser.error(f"--session must be 1 to 64 letters, digits, hyphens or underscores, not {session!r}")
    if (image_path := values["out"]) and image_path.suffix.lower() not in IMAGE_SUFFIXES:
        parser.error(f"--out must end with one of: {', '.join(IMAGE_SUFFIXES)}")
    options = {
        flag: value if isinstance(value, list) else [str(value)]
        for flag, value in values.items()
        if flag.startswith("--") and value is not None
    }
    command = Command(
        arguments[0],
        parser.extract_arguments(values),
        values["surface"],
        values["json"],
        image_path and directory / image_path.expanduser(),
    )
    return CommandLine(command, session, session_options.resolve_paths(options, directory))


@cache
def build_parser(name: str) -> CommandParser:
    parser = CommandParser(name)
    common = parser.add_argument_group("options of every acting command")
    common.add_argument("--surface", choices=("browser", "desktop"), default="browser", help="Default: browser.")
    common.add_argument("--session", metavar="NAME", help="Default: $CLICKSIGHT_SESSION, or `default`.")
    common.add_argument("--json", action="store_true", help="Print the typed result as JSON.")
    common.add_argument("--out", type=Path, metavar="FILE", help="Write the result's image, if any, to this file.")
    group = parser.add_argument_group("session options, set by a session's first command")
    group.add_argument(
        IDLE_TIMEOUT_FLAG,
        dest=IDLE_TIMEOUT_FLAG,
        type=_parse_seconds,
        metavar="SECONDS",
        help=f"End the session after this time without a command. Default: {session_options.DEFAULT_IDLE_TIMEOUT}.",
    )
    for parameter in session_options.list_serve_parameters():
        flag, help_text = parameter.opts[0], (parameter.help or "").replace("%", "%%")
        if flag in parser.action_flags:  # `screenshot --monitor` is the action's argument
            continue
        if parameter.is_flag:
            group.add_argument(flag, dest=flag, action="store_const", const=[], help=help_text)
        else:
            action, metavar = "append" if parameter.multiple else "store", parameter.metavar or "VALUE"
            group.add_argument(flag, dest=flag, action=action, metavar=metavar, help=help_text)
    return parser


def _parse_seconds(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 10**7):
        raise argparse.ArgumentTypeError("must be an integer from 1 to 10000000")
    return int(text)
