"""Drives Notepad or TextEdit with the real mouse and keyboard. `scripts/test-wine` and the workflow run this file."""

import codecs
import ctypes
import os
import re
import string
import sys

import pytest
from support.mcp_client import start_raw_server, start_server
from support.processes import wait_until

TEXT = f"{string.punctuation} café ß Привет 你好 🙂\tafter a tab\nsecond line"
EDITOR_NAME = "Notepad" if sys.platform == "win32" else "TextEdit"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def desktop(files):
    with start_server("--surface", "desktop", "--files", files, "--clipboard", env=dict(os.environ)) as client:
        yield client


def close_window(desktop, title):
    desktop("windows", close=re.search(rf'(\d+)\. ".*{title}', desktop("windows"))[1])
    wait_until(lambda: title not in desktop("windows"))


def test_editor_saves_unicode_text(desktop, files):
    (path := files / "sample.txt").write_bytes(codecs.BOM_UTF8)  # so that the editor saves UTF-8
    assert re.search(r'Opened the window ".*sample', desktop("open", url="sample.txt"))
    desktop("type", text="replaced")
    desktop("click", target="replaced", count=2)  # selects the word
    desktop("type", text=TEXT)
    desktop("clipboard", text=" pasted ✓")
    desktop("press", keys="cmd+v cmd+s")
    wait_until(lambda: "pasted" in path.read_text(encoding="utf-8-sig"))
    assert path.read_text(encoding="utf-8-sig") == f"{TEXT} pasted ✓"
    desktop("press", keys="cmd+a cmd+c")
    assert "Привет 你好 🙂" in desktop("clipboard")

    (files / "other.txt").touch()
    desktop("open", url="other.txt")
    if number := re.search(r'(\d+)\. ".*sample', desktop("windows")):  # Windows 11 Notepad opens a tab instead
        desktop("windows", switch=number[1])
        assert re.search(r'sample.*" active', desktop("windows"))
        close_window(desktop, "sample")
    close_window(desktop, "other")


def test_editor_opens_by_name(desktop):
    assert re.search(rf'Opened the window ".*{EDITOR_NAME}', desktop("open", url=EDITOR_NAME))


def is_shift_down():
    if sys.platform == "win32":
        return bool(ctypes.windll.user32.GetAsyncKeyState(0x10) & 0x8000)
    import Quartz

    return Quartz.CGEventSourceKeyState(Quartz.kCGEventSourceStateCombinedSessionState, 56)


def test_killed_server_releases_held_key():
    with start_raw_server("--surface", "desktop", "--tools", "computer", env=dict(os.environ)) as (_, request):
        arguments = {"action": "hold_key", "text": "shift", "duration": 100}
        request("tools/call", {"name": "computer", "arguments": arguments}, wait=False)
        wait_until(is_shift_down, 60)
    wait_until(lambda: not is_shift_down(), 60)
