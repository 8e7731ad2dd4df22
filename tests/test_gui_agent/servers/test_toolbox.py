"""Routing and consent with several servers."""

import asyncio
import json
import subprocess
from contextlib import ExitStack

from support.fake_provider import Provider, extract_text
from support.processes import CLICKSIGHT, HEADLESS_ENV, ROOT, run_cli

from gui_agent import Toolbox, read_config

THIRD_PARTY_DIRECTORY = ROOT / ".venv/others"

EVERYTHING_SERVER = str(THIRD_PARTY_DIRECTORY / "node_modules/@modelcontextprotocol/server-everything/dist/index.js")


def test_builtin_and_third_party_servers_share_one_conversation(site, write_config, tmp_path):
    path = write_config(
        everything={"command": "node", "args": [EVERYTHING_SERVER], "autoApprove": ["get-sum"]},
        time={"command": str(THIRD_PARTY_DIRECTORY / "bin/mcp-server-time"), "args": ["--local-timezone=UTC"]},
        broken={"args": ["-c", "raise SystemExit('no licence')"]},
        absent={"command": "no-such-program"},
        off={"disabled": True},
        small={},
    )

    def read_first_resource(request):
        return "resource", dict(zip(("server", "uri"), extract_text(request, 1).split(": ")[0].split(), strict=True))

    tokyo_arguments = {"source_timezone": "UTC", "time": "03:00", "target_timezone": "Asia/Tokyo"}
    url = site.add_page("<button onclick='record(1)'>Go</button>")
    script = [[("get-sum", {"a": 40, "b": 2}), ("convert_time", tokyo_arguments), ("small__click", {}), ("a_b_c", {})]]
    script += [
        [("open", {"url": url}), ("click", {"target": "Go"})],
        ("resource", {}),
        read_first_resource,
        "All done.",
    ]
    with Provider(*script) as provider:
        completed = run_cli(
            "agent",
            "Go.",
            "--model",
            "anthropic:m",
            "--config",
            path,
            "--out",
            tmp_path / "run",
            "--yes",
            env=HEADLESS_ENV | provider.env,
        )
    assert (completed.stdout, provider.refusals, site.records) == ("All done.\n", [], [1]), completed.stderr
    assert all(
        part in extract_text(provider.requests[1], 1)
        for part in ("42", "T12:00:00+09:00", "click 0 was", "a.b c 0 was")
    )
    assert (
        '"is_error": true' not in json.dumps(provider.requests[-1]) and len(extract_text(provider.requests[-1], 1)) > 50
    )
    assert (
        "'broken' did not start" in completed.stderr
        and "no licence" in completed.stderr
        and "'absent'" in completed.stderr
    )
    assert "Traceback" not in completed.stderr and "'off'" not in completed.stderr


def test_http_and_sse_connect_with_token_from_environment(write_config, monkeypatch):
    async def run_session(path):
        async with Toolbox(read_config(path)) as toolbox:
            prompt = await toolbox.get_prompt("sse", "operate", {"task": "feed the cat"})
            return [tool.name for tool in toolbox.tools], toolbox.failures, prompt.text

    monkeypatch.setenv("MY_TOKEN", "a-long-secret")
    servers = {}
    with ExitStack() as stack:
        for transport in ("http", "sse"):
            command = [CLICKSIGHT, "serve", "--transport", transport, "--port", "0"]
            env = HEADLESS_ENV | {"CLICKSIGHT_TOKEN": "a-long-secret"}
            process = stack.enter_context(subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True))
            stack.callback(process.terminate)
            servers[transport] = {
                "url": process.stderr.readline().split()[-1],
                "headers": {"Authorization": "Bearer ${MY_TOKEN}"},
            }
        servers["wrong"] = {"url": servers["sse"]["url"] + "?key=another-secret", "type": "sse"}
        servers["unset"] = servers["http"] | {"headers": {"Authorization": "${NO_SUCH_VARIABLE}"}}
        names, failures, prompt = asyncio.run(run_session(write_config(**servers)))
    assert {"click", "sse__click"} <= set(names) and "feed the cat" in prompt
    assert (
        len(failures) == 2
        and "401" in str(failures)
        and "NO_SUCH_VARIABLE" in str(failures)
        and "secret" not in str(failures)
    )


def test_only_read_only_and_approved_tools_run_without_consent(run_tasks, call_log):
    run_tasks(Provider(("click", {}), ("erase", {}), "No."), yes=False)
    assert call_log.read_text().split()[2:] == ["click"]
    run_tasks(Provider(("erase", {}), "Yes."), yes=False, small={"autoApprove": ["erase"]})
    assert call_log.read_text().split()[-1] == "erase"
