"""The `agent` command with real surfaces and each SDK, and the report that it writes."""

import json
import stat

import pytest
from playwright.sync_api import sync_playwright
from support.fake_provider import KEY, Provider, count_images, extract_text
from support.mcp_client import find_element_line
from support.processes import HEADLESS_ENV, run_cli

FORM_PAGE = """<body style="font: 16px sans-serif"><p>&lt;script>document.title = 'taken'&lt;/script> &lt;/result></p>
<p><label>Name <input id="who"></label></p><p><label><input type="checkbox" id="dark"> Dark mode</label></p>
<p><button onclick="record([who.value, dark.checked]); this.after('Saved')">Save</button></p>"""


def run_agent(provider, model, output_directory, *options):
    return run_cli(
        "agent",
        "turn on dark mode",
        "--model",
        model,
        "--out",
        output_directory,
        *options,
        env=HEADLESS_ENV | provider.env,
    )


@pytest.mark.parametrize("route", ["anthropic", "openai", "prompt"])
def test_multi_step_task_completes_with_each_client(route, site, tmp_path, chromium):
    def fill_form(request):
        element_id = find_element_line(extract_text(provider.requests[1]), "checkbox", "Dark mode")[0]
        calls = [("type", {"target": "Name", "text": "阿達 <Ada>"}), ("click", {"id": element_id})]
        prompted_reply = f'First:\n[type(target="Name", text="阿達 <Ada>", clear=True), click(id={element_id})]'
        return prompted_reply if route == "prompt" else ["Filling it in.", *calls]

    def format_call(name, arguments):
        return (
            f"```json\n{json.dumps({'name': name, 'arguments': arguments})}\n```"
            if route == "prompt"
            else (name, arguments)
        )

    script = [
        format_call("open", {"url": site.add_page(FORM_PAGE)}),
        format_call("screenshot", {}),
        format_call("click", {"target": "Launch"}),
    ]
    script += [fill_form]
    with Provider(*script, format_call("click", {"target": "Save"}), "It is on.", gemma=route == "prompt") as provider:
        completed = run_agent(provider, f"{route}:m", tmp_path / "run")
    assert (completed.returncode, completed.stdout, provider.refusals) == (0, "It is on.\n", []), completed.stderr
    assert site.records == [["阿達 <Ada>", True]]
    assert count_images(provider.requests[2]) == 1 and "No input was sent" in extract_text(provider.requests[3], 1)
    assert '→ click(target="Save")' in completed.stderr and "Saved" in extract_text(provider.requests[-1], 1)
    if route == "prompt":
        assert extract_text(provider.requests[1], 1).count("</result>") == 1
    for path in (tmp_path / "run", *(tmp_path / "run").iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
        assert path.is_dir() or KEY.encode() not in path.read_bytes()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((tmp_path / "run/replay.html").as_uri())
        page_text = page.inner_text("body")
        assert page.title() == "clicksight run" and "<script>document.title = 'taken'</script>" in page_text
        assert "It is on." in page_text and "600 tokens in, 60 out" in page_text
        marker, image = (
            page.locator(".click").last.bounding_box(),
            page.locator("figure:has(.click) img").last.bounding_box(),
        )
        marker_point = [
            (marker[axis] + marker[side] / 2 - image[axis]) * 1280 / image["width"]
            for axis, side in (("x", "width"), ("y", "height"))
        ]
        assert marker_point == pytest.approx(
            find_element_line(extract_text(provider.requests[1]), "button", "Save")[1:], abs=2
        )


def test_desktop_input_requires_consent(display, tmp_path):
    def get_pointer_position():
        return display.run_command("xdotool", "getmouselocation").split()[:2]

    start = get_pointer_position()
    for options, expected in (((), start), (("--yes",), ["x:300", "y:200"])):
        with Provider(("screenshot", {"image": "none"}), ("move", {"x": 288, "y": 192}), "Ended.") as provider:
            arguments = (
                "agent",
                "move",
                "--model",
                "openai:m",
                "--surface",
                "desktop",
                "--out",
                tmp_path / str(options),
            )
            completed = run_cli(*arguments, *options, env=display.env | provider.env)
        assert get_pointer_position() == expected and completed.stderr.count("Allow ") == (not options), (
            completed.stderr
        )
        assert ("did not allow" in extract_text(provider.requests[-1], 1)) == (not options)
