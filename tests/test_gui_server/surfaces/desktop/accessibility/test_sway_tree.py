"""The AT-SPI source on a headless sway, and the placement of trees in windows."""

import json
from contextlib import closing

from support.mcp_client import start_server
from support.processes import ROOT, wait_until
from support.wayland_display import WaylandDisplay

from grounding import Box, Point
from gui_server.surfaces.desktop.accessibility.atspi.sway_tree import drop_scaled_documents, place_window
from gui_server.surfaces.desktop.accessibility.tree import Layer, TreeNode

WINDOW_BOX = Box(200, 100, 900, 600)
STATUS_COMMAND = (
    "gdbus call --session --dest org.a11y.Bus --object-path /org/a11y/bus "
    "--method org.freedesktop.DBus.Properties.Get org.a11y.Status IsEnabled"
)


def test_floating_window_is_read_from_tree_unless_menu_is_open(tmp_path):
    with closing(WaylandDisplay(tmp_path)) as sway:
        sway.start_accessibility_bus()
        sway.run_command("swaymsg", 'for_window [title="Form"] floating enable')
        state_path = tmp_path / "state.json"
        with start_server("--surface", "desktop", env=sway.env) as client:
            client("windows")  # creates the seat's devices
            sway.start_program("/usr/bin/python3", ROOT / "tests/support/gtk_form.py", state_path)
            client("wait", text="Sort Ascending", timeout=60)  # an icon, whose name is only in the tree
            assert "Confirmed" in client("type", target="Width", text="640", clear=True)
            assert 'actual="abc"' in client.expect_error("type", target="Code", text="abcdef")
            assert json.loads(state_path.read_text())["width"] == "640"

            client("click", target="File")
            wait_until(lambda: "Sort Ascending" not in client("screenshot", image="none"), 60)
            client("press", keys="escape")
            client("wait", text="Sort Ascending", timeout=60)
            assert "true" in sway.run_command(*STATUS_COMMAND.split())
        wait_until(lambda: "false" in sway.run_command(*STATUS_COMMAND.split()))


def create_layer(title):
    return Layer(1, title, WINDOW_BOX, WINDOW_BOX)


def create_root(name):
    """Returns a window of 700×500 inside a shadow, which is narrower at the top."""
    parts = [TreeNode("title", "group", Box(26, 23, 726, 60)), TreeNode("body", "group", Box(26, 60, 726, 523))]
    return TreeNode(name, "group", Box(0, 0, 752, 552), name, children=parts)


def test_offset_excludes_shadow():
    layer = create_layer("Notes")
    assert place_window(layer, [layer], [create_root("Notes")]).offset == Point(174, 77)


def test_windows_of_equal_size_need_distinct_titles():
    layers, roots = [create_layer("First"), create_layer("Second")], [create_root("First"), create_root("Second")]
    assert place_window(layers[1], layers, roots).root.name == "Second"
    assert place_window(layers[1], layers, roots[:1]) is None
    assert place_window(layers[0], [layers[0]] * 2, [roots[0]] * 2) is None


def test_document_in_physical_pixels_is_left_to_vision():
    def create_container(role, document_box):
        return TreeNode("parent", role, Box(0, 80, 640, 360), children=[TreeNode("page", "viewport", document_box)])

    scaled_box = Box(0, 160, 1280, 720)
    assert drop_scaled_documents(create_container("group", scaled_box)).role == "canvas"
    for container in (create_container("group", Box(0, 80, 640, 360)), create_container("viewport", scaled_box)):
        assert [node.role for node in drop_scaled_documents(container).walk_nodes()] == [container.role, "viewport"]
