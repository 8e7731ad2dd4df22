"""The AT-SPI source on real programs, through the real server on its own virtual desktop."""

import json
import os
import re
import shlex
import signal
from contextlib import contextmanager

import pytest
from support.mcp_client import find_element_line, start_server
from support.processes import HEADLESS_ENV, ROOT, wait_until


@contextmanager
def start_virtual_desktop(command, home):
    env = {name: value for name, value in HEADLESS_ENV.items() if not name.startswith("XDG_")}
    env |= {"HOME": str(home), "LC_ALL": "C.UTF-8"}
    with start_server("--surface", "desktop", "--virtual", command, "--viewport", "1366x768", env=env) as client:
        yield client


@pytest.fixture(scope="module")
def form(tmp_path_factory):
    """The client, and a function that returns the state of the GTK form's widgets."""
    home = tmp_path_factory.mktemp("form")
    command = shlex.join(["/usr/bin/python3", str(ROOT / "tests/support/gtk_form.py"), str(home / "state.json")])
    with start_virtual_desktop(command, home) as client:
        client("wait", text="Width", timeout=60)
        yield client, lambda: json.loads((home / "state.json").read_text())


def test_listing_has_names_states_and_text_that_only_vision_reads(form):
    listing = form[0]("screenshot", image="none")
    assert re.search(r'field "Width" \(\d+,\d+\)( focused)? value="10"', listing)
    assert re.search(r'button "Redo" \(\d+,\d+\) disabled', listing)
    assert 'field "Filter"' in listing  # its label, although only its tooltip is in the tree
    assert 'button "Sort Ascending"' in listing and '"Painted caption"' in listing
    assert "disabled" in form[0].expect_error("click", target="Redo")


def test_spin_box_and_combo_boxes_are_set_without_escape(form):
    client, read_state = form
    assert "Confirmed" in client("type", target="Width", text="640", clear=True)
    assert "Confirmed" in client("type", target="Font Size", text="14", clear=True)
    assert "Confirmed" in client("type", target="Paper", text="Letter")
    assert read_state().items() >= {"width": "640", "size": "14", "paper": "Letter", "escape_count": 0}.items()


def test_text_is_appended_to_spin_box(form):
    client, read_state = form
    client("type", target="Width", text="64", clear=True)
    assert "Confirmed" in client("type", target="Width", text="0")
    assert read_state()["width"] == "640"


def test_fields_are_named_by_matrix_headers_and_by_slider_label(form):
    client, read_state = form
    client("type", target="Outer Top", text="3")
    client("type", target="Flow", text="42", clear=True, submit=True)
    wait_until(lambda: read_state().items() >= {"edited_position": [2, 1], "flow": 42}.items())


def test_unnamed_button_is_a_target_by_its_tooltip_and_keeps_that_name(form):
    client, read_state = form
    assert "Channel Mixer" not in client("screenshot", image="none")
    client("click", target="Channel Mixer")
    wait_until(lambda: read_state().get("clicked") == "Channel Mixer")
    client("move", target="Code")
    assert 'icon "Channel Mixer"' in client("screenshot", image="none")


def test_visible_rows_of_a_long_list_are_options(form):
    assert 'option "Part 1200"' in form[0]("click", target="Part 1200")
    wait_until(lambda: form[1]().get("row") == "1200")


def test_double_click_that_selects_no_word_fails(form):
    assert "selected no text" in form[0].expect_error("click", target="double", count=2)


def test_truncated_text_fails_its_postcondition(form):
    assert 'actual="abc"' in form[0].expect_error("type", target="Code", text="abcdef")


def test_change_of_focus_is_one_line(form):
    form[0]("click", target="Code")
    assert re.fullmatch(r'Focus: \[\d+\] field "Width" \(\d+,\d+\)', form[0]("click", target="Width").splitlines()[-1])


