import pytest

from gui_agent.servers.config import ServerEntry
from gui_agent.servers.connection import Connection
from gui_agent.servers.consent import needs_consent
from gui_server.mcp_server.schemas import build_tool_list
from gui_server.settings import ServerSettings
from model_clients import Call


@pytest.mark.parametrize(
    ("surface", "name", "arguments", "expected"),
    [
        ("desktop", "open", {"url": "Terminal"}, True),
        ("desktop", "press", {"keys": "a"}, True),
        ("browser", "open", {"url": "Terminal"}, False),
        ("both", "open", {"url": "Terminal"}, True),
        ("both", "open", {"url": "notes.txt"}, True),
        ("both", "open", {"url": "example.org", "surface": "browser"}, False),
        ("both", "open", {"url": "https://example.org"}, False),
        ("both", "open", {"url": "back"}, False),
        ("both", "clipboard", {"surface": "browser"}, True),
    ],
)
def test_call_that_can_reach_desktop_needs_consent(surface, name, arguments, expected):
    server = Connection("clicksight", ServerEntry(command="unused"))
    server.is_builtin, server.tools = True, build_tool_list(ServerSettings(surface, clipboard=True))
    tool = next(tool for tool in server.tools if tool.name == name)
    assert needs_consent(server, tool, Call(name, arguments)) == expected
