"""Characters that the layout lacks, typed into programs that read their keys early, late or not at all."""

import signal
import sys
import threading
from contextlib import contextmanager

import pytest
from support.mcp_client import start_raw_server, start_server
from support.processes import BROWSER_FLAGS, wait_until

# Chromium drops all input until its first frame.
INPUT_PAGE = """<title>Test bench</title><script>
new PerformanceObserver((_, self) => { self.disconnect(); record('') }).observe({type: 'paint', buffered: true})</script>
<input autofocus onkeydown="if (event.key == 'Enter') { record(this.value); this.value = '' }">"""
CJK_TEXT = "".join(map(chr, range(0x4E00, 0x4E50)))  # more keysyms than unused keycodes
POPUP_SCRIPT = """from Xlib.display import Display
import time
display = Display()
while True:
    display.screen().root.create_window(0, 0, 1, 1, 0, 0).destroy()
    display.sync()
    time.sleep(0.01)"""


@pytest.fixture
def desktop(display):
    with start_server("--surface", "desktop", "--observe", "none", env=display.env) as client:
        client("press", keys="shift")
        yield client


@pytest.fixture
def browser(display, chromium, site, tmp_path):
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    process = display.start_program(
        chromium, *BROWSER_FLAGS, "--kiosk", profile, site.add_page(INPUT_PAGE), title="Test bench"
    )
    wait_until(lambda: site.records == [""], 60)
    site.records.clear()
    return process


@pytest.fixture
def terminal(display, tmp_path):
    """Returns a process without _NET_WM_PING support, and a function that reads the lines it received."""
    path = tmp_path / "lines"
    path.touch()
    process = display.start_program("xterm", "-T", "Terminal", "-e", f"cat > {path}", title="Terminal")
    return process, lambda: path.read_text(encoding="utf-8").split("\n")[:-1]


@contextmanager
def suspend_process(process, seconds=60):
    process.send_signal(signal.SIGSTOP)
    resume_timer = threading.Timer(seconds, process.send_signal, [signal.SIGCONT])
    resume_timer.start()
    try:
        yield
    finally:
        resume_timer.cancel()
        process.send_signal(signal.SIGCONT)


def test_chromium_receives_keymap_before_first_key(desktop, browser, site):
    texts = [f"{character} café {character}" for character in CJK_TEXT]
    desktop("type", text="\n".join(texts), submit=True)
    for text in texts:
        desktop("type", text=text, submit=True)
    wait_until(lambda: len(site.records) == 2 * len(texts))
    assert site.records == texts * 2


def test_typing_waits_for_busy_program_while_windows_close(display, desktop, browser, site):
    display.start_program("env", "XAUTHORITY=/dev/null", sys.executable, "-c", POPUP_SCRIPT)
    desktop("type", text="a")
    with suspend_process(browser, 1.5):
        desktop("type", text=CJK_TEXT, submit=True)
    assert wait_until(lambda: site.records) == ["a" + CJK_TEXT]


def test_ping_timeout_reports_typed_count(display, desktop, browser, site):
    with suspend_process(browser):
        error = desktop.expect_error("type", text="café")
    assert "not responding" in error and "3 of 4 characters" in error
    desktop("type", text="é", submit=True)
    assert wait_until(lambda: site.records) == ["café"]


def test_qt_ping_reply_is_received(display, desktop, tmp_path):
    note = tmp_path / "note.txt"
    note.touch()
    display.start_program("featherpad", note, title="note.txt")
    desktop("type", text=CJK_TEXT)
    desktop("press", keys="ctrl+s")
    assert wait_until(lambda: note.read_text(encoding="utf-8")).strip() == CJK_TEXT
    display.programs[-1].kill()


def test_assignments_persist_without_ping_support(display, terminal):
    process, read_lines = terminal
    before = display.run_command("xmodmap", "-pke")
    with start_server("--surface", "desktop", "--observe", "none", env=display.env) as client:
        with suspend_process(process):
            for text in ("café 你好", "世界 É 好"):
                client("type", text=text, submit=True)
        wait_until(lambda: len(read_lines()) == 2)
        client("type", text=CJK_TEXT, submit=True)
    wait_until(lambda: len(read_lines()) == 3)
    assert read_lines() == ["café 你好", "世界 É 好", CJK_TEXT]
    assert display.run_command("xmodmap", "-pke") == before


def test_keycodes_of_killed_server_are_released(display, terminal):
    before = display.run_command("xmodmap", "-pke")
    with start_raw_server("--surface", "desktop", env=display.env) as (_, request):
        request("tools/call", {"name": "type", "arguments": {"text": CJK_TEXT, "submit": True}})
    assert display.run_command("xmodmap", "-pke") != before
    with start_server("--surface", "desktop", env=display.env) as client:
        client("type", text=CJK_TEXT[::-1], submit=True)
    wait_until(lambda: len(terminal[1]()) == 2)
    assert terminal[1]() == [CJK_TEXT, CJK_TEXT[::-1]]
    assert display.run_command("xmodmap", "-pke") == before


def test_keycode_remapped_by_user_is_preserved(display, terminal):
    with start_server("--surface", "desktop", env=display.env) as client:
        client("type", text="你")
        code = next(line.split()[1] for line in display.run_command("xmodmap", "-pke").splitlines() if "U4F60" in line)
        display.run_command("xmodmap", "-e", f"keycode {code} = F30")
        client("type", text=CJK_TEXT)
    assert "F30" in display.run_command("xmodmap", "-pke")
