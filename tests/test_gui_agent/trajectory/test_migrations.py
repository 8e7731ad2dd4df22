"""Derives format 2 steps from the result text of format 1."""

import json

import pytest

from gui_agent import AgentError
from gui_agent.trajectory.storage import read_events

OBSERVATION_FAILURE = "That was done, but looking afterwards failed. Timeout."
PRESS = {"tool": "press", "keys": "a"}


def upgrade_call(directory, name, arguments, text, anchors=None):
    records = [
        {"type": "start", "format": 1, "model": "m", "time": ""},
        {"type": "call", "name": "screenshot", "arguments": {"surface": "desktop"}},
        {"type": "result", "text": "desktop 800×600", "is_error": False, "seconds": 0, "looked": True},
        {"type": "call", "name": name, "arguments": arguments},
        {"type": "result", "text": text, "is_error": ": " in text, "seconds": 0, "anchors": anchors or {}},
    ]
    (directory / "steps.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return read_events(directory)[-1]


@pytest.mark.parametrize(
    ("name", "arguments", "text", "expected_surfaces"),
    [
        ("click", {"id": "[3]", "x": None}, f"desktop: Clicked.\n{OBSERVATION_FAILURE}", ["desktop"]),
        ("click", {"id": 3, "x": 1}, "desktop: Give the place in exactly one way.", []),
        (
            "batch",
            {"steps": [PRESS, {"tool": "open", "url": "a"}, PRESS]},
            "browser 8×6",
            ["desktop", "browser", "browser"],
        ),
        ("batch", {"steps": json.dumps([PRESS, PRESS])}, "desktop: Step 2 of 2 failed, and", ["desktop"]),
        (
            "batch",
            {"steps": [{"tool": "press", "surface": "browser", "args": {"keys": "a"}}]},
            "desktop 8×6",
            ["desktop"],
        ),
        ("convert_time", {}, "12 o'clock", []),
    ],
)
def test_completed_steps_and_surfaces_are_recovered(name, arguments, text, expected_surfaces, tmp_path):
    assert [step.call.surface for step in upgrade_call(tmp_path, name, arguments, text).steps] == expected_surfaces


def test_anchor_fields_and_keys_are_renamed(tmp_path):
    anchors = {"1.": {"point": [1, 2], "namesakes": 3, "nth": 2}}
    event = upgrade_call(tmp_path, "batch", {"steps": [{"tool": "click", "id": 4}]}, "desktop 800×600", anchors)
    assert (event.anchors[""].duplicate_count, event.anchors[""].duplicate_index) == (3, 2)


def test_malformed_arguments_name_the_line(tmp_path):
    with pytest.raises(AgentError, match="line 5"):
        upgrade_call(tmp_path, "batch", {"steps": [7]}, "desktop 800×600")
