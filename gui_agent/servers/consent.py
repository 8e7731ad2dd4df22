"""Decides which calls need the user's approval."""

from mcp import types

from gui_agent.servers.connection import Connection
from gui_protocol.navigation import is_browser_destination
from model_clients import Call


def is_read_only(tool: types.Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


def needs_consent(server: Connection, tool: types.Tool, call: Call) -> bool:
    """Returns False for read-only tools, tools in `autoApprove`, and calls to the built-in server's browser."""
    if is_read_only(tool) or tool.name in server.entry.approved_tools:
        return False
    if not server.is_builtin or "browser" not in server.surfaces:
        return True
    if "desktop" not in server.surfaces:
        return False
    # With both surfaces, a call without `surface` may use either, and a batch step may override it.
    if tool.name == "open" and is_browser_destination(str(call.arguments.get("url"))):
        return False
    return tool.name in ("batch", "clipboard") or call.arguments.get("surface") != "browser"
