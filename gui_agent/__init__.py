"""An MCP host: runs a model in a loop with the tools of MCP servers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gui_agent.errors import AgentError

if TYPE_CHECKING:
    from gui_agent.agent import Agent, RunResult
    from gui_agent.limits import Limits
    from gui_agent.servers.config import create_default_server_entry, read_config
    from gui_agent.servers.toolbox import Toolbox
    from gui_agent.trajectory.replay import replay_trajectory
    from gui_agent.trajectory.storage import Trajectory

# These load on first use, so that commands which need no MCP client start quickly.
_LAZY_MODULES = {
    "Agent": "agent",
    "RunResult": "agent",
    "Limits": "limits",
    "Toolbox": "servers.toolbox",
    "Trajectory": "trajectory.storage",
    "create_default_server_entry": "servers.config",
    "replay_trajectory": "trajectory.replay",
    "read_config": "servers.config",
}
__all__ = [
    "Agent",
    "AgentError",
    "Limits",
    "RunResult",
    "Toolbox",
    "Trajectory",
    "create_default_server_entry",
    "read_config",
    "replay_trajectory",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'gui_agent' has no attribute {name!r}")
    return getattr(import_module(f"gui_agent.{_LAZY_MODULES[name]}"), name)
