import pytest

from gui_protocol.errors import ActionError
from gui_server.actions.registry import get_action_classes, parse_call
from gui_server.settings import ServerSettings

SETTINGS = ServerSettings()
VALID_ARGUMENTS = {
    "click": {"x": 3.0, "y": 4.0, "count": 2},
    "scroll": {"target": "List", "direction": "up"},
    "drag": {"id": 3, "to_target": "Trash"},
    "type": {"text": "", "id": 3, "clear": True},
    "wait": {"text": "Saved", "gone": True},
    "windows": {"close": 2},
}


@pytest.mark.parametrize(
    "step",
    [
        {"tool": "click", "surface": "browser", "target": "Save"},
        {"tool": "click", "surface": "browser", "arguments": {"target": "Save"}},
        {"name": "click", "surface": "browser", "args": {"target": "Save", "surface": None}},
        {"action": "click", "arguments": {"target": "Save", "surface": "browser"}},
    ],
)
def test_batch_step_keeps_surface_in_every_form(step):
    (parsed,) = parse_call("batch", {"surface": "desktop", "steps": [step]}, SETTINGS)
    assert (parsed.action.surface, parsed.tool, parsed.arguments) == ("browser", "click", {"target": "Save"})


@pytest.mark.parametrize(("tool", "arguments"), VALID_ARGUMENTS.items())
def test_flat_arguments_round_trip(tool, arguments):
    (step,) = parse_call(tool, arguments, SETTINGS)
    assert isinstance(step.action, get_action_classes(SETTINGS)[tool])
    assert step.arguments == arguments


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"tool": "press", "keys": "ctrl+nosuchkey"}, "nosuchkey"),
        ({"tool": "drag", "id": 1}, "`to_target`"),
        ({"tool": "click", "id": 1, "target": "Save"}, "exactly one way"),
        ({"tool": ["click"]}, "`tool` must be one of"),
    ],
)
def test_invalid_step_rejects_whole_batch(step, expected):
    with pytest.raises(ActionError, match=f"step 2 is invalid.*{expected}"):
        parse_call("batch", {"steps": [{"tool": "click", "id": 1}, step]}, SETTINGS)
