import shutil

from pydantic import TypeAdapter
from support.mcp_client import start_server

from grounding.weights import BUNDLED_DIRECTORY
from gui_protocol.results import RESULT_META_KEY, CallResult
from gui_server import Browser


def test_typed_result_has_status_and_screenshot_coordinates_on_portrait_screen(site):
    page = "<button style='position:fixed;left:400px;top:1500px;width:200px;height:100px' onclick='record(1)'>Save</button>"
    steps = [{"tool": "open", "url": site.add_page(page)}] + [
        {"tool": "click", "target": name} for name in ("Save", "Delete", "Save")
    ]
    with start_server("--surface", "browser", "--viewport", "1080x1920") as client:
        response = client.send_request("call_tool", "batch", {"steps": steps}, meta={RESULT_META_KEY: True})
        assert client.capture_image().size == (768, 1365)
        assert RESULT_META_KEY not in (client.send_request("call_tool", "windows", {}).meta or {})
    result = TypeAdapter(CallResult).validate_python(response.meta[RESULT_META_KEY])
    assert [step.status for step in result.steps] == ["completed", "completed", "refused", "skipped"]
    assert (response.is_error, result.failure.code, site.records) == (True, "target_not_found", [1])
    target = result.steps[1].targets["target"]
    assert (target.point, target.element.text) == ((355, 1102), "Save")


def test_option_selection_uses_custom_locator_weights(site, tmp_path, monkeypatch):
    from grounding import Screen

    shutil.copy(BUNDLED_DIRECTORY / "locator.json", tmp_path)
    directories, locate = [], Screen.locate
    monkeypatch.setattr(
        Screen, "locate", lambda screen, *a: (directories.append(screen.weights), locate(screen, *a))[1]
    )
    with Browser(headless=True, weights=tmp_path) as browser:
        browser.open(
            site.add_page(
                "<label>Size <select onchange='record(this.value)'><option>Small<option>Large</select></label>"
            )
        )
        browser.type("the Large option", into="Size")
    assert site.records == ["Large"]
    assert len(directories) > 1 and set(directories) == {tmp_path}
