"""The current platform's driver, with a full-screen Chromium that records the input it receives.

On Windows and macOS this uses the real mouse and keyboard.
"""

import os
import string
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from support.mcp_client import find_red_dot, start_server
from support.processes import BROWSER_FLAGS, wait_until
from support.x_display import Display

PAGE = """<title>Test bench</title><body style="font:18px sans-serif;margin:120px;height:3000px">
<p><label>Message <input style="font:inherit;width:400px" onchange="record(['text', this.value])"></label>
<p><button style="font:inherit;padding:8px 20px" onclick="record(['button', event.shiftKey])">Send now</button>
<div style="position:fixed;left:600px;top:400px;width:14px;height:14px;background:#f00" onclick="record(['dot'])"
  ondblclick="record(['double'])" oncontextmenu="record(['menu']); return false" onmousedown="from = event.x"></div>
<script>let from;
onmouseup = e => { if (e.x - from > 80) record(['dragged']); from = undefined };
onkeydown = e => { if (e.key == 'e' && (e.ctrlKey || e.metaKey)) { e.preventDefault(); record(['shortcut']) } };
addEventListener('wheel', e => record(['wheel', Math.sign(e.deltaY)]), {once: true})</script>"""


@pytest.fixture
def desktop(chromium, site, tmp_path):
    with ExitStack() as stack:
        env = stack.enter_context(closing(Display(tmp_path))).env if sys.platform == "linux" else dict(os.environ)
        command = [chromium, *BROWSER_FLAGS, "--kiosk", f"--user-data-dir={tmp_path / 'profile'}", site.add_page(PAGE)]
        stack.callback(stack.enter_context(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL)).terminate)
        yield stack.enter_context(start_server("--surface", "desktop", env=env))


def test_capture_pointer_and_keyboard_input(desktop, site):
    text = f"{string.punctuation} café ß 你好 🙂"
    desktop("wait", text="Send now", timeout=60)
    assert "Test bench" in desktop("windows")
    desktop("type", target="Message", text="old")
    desktop("type", text=text, clear=True, submit=True)
    desktop("press", keys="cmd+e")
    desktop("click", target="Send now", modifiers="shift")
    x, y = find_red_dot(desktop.capture_image(), min_redness=190)
    desktop("click", x=x, y=y, count=2)
    desktop("click", x=x, y=y, button="right")
    desktop("drag", x=x, y=y, to_x=x + 150, to_y=y)
    desktop("scroll", direction="down", amount=1)
    wait_until(lambda: site.records[-1][0] == "wheel")
    pointer_records = [["button", True], ["dot"], ["dot"], ["double"], ["menu"], ["dragged"], ["wheel", 1]]
    assert site.records == [["text", text], ["shortcut"], *pointer_records]
