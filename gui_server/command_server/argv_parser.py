"""Builds a command-line parser from each action's argument model. The model, not the parser, validates values."""

import argparse
from typing import Any, NoReturn

from pydantic import BaseModel

from gui_protocol.targets import ARGUMENT_PREFIXES, TARGET_ARGUMENTS
from gui_server.actions.base import ACTION_CLASSES, build_argument_model
from gui_server.actions.registry import BatchCall

COMMAND_MODELS: dict[str, type[BaseModel]] = {
    name: build_argument_model(action_class)
    for name, action_class in ACTION_CLASSES.items()
    if action_class.spec.tool_sets
} | {"batch": BatchCall}
_TARGET_ALIASES = {"type": "--into", "hover": "--over"}  # for an optional target, by its intent
_POSITIONAL, _OPTION = "positional ", "option "  # prefixes of `dest`


class UsageError(Exception):
    """The command line is invalid."""


class HelpRequestedError(UsageError):
    pass


class _HelpAction(argparse.Action):
    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise HelpRequestedError


class CommandParser(argparse.ArgumentParser):
    """Every argument of the tool is an option. Its required arguments, or else its first string, are also positional.

    The parser raises UsageError, and never prints or exits.
    """

    def __init__(self, tool: str) -> None:
        schema = COMMAND_MODELS[tool].model_json_schema()
        self._properties: dict[str, dict[str, Any]] = {
            name: value | value.get("anyOf", [{}])[0]
            for name, value in schema["properties"].items()
            if name != "surface"
        }
        action_class = ACTION_CLASSES.get(tool)
        intents = action_class.spec.targets if action_class else {}
        required_roles = [
            r for r in ARGUMENT_PREFIXES if r in intents and ACTION_CLASSES[tool].model_fields[r].is_required()
        ]
        target_names = [ARGUMENT_PREFIXES[role] + name for role in intents for name in TARGET_ARGUMENTS]
        strings = [
            name
            for name, value in self._properties.items()
            if value.get("type") == "string" and name not in target_names
        ]
        required = schema.get("required", [])
        positionals = [ARGUMENT_PREFIXES[role] + "target" for role in required_roles] + required or strings[:1]
        usage = " ".join(name.upper() if name in required else f"[{name.upper()}]" for name in positionals)
        super().__init__(
            f"clicksight {tool}",
            f"%(prog)s {usage} [options]",
            schema["description"],
            add_help=False,
            allow_abbrev=False,
        )
        self.add_argument("-h", "--help", action=_HelpAction, nargs=0, help="Show this message.")
        for name in positionals:
            self.add_argument(_POSITIONAL + name, nargs="?", help=argparse.SUPPRESS)
        self.action_flags = [_format_flag(name) for name in self._properties]
        alias = (
            _TARGET_ALIASES.get(intents["target"]) if "target" in intents and "target" not in required_roles else None
        )
        for name, value in self._properties.items():
            self._add_option(name, value, [alias] if alias and name == "target" else [])

    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):  # they may be part of a password
            message = 'unknown option or extra argument. Quote the text, and put `--` before a leading "-"'
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def extract_arguments(self, values: dict[str, Any]) -> dict[str, Any]:
        """Returns the tool's flat arguments from the `values` of the parsed namespace."""
        arguments = {}
        for name, schema in self._properties.items():
            match [value for prefix in (_POSITIONAL, _OPTION) if (value := values.get(prefix + name)) is not None]:
                case [_, _]:
                    self.error(f"give `{name}` once, as an argument or as {_format_flag(name)}")
                case [value]:
                    arguments[name] = f"[{value.strip('[]')}]" if _is_number_list(schema) else value
        return arguments

    def _add_option(self, name: str, schema: dict[str, Any], aliases: list[str]) -> None:
        flags, default = [*aliases, _format_flag(name)], schema.get("default")
        if schema.get("type") == "boolean":
            self.add_argument(
                *flags,
                dest=_OPTION + name,
                default=None,
                action=argparse.BooleanOptionalAction if default else "store_true",
            )
            return
        metavar = "|".join(map(str, schema.get("enum", ()))) or ("N,N,..." if _is_number_list(schema) else name.upper())
        self.add_argument(
            *flags, dest=_OPTION + name, metavar=metavar, help=f"Default: {default}." if default else None
        )


def _format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _is_number_list(schema: dict[str, Any]) -> bool:
    return bool(schema.get("items", {}).get("type") == "number")
