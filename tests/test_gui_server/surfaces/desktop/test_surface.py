"""The desktop surface, on real programs under Xvfb, through the real server."""

import os
import random
import re
import signal
import string
from contextlib import closing
from pathlib import Path

import pytest
from support.mcp_client import find_red_dot, start_raw_server, start_server
from support.processes import HEADLESS_ENV, ROOT, is_running, list_descendants, run_cli, wait_until
from support.x_display import Display, get_pressed_inputs, record_events

SAMPLE_TEXT = f"{string.punctuation} café ñ 你好，世界 🙂\tafter a tab\nÉ second line"


@pytest.fixture
def desktop(display):
    with start_server("--surface", "desktop", env=display.env) as client:
        yield client


@pytest.fixture
def save_editor(display, desktop, tmp_path):
    """Returns a function that saves mousepad's text and returns the file's content."""
    path = tmp_path / "note.txt"
    path.write_text("")
    display.start_program("mousepad", path, title="Mousepad")

    def save_and_read():
        desktop("press", keys="ctrl+s")
        wait_until(
            lambda: "*" not in display.run_command("xdotool", "getactivewindow", "getwindowname") and path.read_bytes()
        )
        return path.read_text(encoding="utf-8")

    return save_and_read


def test_vision_clicks_compute_product_in_galculator(display, desktop):
    display.start_program("galculator", title="galculator")
    for key in "7×8=":
        desktop("click", target=key)
    assert '"56"' in desktop("screenshot", image="none")
    # Verify through the clipboard, independently of OCR.
    desktop("press", keys="ctrl+c")
    assert display.run_command("xclip", "-o", "-selection", "clipboard") == "56"


@pytest.mark.parametrize("layout", ["us", "de", "fr", "ru", "us,ru"])
def test_mousepad_receives_exact_text(display, desktop, save_editor, layout):
    display.run_command("setxkbmap", layout)
    before = display.run_command("xmodmap", "-pke", "-pm")
    assert "Return" in before
    desktop("type", text=SAMPLE_TEXT + " yz@{}ß/")
    assert save_editor() == SAMPLE_TEXT + " yz@{}ß/"
    assert display.run_command("xmodmap", "-pke", "-pm") == before
    assert display.run_command("xclip", "-o", "-selection", "clipboard") == ""


def test_typing_ignores_caps_lock_and_stuck_modifier(display, desktop, save_editor):
    display.run_command("xdotool", "key", "Caps_Lock", "keydown", "shift")
    desktop("type", text="Mixed é Case 1")
    assert save_editor() == "Mixed é Case 1"
    assert get_pressed_inputs(display) == "0 2"  # Caps Lock is on again


def test_typing_more_keysyms_than_unused_keycodes(desktop, save_editor):
    rng = random.Random(0)
    text = "".join(rng.choice([chr(rng.randrange(0x4E00, 0x5000)), *"abc \n"]) for _ in range(5000)) + "."
    desktop("type", text=text)
    assert save_editor() == text


def test_shortcuts_follow_keyboard_layout(display, desktop, save_editor):
    display.run_command("setxkbmap", "de")
    desktop("type", text="kept")
    desktop("press", keys="ctrl+a Delete Ctrl + Z")
    assert save_editor() == "kept"


def test_vision_targets_menu_and_field(desktop, save_editor):
    desktop("type", text="one two")
    assert "Appeared" in desktop("click", target="Edit")
    desktop("click", target="Select All")
    desktop("type", text="replaced")
    desktop("type", text="cleared", clear=True)
    assert save_editor() == "cleared"


def test_clear_replaces_text_where_ctrl_a_only_moves_the_caret(display, desktop, tmp_path):
    """GTK's Emacs key bindings behave as Tk's do. The display has no accessibility bus."""
    (settings := tmp_path / ".config/gtk-3.0/settings.ini").parent.mkdir(parents=True)
    settings.write_text("[Settings]\ngtk-key-theme-name=Emacs\n")
    state_path = tmp_path / "state.json"
    display.start_program("/usr/bin/python3", ROOT / "tests/support/gtk_form.py", state_path, title="Form")
    desktop("press", keys="tab tab o l d ctrl+a 1")
    wait_until(lambda: '"size": "1old"' in state_path.read_text())
    desktop("type", text="14", clear=True)
    wait_until(lambda: '"size": "14"' in state_path.read_text())


