"""The platform-neutral conversion from trees to elements: roles, occlusion and the check against pixels."""

import numpy as np
import pytest

from grounding import Box
from gui_server.surfaces.desktop.accessibility.macos_ax import convert_attributes
from gui_server.surfaces.desktop.accessibility.pixel_probe import CaptureProbe
from gui_server.surfaces.desktop.accessibility.snapshot import build_snapshot, match_roots
from gui_server.surfaces.desktop.accessibility.tree import Layer, TreeNode
from gui_server.surfaces.desktop.accessibility.uia import Property, convert_properties
from gui_server.surfaces.desktop.monitor_layout import MonitorLayout

SCREEN = Box(0, 0, 600, 400)
LAYOUT = MonitorLayout(SCREEN, (600, 400), (SCREEN,))
WINDOW = Layer(1, "Editor", Box(0, 0, 400, 300), Box(0, 20, 400, 300), 7, is_active=True)
BUTTON_BOXES = [Box(10 + 60 * index, 40, 60 + 60 * index, 70) for index in range(6)]


def create_node(role, box, name="", *children, **options):
    return TreeNode(f"{role} {name} {box}", role, box, name, children=children, **options)


def create_root(*children):
    return create_node("group", WINDOW.client_box, "Editor", *children)


def create_buttons(dy=0):
    return [create_node("button", box.apply_offset(0, dy), f"B{index}") for index, box in enumerate(BUTTON_BOXES)]


def take_snapshot(layers, roots, drawn_boxes):
    pixels = np.full((400, 600, 3), 240, np.uint8)
    for box in drawn_boxes:
        pixels[box.add_margin(-6, -6).slices][:, ::3] = 0
    return build_snapshot(layers, match_roots(layers, roots), LAYOUT, CaptureProbe(LAYOUT, pixels))


def list_elements(snapshot):
    return {node.element.text: node.element for node in snapshot.nodes}


def test_covered_control_is_omitted_and_partly_covered_one_is_clicked_on_its_visible_part():
    cover = Layer(2, "Other", Box(90, 0, 500, 200), Box(90, 20, 500, 200))
    snapshot = take_snapshot([cover, WINDOW], [create_root(*create_buttons())], BUTTON_BOXES)
    assert {name: element.point for name, element in list_elements(snapshot).items()} == {
        "B0": (35, 55),
        "B1": (80, 55),
    }
    assert snapshot.uncovered_regions == [cover.box]


@pytest.mark.parametrize("dy", [15, 100], ids=["cut through", "blank"])
def test_tree_whose_boxes_contradict_pixels_is_left_to_vision(dy):
    snapshot = take_snapshot([WINDOW], [create_root(*create_buttons(dy))], BUTTON_BOXES)
    assert (snapshot.nodes, snapshot.uncovered_regions) == ([], [SCREEN])


def test_logical_window_coordinates_are_mapped_to_scaled_display():
    root = create_node("group", Box(0, 0, 200, 140), "Editor", create_node("button", Box(5, 10, 30, 25), "Save"))
    assert list_elements(take_snapshot([WINDOW], [root], BUTTON_BOXES))["Save"].box == BUTTON_BOXES[0]


def test_popup_lists_only_the_menu_that_fits_it():
    popup = Layer(3, "", Box(10, 70, 130, 130), Box(10, 70, 130, 130), 7, is_popup=True)
    rows = [Box(10, 70 + 30 * index, 130, 100 + 30 * index) for index in range(3)]
    closed = create_node("menu", BUTTON_BOXES[1], "Edit", *(create_node("menuitem", box, "Stale") for box in rows))
    opened = create_node(
        "menu", BUTTON_BOXES[0], "File", *(create_node("menuitem", b, f"Item {b.y1}") for b in rows[:2])
    )
    elements = list_elements(take_snapshot([popup, WINDOW], [create_root(closed, opened)], BUTTON_BOXES + rows))
    assert {name: element.window for name, element in elements.items()} == {
        "Item 70": "File menu",
        "Item 100": "File menu",
        "Edit": "Editor",
        "File": "Editor",
    }


def test_canvas_is_left_to_vision_and_password_is_masked():
    canvas, states = create_node("canvas", Box(10, 100, 300, 280)), frozenset(["editable", "secret"])
    field = create_node("field", BUTTON_BOXES[0], "Password", value="hunter2", states=states)
    snapshot = take_snapshot([WINDOW], [create_root(canvas, field)], [canvas.box])
    assert snapshot.uncovered_regions == [canvas.box]
    assert list_elements(snapshot)["Password"].value == "•" * 7


def describe_node(node):
    (element,) = list_elements(take_snapshot([WINDOW], [create_root(node)], BUTTON_BOXES)).values()
    return element.kind, element.text, element.value, element.states


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"CONTROL_TYPE": 50000, "IS_ENABLED": False}, ("button", "Name", None, ["disabled"])),
        ({"CONTROL_TYPE": 50000, "HAS_TOGGLE_PATTERN": True, "TOGGLE_STATE": 1}, ("button", "Name", None, ["checked"])),
        ({"CONTROL_TYPE": 50013, "IS_SELECTED": True}, ("radio", "Name", None, ["checked"])),
        ({"CONTROL_TYPE": 50030, "HAS_VALUE_PATTERN": True, "IS_READ_ONLY": False, "VALUE": "a\r\nb"}, ("field", "Name", "a\nb", [])),
        ({"CONTROL_TYPE": 50003, "HAS_VALUE_PATTERN": True, "IS_READ_ONLY": False, "VALUE": "A4"}, ("select", "Name", "A4", [])),
        ({"CONTROL_TYPE": 50029, "NAME": '"B" 3', "HAS_GRID_ITEM_PATTERN": True, "HAS_VALUE_PATTERN": True, "VALUE": "7"}, ("cell", "B3", "7", [])),
    ],
)  # fmt: skip
def test_uia_properties_become_elements(properties, expected):
    defaults = dict.fromkeys(Property.__members__) | {"NAME": "Name", "IS_ENABLED": True, "IS_READ_ONLY": True}
    defaults |= {"TOGGLE_STATE": 2, "EXPAND_COLLAPSE_STATE": 3, "BOUNDING_RECTANGLE": (10.0, 40.0, 50.0, 30.0)}
    node = convert_properties({Property[k]: v for k, v in (defaults | properties).items()}, "66/0")
    assert (node.node_id, describe_node(node)) == ("66/0", expected)  # it has no runtime id


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"AXRole": "AXCheckBox", "AXTitle": "Wrap", "AXValue": 1}, ("checkbox", "Wrap", None, ["checked"])),
        ({"AXRole": "AXRadioButton", "AXSubrole": "AXTabButton", "AXTitle": "General", "AXValue": 1}, ("tab", "General", None, ["selected"])),
        ({"AXRole": "AXStaticText", "AXValue": "Ready"}, ("text", "Ready", None, [])),
        ({"AXRole": "AXButton", "AXDescription": "Share", "AXEnabled": False}, ("button", "Share", None, ["disabled"])),
        ({"AXRole": "AXTextField", "AXDescription": "Search", "AXValue": "maps"}, ("field", "Search", "maps", [])),
        ({"AXRole": "AXSlider", "AXTitle": "Volume", "AXValue": 0.5}, ("slider", "Volume", "0.5", [])),
    ],
)  # fmt: skip
def test_ax_attributes_become_elements(attributes, expected):
    node = convert_attributes("1", attributes | {"AXPosition": (10.0, 40.0), "AXSize": (50.0, 30.0)}, is_settable=True)
    assert describe_node(node) == expected
