"""clicksight config"""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from clicksight.commands.acting.session_options import list_path_flags
from clicksight.commands.acting.skill import SKILL_DIRECTORIES, install_skill

HostName = Literal["claude-desktop", "claude-code", "vscode", "cline", "cursor", "mcpo", "praisonai"]
_INSTRUCTIONS = {
    "claude-desktop": "Merge this into claude_desktop_config.json (Settings > Developer > Edit Config), and restart.",
    "claude-code": "Save this as .mcp.json in your project.",
    "vscode": "Save this as .vscode/mcp.json in your workspace.",
    "cline": "Merge this into cline_mcp_settings.json (MCP Servers > Configure > Configure MCP Servers).",
    "cursor": "Merge this into ~/.cursor/mcp.json, or .cursor/mcp.json in your project.",
    "mcpo": "Save this as mcpo.json, and run: mcpo --config mcpo.json --host 127.0.0.1 --api-key SECRET\n"
    "Without those two options, mcpo gives your screen to anyone on the network.",
    "praisonai": "Put this in your program, and give it to an agent: Agent(..., tools=clicksight).",
}
# Hosts start a server with few or no environment variables. API keys are never copied.
_COPIED_VARIABLES = (
    "DISPLAY",
    "XAUTHORITY",
    "WAYLAND_DISPLAY",
    "XDG_RUNTIME_DIR",
    "XDG_DATA_DIRS",
    "DBUS_SESSION_BUS_ADDRESS",
    "CLICKSIGHT_BROWSER",
    "PLAYWRIGHT_BROWSERS_PATH",
    "OPENAI_BASE_URL",
    *(("PATH", "HOME", "LANG") if sys.platform == "linux" else ()),
)


def print_config(
    context: typer.Context,
    host: Annotated[HostName, typer.Argument(case_sensitive=False)],
    skill: Annotated[
        bool, typer.Option(help="Install the skill for the acting commands, if the host reads skills.")
    ] = True,
) -> None:
    """Print an MCP host's entry for this installation. Options of `serve` may follow the host."""
    options = _resolve_path_options(context.args)
    group: Any = context.find_root().command
    serve_params = group.commands["serve"].make_context("serve", list(options), context.parent).params
    if serve_params["transport"] != "stdio":
        raise typer.BadParameter("a host starts its server on stdio", param_hint="--transport")
    entry = {
        "command": sys.executable,
        "args": ["-P", "-m", "clicksight", "serve", *options],
        "env": {name: os.environ[name] for name in _COPIED_VARIABLES if os.environ.get(name)},
    }
    print(_format_python(**entry) if host == "praisonai" else _format_json(host, entry))
    print(_INSTRUCTIONS[host], file=sys.stderr)
    if skill and host in SKILL_DIRECTORIES:
        print(install_skill(host), file=sys.stderr)


def _resolve_path_options(options: list[str]) -> list[str]:
    """Makes paths absolute, because the host chooses the server's working directory."""
    path_flags = list_path_flags()
    tokens = [part for o in options for part in (o.split("=", 1) if o.partition("=")[0] in path_flags else [o])]
    return [
        str(Path(option).expanduser().absolute()) if previous in path_flags else option
        for previous, option in zip(["", *tokens], tokens, strict=False)
    ]


def _format_json(host: str, entry: dict[str, Any]) -> str:
    transport_field = {"type": "stdio"} if host in ("claude-code", "vscode", "cursor") else {}
    return json.dumps(
        {"servers" if host == "vscode" else "mcpServers": {"clicksight": transport_field | entry}}, indent=2
    )


def _format_python(command: Any, args: Any, env: Any) -> str:
    quoted = f'"{command}"'  # PraisonAI splits the command as a shell would
    call = f"MCP(\n    {quoted!r},\n    args={args!r},\n    env={env!r},\n)"
    return f"from praisonaiagents import MCP\n\nclicksight = {call}"
