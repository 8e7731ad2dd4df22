from support.mcp_client import start_raw_server
from support.processes import is_running, list_descendants, wait_until
from support.x_display import get_pressed_inputs, record_events


def test_sigkill_releases_held_keys_and_button(display, tmp_path):
    options = ("--surface", "desktop", "--tools", "computer", "--observe", "none")
    with record_events(display, tmp_path) as events, start_raw_server(*options, env=display.env) as (process, request):
        request("tools/call", {"name": "computer", "arguments": {"action": "left_mouse_down"}})
        arguments = {"action": "hold_key", "text": "ctrl+a", "duration": 100}
        request("tools/call", {"name": "computer", "arguments": arguments}, wait=False)
        wait_until(lambda: ["key", ord("a")] in [event[:2] for event in events()])
        assert get_pressed_inputs(display).endswith(" 260")  # ControlMask | Button1Mask
        child_pids = list_descendants(process.pid)
        process.kill()
        wait_until(lambda: not any(map(is_running, child_pids)))
        assert get_pressed_inputs(display) == "0 0"
