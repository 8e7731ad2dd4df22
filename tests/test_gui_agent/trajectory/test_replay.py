"""Records runs with real servers, and replays them."""

import asyncio
import json
import sys

from support.fake_provider import Provider, extract_text
from support.mcp_client import find_element_line
from support.processes import HEADLESS_ENV, run_cli

from gui_agent import Toolbox, Trajectory, create_default_server_entry
from gui_agent.servers.config import ServerEntry
from gui_agent.trajectory.events import StartEvent
from gui_agent.trajectory.recorder import Recorder
from model_clients import Call

ROWS_PAGE = """<body style="font: 16px sans-serif"><div style="margin: 9vh auto; width: 420px"><table cellpadding="8">
<script>for (const name of location.hash ? ['Lemon', 'Cherry'] : innerWidth < 1000 ? ['Melon', 'Lemon', 'Cherry'] : ['Cherry', 'Melon', 'Lemon'])
document.write(`<tr><td>${name}<td><button onclick="record('${name}')">Delete</button>`)</script></table>
<p><label>Reason <input onchange="record(this.value)"></label> <button onclick="record('done')">Finish</button></div>"""


def test_replay_with_vision_in_another_viewport(site, tmp_path):
    def delete_melon(request):
        lines = extract_text(request, 1).splitlines()
        melon_index = next(n for n, line in enumerate(lines) if '"Melon"' in line)
        _, x, y = find_element_line(extract_text(request, 1), "button", "Finish")
        steps = [{"tool": "type", "target": "Reason", "text": "stale"}, {"tool": "click", "x": x + 3, "y": y}]
        return [
            ("click", {"id": find_element_line(lines[melon_index + 1], "button", "Delete")[0]}),
            ("batch", {"steps": steps}),
        ]

    url = site.add_page(ROWS_PAGE)
    with Provider(("open", {"url": url}), delete_melon, ("click", {"target": "Nowhere"}), "Done.") as provider:
        arguments = "agent", "delete Melon", "--model", "openai:m", "--out", tmp_path
        assert run_cli(*arguments, env=HEADLESS_ENV | provider.env).returncode == 0
    assert site.records == ["Melon", "stale", "done"]
    with (tmp_path / "steps.jsonl").open("a") as file:
        file.write('{"type": "call", "na')  # truncated, as after SIGKILL
    replayed = run_cli("replay", tmp_path, "--play", "--sight", "pixels", "--viewport", "800x500")
    assert replayed.stdout == "Did 4 actions.\n" and site.records == ["Melon", "stale", "done"] * 2, replayed.stderr

    (tmp_path / "steps.jsonl").write_text((tmp_path / "steps.jsonl").read_text().replace(url, url + "#without"))
    stopped = run_cli("replay", tmp_path, "--play")
    assert stopped.returncode == 1 and "Stopped at action 2 of 4" in stopped.stderr and len(site.records) == 6


def record_calls(directory, server, *calls):
    """Returns the result events. A callable in `calls` builds a call from the previous outcome."""

    async def run_session():
        async with Toolbox({"clicksight": server}, yes=True) as toolbox:
            recorder, outcome = Recorder(toolbox, Trajectory(directory), lambda event: None), None
            recorder.emit_event(StartEvent(model="m", time="", tools=toolbox.tool_set))
            for call in calls:
                outcome = await recorder.execute_call(Call(*(call(outcome) if callable(call) else call)))

    asyncio.run(run_session())
    records = map(json.loads, (directory / "steps.jsonl").read_text().splitlines())
    return [record for record in records if record["type"] == "result"]


def test_replay_uses_the_surface_that_the_server_used(display, site, tmp_path):
    server = create_default_server_entry("--surface=both", "--headless").model_copy(update={"env": display.env})
    calls = [
        ("open", {"url": site.add_page("<p>Page")}),
        ("screenshot", {"surface": "desktop"}),
        ("move", {"x": 288, "y": 192}),
    ]
    record_calls(tmp_path / "run", server, *calls)
    expected = display.run_command("xdotool", "getmouselocation").split()[:2]
    display.run_command("xdotool", "mousemove", "5", "5")
    replayed = run_cli("replay", tmp_path / "run", "--play", "--yes", "--headless", env=display.env)
    assert replayed.stdout == "Did 2 actions.\n", replayed.stderr
    assert display.run_command("xdotool", "getmouselocation").split()[:2] == expected
    stopped = run_cli("replay", tmp_path / "run", "--play", "--surface", "browser")
    assert stopped.returncode == 1 and "surface='desktop'" in stopped.stderr


FAILING_OBSERVATION_SERVER = """
from clicksight.main import main
from gui_protocol.errors import ActionError
from gui_server.runtime import result_builder
report_screen = result_builder.report_screen
async def fail_after_click(context):
    state = await report_screen(context)
    if "Clicked" in state.title:
        raise ActionError("surface_error", "The capture failed.")
    return state
result_builder.report_screen = fail_after_click
main()
"""


def test_replay_repeats_scroll_by_phrase_and_click_with_failed_observation(site, tmp_path):
    page = """<body style="font: 16px sans-serif"><p>Unique paragraph</p>
    <button onclick="record('click'); document.title = 'Clicked'">Save</button><div id="late" onwheel="record('wheel')"></div>
    <script>setTimeout(() => late.innerHTML = '<p>Order history</p>', location.hash ? 2500 : 0)</script>"""
    arguments = ["-c", FAILING_OBSERVATION_SERVER, "serve", "--surface", "browser"]
    server = ServerEntry(command=sys.executable, args=arguments, env=HEADLESS_ENV)
    url = site.add_page(page)
    calls = [("open", {"url": url}), ("read", {}), ("scroll", {"target": "Order history", "amount": 1})]
    _, read, scroll, click = record_calls(tmp_path, server, *calls, ("click", {"target": "Save"}))
    assert json.dumps(read).count("Unique paragraph") == 1
    assert scroll["anchors"][""]["text"] == "Order history"
    assert click["is_error"] and click["steps"][0]["status"] == "completed"
    assert site.records == ["wheel", "click"]
    (tmp_path / "steps.jsonl").write_text((tmp_path / "steps.jsonl").read_text().replace(url, url + "#delayed"))
    replayed = run_cli("replay", tmp_path, "--play")
    assert replayed.stdout == "Did 3 actions.\n" and site.records == ["wheel", "click"] * 2, replayed.stderr


def test_computer_run_replays_in_another_viewport(site, tmp_path):
    def click_finish(outcome):
        return "computer", {
            "action": "left_click",
            "coordinate": find_element_line(outcome.text, "button", "Finish")[1:],
        }

    calls = [("open", {"url": site.add_page(ROWS_PAGE)}), ("computer", {"action": "screenshot"}), click_finish]
    record_calls(tmp_path, create_default_server_entry("--tools=computer", "--headless"), *calls)
    replayed = run_cli("replay", tmp_path, "--play", "--viewport", "800x500")
    assert replayed.stdout == "Did 2 actions.\n" and site.records == ["done"] * 2, replayed.stderr