def test_menus_switch_by_name_and_covered_elements_keep_their_ids(form):
    client, read_state = form
    width_id = find_element_line(client("screenshot", image="none"), "field", "Width")[0]
    assert 'In "File menu":\nAppeared:' in client("click", target="File")
    assert 'In "Edit menu":' in client("click", target="Edit")
    assert "Appeared" not in client("click", target="Apply")  # the window has a button of this name too
    assert read_state()["clicked"] == "Apply item"
    assert find_element_line(client("screenshot", image="none"), "field", "Width")[0] == width_id


def test_late_dialog_is_awaited_scopes_targets_and_gets_new_window_number(form):
    client, read_state = form
    numbers = []
    for _ in range(2):
        assert 'text "Slow result"' in client("click", target="Compute")
        numbers.append(re.search(r'(\d+)\. "Results"', client("windows"))[1])
        assert "sure" not in client("find", target="Result")  # only the title bar resembles it
        assert "sure" not in client("find", target="Results")
        assert 'Went: window "Results"' in client("click", target="Apply")
        assert read_state()["clicked"] == "Apply in dialog"
    assert numbers[0] != numbers[1]


def test_hung_program_is_read_by_vision_and_recovers(form):
    client, read_state = form
    os.kill(read_state()["process_id"], signal.SIGSTOP)
    try:
        assert "from pixels alone" in client("move", x=200, y=200)
        listing = client("screenshot", image="none")
        assert '"Compute"' in listing and "Sort Ascending" not in listing
    finally:
        os.kill(read_state()["process_id"], signal.SIGCONT)
    client("wait", text="Sort Ascending", timeout=30)


def test_qt_editor_text_is_exact_and_its_words_are_targets(tmp_path):
    (note := tmp_path / "notes.txt").write_text("Привет мир\nsecond line with several words\n")
    with start_virtual_desktop(f"featherpad {note}", tmp_path) as client:
        client("wait", text="Привет", timeout=30)
        assert "still on screen" in client.expect_error("wait", text="Привет", gone=True, timeout=0)
        assert 'button "New"' in client("find", target="New").splitlines()[1]
        client("click", target="several", count=2)
        assert "Confirmed" in client("type", text="two")
        client("click", target="Save")
        client("click", target="second", button="right")
        assert 'menuitem "Select All"' in client("click", target="Select All")  # no node is this menu's parent
        wait_until(lambda: note.read_text() == "Привет мир\nsecond line with two words\n")


def test_spreadsheet_cells_are_targets_by_address(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{0}"/>'.format
    namespaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table"))
    (sheet := tmp_path / "parts.fods").write_text(
        f'<?xml version="1.0"?><office:document {namespaces} office:mimetype="application/vnd.oasis.opendocument.spreadsheet">'
        f"<office:body><office:spreadsheet><table:table><table:table-row>{cell(4)}{cell(7)}</table:table-row>"
        "</table:table></office:spreadsheet></office:body></office:document>"
    )
    (settings := tmp_path / ".config/libreoffice/4/user/registrymodifications.xcu").parent.mkdir(parents=True)
    settings.write_text(
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Office.Common/Misc">'
        '<prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item></oor:items>'
    )
    with start_virtual_desktop(f"soffice --nologo {sheet}", tmp_path) as client:
        assert re.findall(r'cell "(\w+)"', client("wait", text="Sort Ascending", timeout=60)) == ["A1", "B1"]
        assert re.search(r'button "Bold" .* sure', client("find", target="Bold"))
        assert re.search(r'Changed:.*cell "B1" \S+ value="8"', client("type", target="B1", text="8", submit=True), re.S)
        assert re.search(r'cell "D5" \S+ value="12"', client("type", target="D5", text="=A1+B1", submit=True))
        assert "Confirmed" in client("type", target="A1", text="", clear=True)
        client("click", target="Save")
        wait_until(lambda: re.findall(r'office:value="(\d+)"', sheet.read_text()) == ["8", "8"])
