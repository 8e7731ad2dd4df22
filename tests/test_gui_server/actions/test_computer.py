"""Each action of Claude's computer-use tool, by what a page and an X program received."""

import base64
import io
import json
import re

import pytest
from PIL import Image
from support.mcp_client import find_element_line, find_red_dot, start_server
from support.processes import wait_until
from support.x_display import get_pressed_inputs, record_events

CLICKS = ("left_click", "middle_click", "right_click", "double_click", "triple_click")
PAGE = """<body style="user-select:none"><textarea style="position:fixed;left:600px;top:400px" aria-label=Notes></textarea>
<div style="position:fixed;left:295px;top:195px;width:11px;height:11px;background:red"></div><script>
const getModifiers = e => ['ctrl', 'shift', 'alt'].filter(name => e[name + 'Key']).join('+');
onmousedown = onmouseup = e => record([e.type, e.button, e.x, e.y, getModifiers(e)]);
ondblclick = onclick = e => e.detail > 1 && record([e.type, e.detail]);
oncontextmenu = e => e.preventDefault();
onmousemove = e => e.buttons && !window.moved && record(['dragging', window.moved = true]);
addEventListener('wheel', e => { e.preventDefault(); record(['wheel', e.deltaX, e.deltaY, e.x, e.y, getModifiers(e)]) }, {passive: false});
onkeydown = onkeyup = e => { if (e.target == document.body) record([e.type, e.key, getModifiers(e), e.timeStamp]) };
document.querySelector('textarea').onchange = e => record(['text', e.target.value]);</script>"""


def capture_image(client, **arguments):
    result = client.send_request("call_tool", "computer", arguments)
    return Image.open(io.BytesIO(base64.b64decode(result.content[1].data))).convert("RGB")


def test_every_action_in_the_browser(site):
    with start_server("--surface", "browser", "--tools", "computer") as client:

        def run_action(action, **arguments):
            site.records.clear()
            client("computer", action=action, **arguments)
            return [record for record in site.records if record[1] not in ("Shift", "Control", "Alt")]

        computer, opener = client.send_request("list_tools").tools
        assert (computer.name, opener.name) == ("computer", "open")
        assert len(computer.input_schema["properties"]["action"]["enum"]) == 17
        assert not re.search(r"anyOf|prefixItems|\$ref|null", json.dumps(computer.input_schema))
        client("open", url=site.add_page(PAGE))
        assert find_red_dot(capture_image(client, action="screenshot")) == (300, 200)
        assert find_red_dot(capture_image(client, action="zoom", region=[250, 150, 350, 250])) == pytest.approx(
            (201, 201), abs=1
        )

        def build_click_events(button, x, y, modifiers=""):
            return [["mousedown", button, x, y, modifiers], ["mouseup", button, x, y, modifiers]]

        for button, action in enumerate(CLICKS[:3]):
            assert run_action(action, coordinate=[100 * button + 20, 50]) == build_click_events(
                button, 100 * button + 20, 50
            )
        assert ["dblclick", 2] in run_action("double_click", coordinate=[50, 90])
        assert run_action("triple_click", coordinate="[150, 90]")[-1] == ["click", 3]
        assert run_action("mouse_move", coordinate=[70, 80]) == []
        assert client("computer", action="cursor_position").endswith("X=70,Y=80")
        assert (
            run_action("left_click", text="shift")
            == run_action("left_click", key="Shift_L")
            == build_click_events(0, 70, 80, "shift")
        )
        assert run_action("scroll", scroll_direction="up", scroll_amount=2, text="alt") == [
            ["wheel", 0, -200, 70, 80, "alt"]
        ]
        assert run_action("scroll", scroll_direction="right", scroll_amount=1, coordinate=[9, 9]) == [
            ["wheel", 100, 0, 9, 9, ""]
        ]
        assert run_action("left_mouse_down") == build_click_events(0, 9, 9)[:1]
        assert run_action("mouse_move", coordinate=[200, 100]) == [["dragging", True]]
        assert run_action("left_mouse_up") == build_click_events(0, 200, 100)[1:]
        dragged = run_action("left_click_drag", start_coordinate=[20, 30], coordinate=[400, 300])
        assert dragged == [build_click_events(0, 20, 30)[0], build_click_events(0, 400, 300)[1]]
        pressed = run_action("key", text="Return KP_5 ctrl+bracketleft Page_Down BackSpace eacute ISO_Left_Tab")
        keys = [event[1:3] for event in pressed if event[0] == "keydown"]
        assert keys == [
            ["Enter", ""],
            ["5", ""],
            ["[", "ctrl"],
            ["PageDown", ""],
            ["Backspace", ""],
            ["é", ""],
            ["Tab", "shift"],
        ]
        run_action("left_click", coordinate=[20, 20])
        down, up = run_action("hold_key", text="Right", duration=0.3)
        assert (down[1], up[:2]) == ("ArrowRight", ["keyup", "ArrowRight"]) and up[3] - down[3] >= 290
        run_action(
            "left_click", coordinate=find_element_line(client("computer", action="screenshot"), "field", "Notes")[1:]
        )
        run_action("type", text="a<b 中文\n2")
        assert ["text", "a<b 中文\n2"] in run_action("left_click", coordinate=[20, 20])
        assert capture_image(client, action="wait", duration=0.1).size == (1280, 720)

        site.records.clear()
        assert "needs `coordinate`" in client.expect_error("computer", action="mouse_move")
        assert "1280×720" in client.expect_error("computer", action="left_click", coordinate=[1280, 5])
        assert "left_click" in client.expect_error("computer", action="click", coordinate=[5, 5])
        assert site.records == []