def test_invalid_key_sends_no_input(display, desktop, save_editor):
    assert "nosuchkey" in desktop.expect_error("press", keys="a ctrl+nosuchkey")
    assert get_pressed_inputs(display) == "0 0"
    desktop("type", text="b")
    assert save_editor() == "b"


def test_pointer_events_reach_program(display, desktop, tmp_path):
    with record_events(display, tmp_path) as events:
        desktop("click", x=96, y=48, button="right", modifiers="ctrl+shift")
        desktop("click", x=96, y=48, count=2)
        desktop("scroll", direction="down", amount=2, x=96, y=48)
        desktop("scroll", direction="left", amount=1, x=96, y=48)
        desktop("drag", x=96, y=48, to_x=480, to_y=240)
        desktop("move", x=576, y=96)
        press_events = [event[1:] for event in events() if event[0] == "down"]
        assert press_events == [
            [button, 100, 50, state] for button, state in [(3, 5), (1, 0), (1, 0), (5, 0), (5, 0), (6, 0), (1, 0)]
        ]
        assert [event[0] for event in events()].count("move") > 5
        assert events()[-1] == ["up", 1, 500, 250, 0]
    assert display.run_command("xdotool", "getmouselocation").startswith("x:600 y:100")
    assert get_pressed_inputs(display) == "0 0"


def test_screenshot_point_maps_to_large_display(tmp_path):
    display = Display(tmp_path, "2560x1440")
    try:
        with (
            record_events(display, tmp_path, (2301, 1277)) as events,
            start_server("--surface", "desktop", env=display.env) as client,
        ):
            image = client.capture_image()
            assert image.size == (1365, 768)
            x, y = find_red_dot(image)
            client("click", x=x, y=y)
            assert events()[0][2:4] == pytest.approx([2301, 1277], abs=2)
    finally:
        display.close()


def test_pointer_in_corner_denies_input(display, desktop, tmp_path):
    with record_events(display, tmp_path) as events:
        display.run_command("xdotool", "mousemove", "0", "0")
        assert "corner" in desktop.expect_error("click", x=50, y=50, modifiers="ctrl")
        assert events() == []
        assert get_pressed_inputs(display) == "0 0"


def test_windows_are_listed_switched_and_closed(display, desktop):
    calculator = display.start_program("galculator", title="galculator")
    display.start_program("mousepad", title="Mousepad")
    assert '1. "galculator"\n' in desktop("windows")
    desktop("windows", switch=1)
    assert display.run_command("xdotool", "getactivewindow", "getwindowname") == "galculator\n"
    desktop("windows", close=1)
    wait_until(lambda: calculator.poll() is not None)
    assert desktop("windows").splitlines()[1].startswith("2. ")


def test_occluded_window_is_captured_alone(display, desktop):
    display.start_program("galculator", title="galculator")
    width = int(
        re.search(r"Geometry: (\d+)", display.run_command("xdotool", "getactivewindow", "getwindowgeometry"))[1]
    )
    display.start_program("mousepad", title="Mousepad")
    display.run_command("xdotool", "getactivewindow", "windowmove", "0", "0", "windowsize", "100%", "100%")
    assert '"7"' not in desktop("screenshot", image="none")
    desktop("windows")
    listing = desktop("windows", capture=1)
    xs = [int(x) for x in re.findall(r'" \((\d+),', listing)]
    assert '"7"' in listing and '"Search"' not in listing and max(xs) - min(xs) < width
    desktop("click", id=re.search(r'\[(\d+)\] \w+ "7"', listing)[1])
    desktop("press", keys="ctrl+c")
    assert display.run_command("xclip", "-o", "-selection", "clipboard") == "7"


def test_two_monitors_of_unequal_height(tmp_path):
    with closing(Display(tmp_path, "2400x900")) as display:
        display.run_command("xrandr", "--setmonitor", "left", "1600/400x900/220+0+0", "screen")
        display.run_command("xrandr", "--setmonitor", "right", "800/200x600/150+1600+0", "none")
        with record_events(display, tmp_path, (2000, 300)) as events:
            with start_server("--surface", "desktop", env=display.env) as client:
                assert "Monitor 2: [910, 0, 1366, 341]" in client("windows")
                assert find_red_dot(client.capture_image(monitor=2)) == pytest.approx((512, 384), abs=2)
                x, y = find_red_dot(client.capture_image())
                client("click", x=x, y=y)
                assert "on no monitor" in client.expect_error("click", x=x, y=450, modifiers="ctrl")
                assert not [e for e in events() if e[0].startswith("key")]
                assert "from 1 to 2" in client.expect_error("screenshot", monitor=3)
            with start_server("--surface", "desktop", "--monitor", 2, env=display.env) as client:
                assert client.capture_image().size == (800, 600)
                client("click", x=400, y=300)
            assert [e[2:4] for e in events() if e[0] == "down"] == [pytest.approx([2000, 300], abs=2), [2000, 300]]


