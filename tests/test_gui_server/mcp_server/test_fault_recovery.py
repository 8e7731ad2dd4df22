"""Process crashes and cancellation give a clear error or a clean exit, with no key or button left down."""

import os
import signal
import time
from concurrent.futures import CancelledError
from pathlib import Path

import pytest
from support.mcp_client import start_raw_server, start_server
from support.processes import is_running, list_descendants, wait_until
from support.x_display import Display, get_pressed_inputs, record_events


def create_tool_caller(request):
    def call_tool(name, wait=True, **arguments):
        result = request("tools/call", {"name": name, "arguments": arguments}, wait)
        return result and result["content"][0]["text"]

    return call_tool


def find_pids_by_flag(process, flag):
    return [pid for pid in list_descendants(process.pid) if flag in Path(f"/proc/{pid}/cmdline").read_text()]


def cancel_call(client, condition, tool, **arguments):
    future = client.portal.start_task_soon(client.client.call_tool, tool, arguments)
    wait_until(condition)
    future.cancel()
    with pytest.raises(CancelledError):
        future.result()


def test_browser_recovers_after_process_is_killed(site):
    with start_raw_server() as (process, request):
        call_tool = create_tool_caller(request)
        call_tool("open", url=site.get_url("invoices"))
        for flag, expected_text in (
            ("--type=renderer", "crashed"),
            ("--remote-debugging-pipe", "had closed"),
            ("run-driver", "had closed"),
        ):
            target_pids = find_pids_by_flag(process, flag)[: None if "renderer" in flag else 1]
            exiting_pids = [*target_pids, *list_descendants(target_pids[0])]
            for pid in target_pids:
                os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not any(map(is_running, exiting_pids)))  # noqa: B023
            error = call_tool("click", target="Archive all")
            assert expected_text in error and "No input was sent" in error, flag
            assert "Invoice 1042" in call_tool("open", url=site.get_url("invoices"))
        call_tool("click", target="Archive all")
    assert site.records == ["all"]


def test_browser_killed_during_action_reports_error(site):
    with start_raw_server("--observe", "none") as (process, request):
        call_tool = create_tool_caller(request)
        call_tool("open", url=site.add_page("<script>onkeydown = e => record(e.key)</script>"))
        call_tool("type", wait=False, text="a" * 20_000)
        wait_until(lambda: site.records)
        os.kill(find_pids_by_flag(process, "--remote-debugging-pipe")[0], signal.SIGKILL)
        while "progress" in (response := process.stdout.readline()):
            pass
        assert '"isError":true' in response and "internal" not in response
        assert "Opened" in call_tool("open", url=site.get_url("home"))


def test_desktop_reconnects_after_x_server_restart(tmp_path):
    first = Display(tmp_path, number=f":{500 + os.getpid() % 9000}")  # which no other test takes while it is free
    with start_server("--surface", "desktop", env=first.env) as client:
        client("screenshot")
        first.programs[0].kill()
        first.close()
        assert "connection failed" in client.expect_error("click", x=5, y=5)
        assert "DISPLAY" in client.expect_error("screenshot")
        second = Display(tmp_path, number=first.env["DISPLAY"])
        try:
            with record_events(second, tmp_path) as events:
                client("click", x=96, y=48)
                assert events()[0] == ["down", 1, 100, 50, 0]
        finally:
            second.close()


@pytest.mark.parametrize("termination", ["eof", signal.SIGTERM, signal.SIGHUP])
def test_shutdown_releases_keys_and_buttons(display, tmp_path, termination):
    with (
        record_events(display, tmp_path),
        start_raw_server("--tools", "computer", env=display.env) as (process, request),
    ):
        call_tool = create_tool_caller(request)
        call_tool("computer", action="left_mouse_down")
        call_tool("computer", wait=False, action="hold_key", text="ctrl+a", duration=200)
        wait_until(lambda: get_pressed_inputs(display).endswith(" 260"))
        process.stdin.close() if termination == "eof" else process.send_signal(termination)
        assert process.wait(20) == 0
        assert get_pressed_inputs(display) == "0 0"


def test_disconnect_before_response_exits_cleanly():
    with start_raw_server() as (process, request):
        process.stdout.close()
        request("tools/list", {}, wait=False)
        time.sleep(0.5)
        process.stdin.close()
        assert process.wait(20) == 0


def test_cancellation_releases_desktop_input(display, tmp_path):
    with record_events(display, tmp_path) as events, start_server("--tools", "computer", env=display.env) as client:
        cancel_call(client, events, "computer", action="hold_key", text="shift", duration=200)
        wait_until(lambda: get_pressed_inputs(display) == "0 0")
        cancel_call(client, lambda: len(events()) > 10, "computer", action="type", text="a" * 100_000)
        client("computer", action="key", text="b")
        wait_until(lambda: events()[-1][:2] == ["key up", 98])
        assert len(events()) < 100_000


def test_cancellation_releases_browser_input(site):
    with start_server("--tools", "computer") as client:
        client(
            "open",
            url=site.add_page(
                "<script>onkeyup = e => record([e.key, e.shiftKey]); onkeydown = e => { if (e.key == 'Shift') record(0) }</script>"
            ),
        )
        cancel_call(client, lambda: site.records, "computer", action="hold_key", text="shift", duration=200)
        cancel_call(client, lambda: len(site.records) > 5, "computer", action="type", text="a" * 20_000)
        client("computer", action="key", text="b")
        time.sleep(0.2)
        assert (site.records[1], site.records[-1]) == (["Shift", False], ["b", False])
        assert len(site.records) < 10_000


def test_exceeded_limit_is_named_in_error(site):
    with start_server("--surface", "browser") as client:
        client("open", url=site.add_page("<input autofocus oninput='record(1)'>"))
        for tool, arguments, limit in (
            ("type", {"text": "a" * 100_001}, "100000"),
            ("click", {"target": "a" * 1001}, "1000"),
            ("press", {"keys": "a " * 201}, "200"),
            ("batch", {"steps": [{"tool": "press", "keys": "a"}] * 101}, "100"),
            ("batch", {"steps": "[" * 100_000}, "recursion limit"),
            ("wait", {"timeout": 301}, "300"),
            ("open", {"url": "a" * 100_001}, "100000"),
        ):
            assert limit in client.expect_error(tool, **arguments), tool
    assert site.records == []