def test_every_action_on_the_desktop(display, tmp_path):
    with record_events(display, tmp_path) as events:
        with start_server("--surface", "desktop", "--tools", "computer", env=display.env) as client:

            def run_action(action, kinds=("down",), **arguments):
                before = len(events())
                client("computer", action=action, **arguments)
                return [event[1:] for event in events()[before:] if event[0] in kinds]

            assert [tool.name for tool in client.send_request("list_tools").tools] == ["computer"]
            dot = find_red_dot(capture_image(client, action="screenshot"))
            assert find_red_dot(capture_image(client, action="zoom", region=[240, 144, 336, 240])) == pytest.approx(
                (204, 202), abs=3
            )
            for action, buttons in zip(CLICKS, ([1], [2], [3], [1, 1], [1, 1, 1]), strict=True):
                assert run_action(action, coordinate=dot) == [[button, 300, 200, 0] for button in buttons]
            run_action("mouse_move", coordinate=[96, 48])
            assert client("computer", action="cursor_position").endswith("X=96,Y=48")
            assert run_action("left_click", text="ctrl+shift") == [[1, 100, 50, 5]]
            assert run_action("scroll", scroll_direction="up", scroll_amount=2, text="ctrl") == [[4, 100, 50, 4]] * 2
            assert run_action("left_mouse_down", ("down", "up")) == [[1, 100, 50, 0]]
            assert len(run_action("mouse_move", ("move",), coordinate=[480, 240])) > 5
            assert run_action("left_mouse_up", ("down", "up")) == [[1, 500, 250, 0]]
            dragged = run_action(
                "left_click_drag", ("down", "up"), start_coordinate=[96, 96], coordinate=[192, 48], text="shift"
            )
            assert dragged == [[1, 100, 100, 1], [1, 200, 50, 1]]
            assert [key[:2] for key in run_action("key", ("key",), text="ctrl+Page_Up")] == [[0xFFE3, 0], [0xFF55, 4]]
            assert [key[:2] for key in run_action("type", ("key",), text="aB")] == [[97, 0], [0xFFE1, 0], [98, 1]]
            down, up = run_action("hold_key", ("key", "key up"), text="Shift_L", duration=0.3)
            assert up[2] - down[2] >= 290
            assert "Waited 0.1 s" in client("computer", action="wait", duration=0.1)
            assert get_pressed_inputs(display) == "0 0"
            run_action("left_mouse_down")
            assert get_pressed_inputs(display) == "0 256"
        wait_until(lambda: events()[-1][0] == "up")
