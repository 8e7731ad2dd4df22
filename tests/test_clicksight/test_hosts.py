"""The entries that `config` prints, and clients that others wrote."""

import ast
import json
import re
import shlex
import socket
import subprocess
from contextlib import closing, suppress
from importlib.metadata import version

import httpx2
import pytest
from support.mcp_client import INITIALIZE_PARAMS
from support.processes import HEADLESS_ENV, ROOT, THIRD_PARTY_DIRECTORY, run_cli, start_listener, wait_until
from support.x_display import Display

HOSTS = ("claude-desktop", "claude-code", "vscode", "cline", "cursor", "mcpo", "praisonai")


def get_host_entry(host, *options, env=HEADLESS_ENV, cwd=None):
    printed = run_cli("config", host, "--no-skill", *options, env=env, cwd=cwd).stdout
    if host != "praisonai":
        return json.loads(printed)["servers" if host == "vscode" else "mcpServers"]["clicksight"]
    call = ast.parse(printed).body[1].value
    (command,) = shlex.split(call.args[0].value)
    return {"command": command} | {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


def test_each_entry_works_from_an_empty_environment(tmp_path):
    with closing(Display(tmp_path)) as display:
        entries = {host: get_host_entry(host, env=display.env | {"OPENAI_API_KEY": "hunter2"}) for host in HOSTS}
        assert [host for host, entry in entries.items() if entry.pop("type", None) == "stdio"] == [
            "claude-code",
            "vscode",
            "cursor",
        ]
        entry, *others = entries.values()
        assert others == [entry] * 6  # so starting one starts them all
        assert "hunter2" not in str(entry)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [entry["command"], *entry["args"]], env=entry["env"], cwd="/", text=True, **pipes
        ) as server:

            def send_request(method, params):
                print(
                    json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                return json.loads(server.stdout.readline())["result"]

            send_request("initialize", INITIALIZE_PARAMS)
            assert len(send_request("tools/list", {})["tools"]) == 13
            for surface in ("desktop", "browser"):
                text, image = send_request("tools/call", {"name": "screenshot", "arguments": {"surface": surface}})[
                    "content"
                ]
                assert text["text"].startswith(surface) and image["mimeType"] == "image/png"


def test_options_are_validated_and_directories_made_absolute(tmp_path):
    (tmp_path / "files").mkdir()
    entry = get_host_entry("cursor", "--tools", "computer", "--files=files", "--profile", "p", cwd=tmp_path)
    assert entry["args"][-6:] == [
        "--tools",
        "computer",
        "--files",
        str(tmp_path / "files"),
        "--profile",
        str(tmp_path / "p"),
    ]
    for wrong in (["cursor", "--colour"], ["cursor", "--transport", "http"], ["emacs"]):
        done = run_cli("config", *wrong)
        assert (done.returncode, done.stdout) == (2, "")


def test_registry_entry_matches_package_metadata():
    listed = json.loads((ROOT / "server.json").read_text())
    assert listed["version"] == listed["packages"][0]["version"] == version("clicksight")
    assert f"mcp-name: {listed['name']} " in (ROOT / "README.md").read_text()
    assert len(listed["description"]) <= 100


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_typescript_sdk_drives_the_server(site, tmp_path, transport):
    def run_client(server):
        subprocess.run(
            ["node", ROOT / "tests/typescript_client.mjs", THIRD_PARTY_DIRECTORY, site.get_url("form"), server],
            check=True,
            timeout=90,
        )

    if transport == "stdio":
        run_client(json.dumps(get_host_entry("cline")))
    else:
        with start_listener(tmp_path, "serve", "--transport", "http") as (url, *_):
            run_client(url)
    assert site.records[0]["customer"] == "陳 image/png"


def test_mcpo_exposes_tools_as_rest_routes(site, tmp_path):
    printed = run_cli("config", "mcpo")
    (tmp_path / "mcpo.json").write_text(printed.stdout)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = re.search("run: mcpo (.*)", printed.stderr)[1].split()
    rest = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}/clicksight", headers={"Authorization": "Bearer SECRET"}, timeout=60
    )

    def get_routes():
        with suppress(httpx2.ConnectError):
            return rest.get("/openapi.json").json().get("paths")

    with subprocess.Popen(
        [THIRD_PARTY_DIRECTORY / "mcpo/bin/mcpo", *options, "--port", str(port)], cwd=tmp_path, env={}
    ) as mcpo:
        try:
            assert len(wait_until(get_routes)) == 13
            rest.post("/open", json={"url": site.get_url("form")}).raise_for_status()
            listing, image = rest.post("/screenshot", json={}).json()
            assert '"Send order"' in listing and image.startswith("data:image/png;base64,")
            rest.post("/type", json={"target": "Customer name", "text": "Zoë"}).raise_for_status()
            rest.post("/batch", json={"steps": [{"tool": "type", "text": " Li"}]}).raise_for_status()
            rest.post("/click", json={"target": "Send order"}).raise_for_status()
        finally:
            mcpo.terminate()
    assert site.records[0]["customer"] == "Zoë Li"
