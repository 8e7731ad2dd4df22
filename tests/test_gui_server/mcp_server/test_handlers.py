"""The MCP protocol: startup, shutdown, schemas, arguments and HTTP authentication."""

import base64
import json
import re
import signal
from pathlib import Path

import httpx2
import pytest
from mcp import MCPError
from support.mcp_client import INITIALIZE_PARAMS, start_raw_server, start_server
from support.processes import HEADLESS_ENV, is_running, list_descendants, start_listener, wait_until

TOOLS = "screenshot find read click scroll move drag type press wait open windows batch".split()  # noqa: SIM905


def test_tools_are_listed_before_numpy_or_a_browser_loads():
    with start_raw_server() as (process, request):
        listed = request("tools/list", {})
        assert [tool["name"] for tool in listed["tools"]] == TOOLS
        assert len(json.dumps(listed)) < 8000
        assert not re.search("onnxruntime|numpy|cv2|torch|greenlet", Path(f"/proc/{process.pid}/maps").read_text())
        assert list_descendants(process.pid) == []


@pytest.mark.parametrize("shutdown", ["eof", signal.SIGTERM, signal.SIGKILL])
def test_shutdown_leaves_no_process_and_stdout_has_only_protocol(shutdown, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.addaudithook(lambda event, a: event == 'import' and a[0] == 'numpy' and print('noise'))"
    )
    with start_raw_server(env=HEADLESS_ENV | {"PYTHONPATH": str(tmp_path)}) as (process, request):
        assert not request("tools/call", {"name": "screenshot", "arguments": {}}).get("isError")
        started = list_descendants(process.pid)
        assert len(started) > 2
        process.stdin.close() if shutdown == "eof" else process.send_signal(shutdown)
        assert process.wait(20) == (-signal.SIGKILL if shutdown == signal.SIGKILL else 0)
        wait_until(lambda: not any(map(is_running, started)))
        assert process.stdout.read() == ""


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_schemas_resources_and_the_prompt(site, mode):
    with start_server(mode=mode) as client:
        assert "Never estimate coordinates" in client.client.instructions
        tools = client.send_request("list_tools").tools
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
            "screenshot",
            "find",
            "wait",
            "read",
        }
        for tool in tools:
            assert not re.search(r"anyOf|prefixItems|\$ref|null", json.dumps(tool.input_schema))
            assert all("items" in p for p in tool.input_schema["properties"].values() if p["type"] == "array")
        assert "buy milk" in client.send_request("get_prompt", "operate", {"task": "buy milk"}).messages[0].content.text
        screenshot, elements = (resource.uri for resource in client.send_request("list_resources").resources)
        assert base64.b64decode(client.send_request("read_resource", screenshot).contents[0].blob).startswith(
            b"\x89PNG"
        )
        client("open", url=site.get_url("invoices"))
        assert 'button "Archive all"' in client.send_request("read_resource", elements).contents[0].text


def test_malformed_arguments_are_coerced_and_never_echoed(site, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as out, start_server("--observe", "none", log=out) as client:
        html = "<input autofocus onchange='record(this.value)'><script>onclick = e => record([e.x, e.y])</script>"
        assert client("open", url=site.add_page(html)) == "browser\nOpened. Not checkable."
        client("batch", steps=json.dumps([{"tool": "type", "text": 42, "target": None, "submit": "true"}]))
        client("click", x="640", y=300.4, id=None, target="")
        assert site.records == ["42", [640, 300]]
        errors = [
            client.expect_error("type", text="hunter2", **target)
            for target in ({"target": "No"}, {"id": "a"}, {"x": 1})
        ]
        errors += [
            client.expect_error("type", text=["hunter2"]),
            client.expect_error("type", text="hunter2\x1b"),
        ]
        with pytest.raises(MCPError, match="Unknown tool") as unknown_tool:
            client.send_request("call_tool", "clack", {})
        assert unknown_tool.value.code == -32602
    assert "hunter2" not in "".join(errors) + log.read_text()


def test_large_photograph_result_is_under_one_megabyte(site):
    noise = """<body style="margin:0"><canvas width=2560 height=1440 style="width:100%"></canvas><script>
        const context = document.querySelector('canvas').getContext('2d'), image = context.createImageData(2560, 1440);
        image.data.forEach((_, i) => image.data[i] = i % 4 == 3 ? 255 : Math.random() * 256); context.putImageData(image, 0, 0)</script>"""
    with start_server("--scale", 2, "--observe", "screenshot", "--tools", "minimal") as client:
        assert len(client.send_request("list_tools").tools) == 5
        result = client.send_request("call_tool", "open", {"url": site.add_page(noise)})
        assert result.content[1].mime_type == "image/jpeg"
        assert len(result.model_dump_json()) < 1_000_000


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_token_host_and_origin_are_checked(tmp_path, transport):
    with start_listener(tmp_path, "serve", "--transport", transport, token="") as (url, log, _):
        (token,) = re.findall(r"Bearer token: (\S{32,})", log.read_text())
        valid_headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": INITIALIZE_PARAMS}

        def get_status(headers, url=url, method="POST" if transport == "http" else "GET"):
            with httpx2.stream(method, url, headers=headers, json=request if method == "POST" else None) as response:
                return response.status_code

        assert get_status(valid_headers) == get_status(valid_headers | {"Origin": "http://localhost:3000"}) == 200
        assert get_status({}) == get_status(valid_headers | {"Authorization": "Bearer wrong"}) == 401
        assert get_status({}, url.rpartition("/")[0] + "/messages/?session_id=1", "POST") == 401
        assert get_status(valid_headers | {"Host": "other.example"}) == 421
        assert get_status(valid_headers | {"Origin": "https://other.example"}) == 403
