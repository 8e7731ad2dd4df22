"""Server entries: the built-in server's, and those of an `mcpServers` file."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from gui_agent.errors import AgentError

_VARIABLE = re.compile(r"\$\{(?:env:)?((?:input:)?[\w-]+)(?::-([^}]*))?\}")
_JSON_STRING = r'("(?:[^"\\]|\\.)*")'
# VS Code allows comments and trailing commas. A JSON5 library would silently drop the backslash in C:\Users.
_JSONC_PATTERNS = [
    re.compile(f"{_JSON_STRING}|{pattern}", re.DOTALL) for pattern in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])")
]


class ServerEntry(BaseModel):
    """Unknown keys, which other hosts add, are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = Field(default=None, repr=False, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    type: str = Field(default="", validation_alias=AliasChoices("type", "transportType", "transport"))
    headers: dict[str, str] = Field(default={}, repr=False)
    disabled: bool = False
    approved_tools: list[str] = Field(default=[], validation_alias=AliasChoices("autoApprove", "alwaysAllow"))

    @model_validator(mode="after")
    def _check_endpoint(self) -> Self:
        if bool(self.command) == bool(self.url) and not self.disabled:
            raise ValueError("give either `command` or `url`")
        return self

    def expand_variables(self) -> Self:
        """Returns a copy with each `${NAME}` replaced by that environment variable."""

        def expand_value(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: expand_value(item) for key, item in value.items()}
            if isinstance(value, list):
                return [expand_value(item) for item in value]
            return _VARIABLE.sub(_resolve_variable, value) if isinstance(value, str) else value

        return self.model_copy(update=expand_value(self.model_dump()))


def _resolve_variable(match: re.Match[str]) -> str:
    if match[1].startswith("input:"):
        raise AgentError(f"only VS Code can ask for {match[0]}; use ${{env:NAME}}")
    value = os.environ.get(match[1], match[2])
    if value is None:
        raise AgentError(f"the variable {match[1]} is not set")
    return str(value)


def is_secret_variable(variable: str) -> bool:
    return bool(re.search("KEY|TOKEN|SECRET|PASSWORD|_CDP", variable, re.I))


def create_default_server_entry(*options: str) -> ServerEntry:
    """Returns the entry for `clicksight serve OPTIONS`, by default on the browser, without secret variables."""
    env = {name: value for name, value in os.environ.items() if not is_secret_variable(name) and "${" not in value}
    arguments = ["-P", "-m", "clicksight", "serve", "--surface", "browser", *options]
    return ServerEntry(command=sys.executable, args=arguments, env=env)


def read_config(path: str | os.PathLike[str]) -> dict[str, ServerEntry]:
    """Reads the configuration file of Claude Desktop, Claude Code, Cline, Cursor or VS Code."""
    try:
        data = Path(path).read_bytes()
        text = data.decode(json.detect_encoding(data))
        for pattern in _JSONC_PATTERNS:
            text = pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
        config = json.loads(text, object_pairs_hook=_reject_duplicate_keys)
    except (OSError, ValueError, RecursionError) as error:
        raise AgentError(f"{path} cannot be read as JSON: {error}") from error
    servers = config.get("mcpServers", config.get("servers")) if isinstance(config, dict) else None
    if not isinstance(servers, dict):
        raise AgentError(f'{path} needs an object "mcpServers", with an entry for each server.')
    entries = {}
    for name, entry in servers.items():
        try:
            entries[name] = ServerEntry.model_validate(entry)
        except ValidationError as error:
            first_error = error.errors()[0]  # its input value is omitted, because it may be a secret
            raise AgentError(
                f"{path}: {'.'.join(map(str, (name, *first_error['loc'])))}: {first_error['msg']}"
            ) from None
    return {name: entry for name, entry in entries.items() if not entry.disabled}


def _reject_duplicate_keys(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"{key!r} is given twice")
        result[key] = value
    return result
