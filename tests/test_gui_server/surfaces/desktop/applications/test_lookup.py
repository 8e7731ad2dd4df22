import pytest

from gui_protocol.errors import ActionError
from gui_server.actions.registry import get_action_classes, parse_call
from gui_server.settings import ServerSettings
from gui_server.surfaces.desktop.applications.lookup import resolve_application

ENTRIES = {
    "user/applications/org.example.Sheet.desktop": 'Name=Office Calc\nName[de]=Tabelle\nExec=env "A=b \\\\"c\\\\" $(d)" true 5%% %U',
    "user/applications/writer.desktop": "Name=Office Writer\nExec=true %f",
    "user/applications/removed.desktop": "Name=Removed\nExec=true\nHidden=true",
    "system/applications/removed.desktop": "Name=Removed\nExec=true",
    "system/applications/top.desktop": "Name=Top\nExec=true\nTerminal=true",
    "system/applications/absent.desktop": "Name=Absent\nExec=/nonexistent/program",
    "system/applications/malformed.desktop": "Name=Malformed\nno delimiter",
}


@pytest.fixture
def files(tmp_path, monkeypatch):
    for name, lines in ENTRIES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"[Desktop Entry]\nType=Application\n{lines}\n")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "system"))
    (files := tmp_path / "files").mkdir()
    for name in ("notes.txt", "Office Calc", "setup.EXE", "link.desktop", "script.sh", "../outside.txt"):
        (files / name).write_text("#!/bin/sh\n")
    (files / "script.sh").chmod(0o755)
    (files / "symlink.txt").symlink_to(tmp_path / "outside.txt")
    return files


@pytest.mark.parametrize("name", ["Office Calc", " office calc", "calc", "Tabelle", "org.example.Sheet"])
def test_name_resolves_to_argument_vector(files, name):
    assert resolve_application(name, files).command == ("env", 'A=b "c" $(d)', "true", "5%")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Office", 'Several.*"Office Calc", "Office Writer"'),
        ("Ofice Writr", 'Similar applications: "Office Writer"'),
        *((name, "no installed application") for name in ("Removed", "Top", "Absent", "Malformed", "env", "true -x")),
        *((name, "no file in") for name in ("../outside.txt", "symlink.txt", ".", "a\0b", "a" * 900)),
        *((name, "is a program") for name in ("setup.EXE", "link.desktop", "script.sh")),
        ("a" * 1001, "1000 characters"),
    ],
)
def test_name_is_refused(files, name, expected):
    with pytest.raises(ActionError, match=expected):
        resolve_application(name, files)


@pytest.mark.parametrize(
    ("arguments", "expected_surfaces"),
    [
        *(
            ({"url": url}, "browser browser")
            for url in ("Back", "example.org", "localhost", "127.0.0.1:80", "[::1]:80")
        ),
        ({"url": "https://example.org/a b", "surface": "desktop"}, "browser browser"),
        ({"url": "Office Calc", "surface": "browser"}, "browser browser"),
        *(({"url": name}, "desktop desktop") for name in ("Office Calc", "org.example.Sheet", "notes.txt")),
        ({"url": "unknown"}, "desktop browser"),
    ],
)
def test_open_selects_surface(files, arguments, expected_surfaces):
    settings = ServerSettings(virtual="", files=files)
    (step,) = parse_call("open", arguments, settings)
    assert [step.action.select_surface(settings, name) for name in ("desktop", "browser")] == expected_surfaces.split()


def test_clipboard_tool_needs_flag_and_desktop():
    assert "clipboard" in get_action_classes(ServerSettings(clipboard=True))
    assert "clipboard" not in get_action_classes(ServerSettings())
    assert "clipboard" not in get_action_classes(ServerSettings("browser", clipboard=True))