def test_point_is_refused_after_resolution_change(display, desktop, tmp_path):
    with record_events(display, tmp_path) as events:
        assert desktop.capture_image().size == (1229, 768)
        display.run_command("xrandr", "--newmode", "small", "0", "800", "0", "0", "0", "600", "0", "0", "0")
        display.run_command("xrandr", "--addmode", "screen", "small")
        display.run_command("xrandr", "--output", "screen", "--mode", "small")
        assert "changed size" in desktop.expect_error("click", x=100, y=100)
        assert desktop.capture_image().size == (800, 600)
        desktop("click", x=100, y=100)
        assert [e[2:4] for e in events() if e[0] == "down"] == [[100, 100]]


def test_left_click_with_swapped_buttons(display, desktop, tmp_path):
    with record_events(display, tmp_path) as events:
        desktop("click", x=96, y=48)
        display.run_command("xmodmap", "-e", "pointer = 3 2 1")
        desktop("click", x=96, y=48)
        assert [e[1] for e in events() if e[0] == "down"] == [1, 1]


def test_virtual_desktop_is_isolated_restarts_and_cleans_up(display, tmp_path):
    note, before = tmp_path / "my note.txt", display.run_command("xdotool", "getmouselocation")
    note.write_text("")
    with start_raw_server("--virtual", f"mousepad '{note}'", env=display.env) as (process, request):

        def call_tool(name, **arguments):
            return request("tools/call", {"name": name, "arguments": arguments})["content"][0]["text"]

        assert call_tool("click", x=640, y=360).startswith("desktop 1280×720")
        call_tool("type", text="私の note")
        call_tool("press", keys="ctrl+s")
        assert wait_until(note.read_text) == "私の note"
        assert (
            display.run_command("xdotool", "getmouselocation"),
            display.run_command("xdotool", "search", "--name", "Mousepad"),
        ) == (
            before,
            "",
        )
        programs = {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in list_descendants(process.pid)}
        program_env = dict(
            v.split("=", 1) for v in Path(f"/proc/{programs['mousepad']}/environ").read_text().split("\0") if v
        )
        query_command = ["env", f"DISPLAY={program_env['DISPLAY']}", "xdotool", "getmouselocation"]
        assert display.run_command(*query_command) == ""
        assert display.run_command("env", f"XAUTHORITY={program_env['XAUTHORITY']}", *query_command).startswith(
            "x:640 y:360"
        )
        os.kill(programs["Xvfb"], signal.SIGKILL)
        assert "connection failed" in call_tool("screenshot")
        assert '"File"' in call_tool("screenshot")
        child_pids = list_descendants(process.pid)
        process.kill()
        wait_until(lambda: not any(map(is_running, child_pids)))
    assert not Path(program_env["XAUTHORITY"]).exists()
    assert "no program 'nosuch'" in run_cli("serve", "--virtual", "nosuch --x").stderr


def test_default_surface_is_last_used(display, site):
    with start_server("--headless", env=display.env) as client:
        assert client("screenshot").startswith("desktop 1229×768")
        assert client("open", url=site.get_url("invoices")).startswith("browser")
        client("click", target="Archive all")
        assert site.records == ["all"]
        assert client("read", surface="desktop").startswith("desktop")
        assert client.expect_error("click", target="Archive all").startswith("desktop")


@pytest.mark.parametrize(
    ("variables", "expected_hint"),
    [({}, "DISPLAY is not set"), ({"WAYLAND_DISPLAY": "/nonexistent/wayland-0"}, "No Wayland compositor")],
)
def test_browser_works_without_desktop(site, variables, expected_hint):
    with start_server("--headless", env=HEADLESS_ENV | variables) as client:
        assert expected_hint in client.expect_error("screenshot", surface="desktop")
        assert "Invoice 1042" in client("open", url=site.get_url("invoices"))
