"""Fixtures that run the agent against small_server.py."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from gui_agent import Agent, Toolbox, read_config
from model_clients import load_model


@pytest.fixture
def call_log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def write_config(tmp_path, call_log):
    def write_config(**servers):
        small_entry = {
            "command": sys.executable,
            "args": [str(Path(__file__).with_name("small_server.py")), str(call_log)],
        }
        entries = {
            name: small_entry | entry if "url" not in entry else entry
            for name, entry in (servers or {"small": {}}).items()
        }
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": entries}))
        return tmp_path / "mcp.json"

    return write_config


@pytest.fixture
def run_tasks(write_config, monkeypatch):
    def run_tasks(provider, route="openai", limits=None, tasks=("Go.",), yes=True, **servers):
        async def run_session():
            async with Toolbox(read_config(write_config(**servers)), yes=yes) as toolbox:
                agent = Agent(load_model(f"{route}:m"), toolbox, limits)
                return [await agent.run(task) for task in tasks]

        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        with provider:
            return asyncio.run(run_session())

    return run_tasks
