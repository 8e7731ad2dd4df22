"""`open` and `clipboard` on a virtual desktop, through the real server."""

import re

import pytest
from support.mcp_client import start_server
from support.processes import wait_until
from support.x_display import build_isolated_env

ENTRIES = {
    "notes": "Name=Note Writer\nExec=mousepad --disable-server %f\nMimeType=text/plain;",
    "broken": "Name=Broken Viewer\nExec=false",
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name in (".local/share/applications", ".config", "files"):
        (home / name).mkdir(parents=True)
    for name, lines in ENTRIES.items():
        (home / f".local/share/applications/{name}.desktop").write_text(f"[Desktop Entry]\nType=Application\n{lines}\n")
    (home / ".config/mimeapps.list").write_text("[Default Applications]\ntext/plain=notes.desktop\n")
    (home / "files/report.txt").write_text("Total: ")
    return home


@pytest.fixture(scope="module")
def client(home):
    with start_server(
        "--virtual", "", "--files", home / "files", "--clipboard", env=build_isolated_env(home)
    ) as client:
        yield client


def test_result_is_copied_between_opened_programs(client, home, site):
    assert "holds no text" in client("clipboard")
    assert client("open", url=site.get_url("invoices"), surface="desktop").startswith("browser")
    assert re.match(r'desktop.*\nOpened the window "galculator"', client("open", url="galculator"))
    steps = [{"tool": "type", "text": "7*8="}, {"tool": "press", "keys": "ctrl+c"}, {"tool": "clipboard"}]
    assert 'Clipboard: "56"' in client("batch", steps=steps)
    assert re.search(r'Opened the window ".*report.txt - Mousepad"', client("open", url="report.txt"))
    client("press", keys="ctrl+end ctrl+v")
    assert "4 characters" in client("clipboard", text=" €\n好")
    client("press", keys="ctrl+v")
    client("press", keys="ctrl+s")
    wait_until(lambda: (home / "files/report.txt").read_text() == "Total: 56 €\n好")
    assert client("open", url="reload").startswith("browser")


def test_failures_name_their_cause(client, home):
    assert "exit status 1" in client.expect_error("open", url="Broken Viewer")
    error = client.expect_error("open", url=f"touch {home / 'marker'}", surface="desktop")
    assert "no installed application" in error and not (home / "marker").exists()
