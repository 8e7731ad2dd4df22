"""Looks at a desktop or a browser and acts on it, from Python or over MCP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gui_protocol.errors import ActionError

if TYPE_CHECKING:
    from gui_server.scripting import Browser, Desktop

__all__ = ["ActionError", "Browser", "Desktop"]


def __getattr__(name: str) -> Any:
    """They load on first use, so that the server can answer before numpy is in memory."""
    if name not in __all__:
        raise AttributeError(f"module 'gui_server' has no attribute {name!r}")
    return getattr(import_module("gui_server.scripting"), name)
