"""The options of a session: those of `serve`, which also validates them and builds the settings."""

from functools import cache
from pathlib import Path
from typing import Any, get_args, get_type_hints

import typer

from clicksight.commands.serve import serve_mcp
from gui_server.settings import ServerSettings

type OptionValues = dict[str, list[str]]
"""The values of each option that was given, by its flag. A boolean option has none."""

IDLE_TIMEOUT_FLAG = "--idle-timeout"
DEFAULT_IDLE_TIMEOUT = 3600  # seconds
_NON_SESSION_OPTIONS = ("surface", "transport", "host", "port")


@cache
def get_serve_command() -> Any:
    app = typer.Typer(add_completion=False)
    app.command()(serve_mcp)
    return typer.main.get_command(app)


def list_serve_parameters() -> list[Any]:
    return [parameter for parameter in get_serve_command().params if parameter.name not in _NON_SESSION_OPTIONS]


@cache
def list_path_flags() -> list[str]:
    hints = get_type_hints(serve_mcp)
    return [parameter.opts[0] for parameter in list_serve_parameters() if Path in get_args(hints[parameter.name])]


def resolve_paths(options: OptionValues, directory: Path) -> OptionValues:
    return options | {
        flag: [str((directory / Path(value).expanduser()).resolve()) for value in options[flag]]
        for flag in list_path_flags()
        if flag in options
    }


def get_idle_timeout(options: OptionValues) -> int:
    return int(options[IDLE_TIMEOUT_FLAG][0]) if IDLE_TIMEOUT_FLAG in options else DEFAULT_IDLE_TIMEOUT


def build_settings(options: OptionValues) -> ServerSettings:
    """Raises typer.TyperException or ActionError for an invalid value."""
    results: list[ServerSettings] = []
    context = _parse_options(options)
    context.obj = results.append
    get_serve_command().invoke(context)
    return results[0]


def find_mismatched_flags(requested: OptionValues, current: OptionValues) -> list[str]:
    """Returns the flags of `requested` with another value in `current`, where an omitted option has its default."""
    return [
        flag
        for flag, values in requested.items()
        if values != current.get(flag) and _parse_value(flag, requested) != _parse_value(flag, current)
    ]


def _parse_value(flag: str, options: OptionValues) -> object:
    if flag == IDLE_TIMEOUT_FLAG:
        return get_idle_timeout(options)
    parameter = next(parameter for parameter in list_serve_parameters() if flag in parameter.opts)
    value = _parse_options({flag: options[flag]} if flag in options else {}).params[parameter.name]
    return set(value or ()) if parameter.multiple else value


def _parse_options(options: OptionValues) -> Any:
    arguments = [
        argument
        for flag, values in options.items()
        if flag != IDLE_TIMEOUT_FLAG
        for argument in [f"{flag}={value}" for value in values] or [flag]
    ]
    return get_serve_command().make_context("serve", arguments)
