"""Real programs on a headless sway, through the real server."""

import string
from contextlib import closing

import pytest
from support.mcp_client import find_red_dot, start_raw_server, start_server
from support.processes import BROWSER_FLAGS, is_running, list_descendants, wait_until
from support.wayland_display import WaylandDisplay

CJK_TEXT = "".join(map(chr, range(0x4E00, 0x4E70)))  # more characters than one keymap holds
SAMPLE_TEXT = f"{string.punctuation} café ñ ß Привет 🙂\tafter a tab\nÉ {CJK_TEXT}"
EMOJI_TEXT = " 🙂 𠮷 👩\u200d💻 end"
EVENT_PAGE = """<title>Events</title><body style="height:3000px"><input autofocus onchange="record(this.value)">
<div style="position:fixed;left:300px;top:200px;width:14px;height:14px;background:#f00"></div><script>
for (const type of ['mousedown', 'mouseup']) addEventListener(type, e => record([type, e.button, e.detail, e.shiftKey, e.target.tagName]));
for (const type of ['keydown', 'keyup']) addEventListener(type, e => e.key == 'F8' && !e.repeat && record(type));
oncontextmenu = () => false;
addEventListener('wheel', e => record(['wheel', Math.sign(e.deltaX), Math.sign(e.deltaY)]))</script>"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def sway(home):
    with closing(WaylandDisplay(home)) as display:
        yield display


@pytest.fixture(scope="module")
def desktop(sway):
    with start_server("--surface", "desktop", "--clipboard", env=sway.env) as client:
        yield client


def test_calculator_computes_product(desktop):
    assert 'Opened the window "galculator"' in desktop("open", url="Galculator")
    for key in "7*8=":
        desktop("click", target=key)
    desktop("press", keys="ctrl+c")
    assert 'Clipboard: "56"' in desktop("clipboard")
    assert '1. "galculator" active' in desktop("windows")
    desktop("windows", close=1)
    wait_until(lambda: "No windows" in desktop("windows"))


def test_editor_saves_unicode_text(sway, desktop, home):
    (path := home / "note.txt").touch()
    editor = sway.start_program("mousepad", path)
    wait_until(lambda: "Mousepad" in desktop("windows"))
    desktop("type", text=SAMPLE_TEXT)
    desktop("clipboard", text=" pasted ✓")
    desktop("press", keys="ctrl+v")
    desktop("click", target="File")
    desktop("click", target="Save")
    assert wait_until(path.read_text) == SAMPLE_TEXT + " pasted ✓"
    editor.terminate()


def test_emoji_without_input_method_protocol_is_refused_before_first_key(sway, desktop, home):
    (path := home / "plain.txt").touch()
    editor = sway.start_program("env", "GTK_IM_MODULE=gtk-im-context-simple", "mousepad", path)
    wait_until(lambda: "plain.txt" in desktop("windows"))
    desktop("type", text="earlier ")
    assert "above U+FFFF" in desktop.expect_error("type", text="a" * 300 + "\n🙂", clear=True)
    desktop("type", text="later")
    desktop("press", keys="ctrl+s")
    assert wait_until(path.read_text) == "earlier later"
    editor.terminate()


def test_chromium_receives_events_on_scaled_output_and_after_sigkill(sway, desktop, chromium, site, home):
    sway.run_command("swaymsg", "output * scale 2")
    flags = ("--ozone-platform=wayland", "--disable-gpu", "--kiosk", f"--user-data-dir={home / 'profile'}")
    sway.start_program(chromium, *BROWSER_FLAGS, *flags, site.add_page(EVENT_PAGE))
    wait_until(lambda: "Events" in desktop("windows"), 60)
    wait_until(lambda: (255, 0, 0) in desktop.capture_image(image="plain").get_flattened_data(), 60)
    desktop("type", text="Aé<你")
    desktop("type", text=EMOJI_TEXT, submit=True)
    x, y = find_red_dot(desktop.capture_image(), min_redness=190)
    desktop("click", x=x, y=y, button="right", modifiers="shift")
    desktop("scroll", direction="down", amount=1, x=x, y=y)
    wait_until(lambda: len(site.records) == 4)
    assert site.records == [
        "Aé<你" + EMOJI_TEXT,
        ["mousedown", 2, 1, True, "DIV"],
        ["mouseup", 2, 1, True, "DIV"],
        ["wheel", 0, 1],
    ]

    site.records.clear()
    options = ("--surface", "desktop", "--tools", "computer", "--observe", "none")
    with start_raw_server(*options, env=sway.env) as (process, request):
        request("tools/call", {"name": "computer", "arguments": {"action": "left_mouse_down"}})
        arguments = {"action": "hold_key", "text": "F8", "duration": 100}
        request("tools/call", {"name": "computer", "arguments": arguments}, wait=False)
        wait_until(lambda: "keydown" in site.records)
        child_pids = list_descendants(process.pid)
    wait_until(lambda: len(site.records) == 4 and not any(map(is_running, child_pids)))
    assert "keyup" in site.records and ["mouseup", 0, 1, False, "DIV"] in site.records
