"""Gives the tools of several servers unique names, and schemas that every provider accepts."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from mcp import types

from gui_agent.servers.connection import Connection
from model_clients import Tool

_RESOURCE_TOOL = Tool(
    "resource",
    "With no arguments, list the resources that the servers offer. With `server` and `uri`, read one.",
    {"type": "object", "properties": {"server": {"type": "string"}, "uri": {"type": "string"}}},
)
_COMBINATORS = ("anyOf", "oneOf", "allOf")


class Route(NamedTuple):
    server: Connection
    tool: types.Tool


def build_catalog(connections: Iterable[Connection]) -> tuple[dict[str, Route], list[Tool]]:
    """A shared name gets the prefix `server__`, except on the first built-in server, whose messages use plain names."""
    servers = sorted(connections, key=lambda server: not server.is_builtin)
    name_counts = Counter(tool.name for server in servers for tool in server.tools)
    routes: dict[str, Route] = {}
    for server in servers:
        for tool in server.tools:
            keeps_name = name_counts[tool.name] == 1 or (server.is_builtin and server is servers[0])
            name = tool.name if keeps_name else f"{server.name[:24]}__{tool.name}"
            routes[make_unique_name(name, routes)] = Route(server, tool)
    tools = [Tool(name, t.description or "", _flatten_schema(t.input_schema)) for name, (_, t) in routes.items()]
    if any(not server.is_builtin and server.client.server_capabilities.resources for server in servers):
        tools.append(_RESOURCE_TOOL._replace(name=make_unique_name(_RESOURCE_TOOL.name, routes)))
    return routes, tools


def make_unique_name(preferred_name: str, used_names: Container[str]) -> str:
    """Also restricts the name to the characters and length that providers allow."""
    name = stem = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", preferred_name)[:60]
    suffix = 1
    while name in used_names:
        name = f"{stem}_{(suffix := suffix + 1)}"
    return name


def _flatten_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Merges the branches of top-level combinators, because providers require a plain object schema."""
    keywords = {key: value for key, value in schema.items() if key not in ("$schema", *_COMBINATORS)}
    branches = [branch for key in _COMBINATORS for branch in schema.get(key, ())]
    properties = {k: v for part in (*branches, schema) for k, v in (part.get("properties") or {}).items()}
    return keywords | {"type": "object", "properties": properties}
