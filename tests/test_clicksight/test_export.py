"""Records runs, exports them as pytest scripts, and runs those scripts."""

import ast
import subprocess
import sys

import pytest
from support.fake_provider import Provider, extract_text
from support.mcp_client import find_element_line
from support.processes import HEADLESS_ENV, ROOT, run_cli

from clicksight.export.assertions import build_assertions
from clicksight.export.statements import StatementBuilder
from gui_agent.trajectory.events import Anchor, ScreenChanges
from gui_protocol.results import StepCall

NAME = 'O\'Hara "\\" ); import os #'
PAGE = """<body style="font: 16px sans-serif"><div style="margin: 9vh auto; width: 420px"><h1>Basket</h1><table cellpadding=8>
<tr><td>Cherry<td><button onclick="removeRow(this)">Delete</button><tr><td>Melon<td><button onclick="removeRow(this)">Delete</button></table>
<p><label>Name <input id=who></label><p><label>Password <input id=key type=password></label>
<p><button onclick="record([who.value, key.value]); total.textContent = 'Total: 5'; clock.textContent = new Date().toISOString()">Finish</button>
<p id=total></p><p id=clock></div>
<script>function removeRow(button) { record(button.closest('tr').cells[0].textContent); button.closest('tr').remove(); }</script>"""


def run_script(path):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--import-mode=importlib", path.name]
    return subprocess.run(
        command,
        cwd=path.parent,
        env=HEADLESS_ENV | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


def test_exported_script_passes_at_another_size_and_fails_on_broken_app(site, tmp_path):
    def act_by_id_and_point(request):
        text = extract_text(request, 1)
        return [
            ("click", {"id": find_element_line(text.partition('"Melon"')[2], "button", "Delete")[0]}),
            ("type", {"id": find_element_line(text, "field", "Name")[0], "text": NAME}),
            ("type", {"target": "Password", "text": "{{KEY}}"}),
            ("screenshot", {}),
        ]

    def click_point(request):
        _, x, y = find_element_line(extract_text(provider.requests[-1]).rpartition("Typed")[2], "button", "Finish")
        return "click", {"x": x + 3, "y": y}

    url, script = site.add_page(PAGE), tmp_path / "test_basket.py"
    (tmp_path / "secrets.env").write_text("KEY=correct-horse-42\n")
    with Provider(("open", {"url": url}), act_by_id_and_point, click_point, "Done.") as provider:
        arguments = "agent", "Go.", "--model", "openai:m", "--out", "run", "--secrets", "secrets.env"
        completed = run_cli(*arguments, env=HEADLESS_ENV | provider.env, cwd=tmp_path)
    expected_records = ["Melon", [NAME, "correct-horse-42"]]
    assert site.records == expected_records, completed.stderr
    options = "--viewport", "800x600", "--allow-origin", (origin := url.rpartition("/")[0])
    assert run_cli("replay", "run", "--export", script, *options, cwd=tmp_path).returncode == 0
    assert "exists" in run_cli("replay", "run", "--export", script, cwd=tmp_path).stderr
    source = script.read_text()
    assert "correct-horse" not in source and "WINDOW_SIZE = (800, 600)" in source
    assert f'allow_origins=["{origin}"]' in source
    assert source.partition("def test_recorded_run(browser):\n")[2].replace("    ", "").splitlines() == [
        f'browser.open("{url}")',
        'browser.expect("Basket").to_be_visible()',
        'browser.click("Delete in the row of Melon")',
        'browser.expect("Melon").to_be_gone()',
        f'browser.type({NAME!r}, into="Name")',
        'browser.type("{{KEY}}", into="Password")',
        'browser.click(find_point(browser, "Finish", 3, 0))',
        'browser.expect("Total: 5").to_be_visible()',
    ]
    completed = run_script(script)
    assert completed.returncode == 0 and site.records == expected_records * 2, completed.stdout

    site.pages["/" + url.rpartition("/")[2]] = PAGE.replace("Total: 5", "Total: 50")
    script.write_text(source.replace('expect("Total: 5")', 'expect("Total: 5", timeout=0.2)'))
    completed = run_script(script)
    assert completed.returncode == 1 and '"Total: 5" is not visible' in completed.stdout


@pytest.mark.parametrize("tool_set", ["default", "computer"])
def test_format_1_run_is_exported(tool_set, tmp_path):
    completed = run_cli(
        "replay", ROOT / "tests/fixtures/formats/v1/run" / tool_set, "--export", tmp_path / "test_old.py"
    )
    source = (tmp_path / "test_old.py").read_text()
    assert ast.parse(source) and 'browser.type("Ada"' in source and "no assertion" in completed.stderr


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("scroll", {"target": "List", "amount": 2}, 'desktop.scroll(amount=2, over="List")'),
        ("click", {"id": 4, "count": 2}, 'desktop.click("the second Edit", count=2)'),
        ("drag", {"target": "A", "to_x": 5, "to_y": 6}, 'desktop.drag("A", (5, 6))'),
        ("windows", {"close": 2}, "desktop.close_window(2)"),
        ("computer", {"action": "wait", "duration": 1}, "time.sleep(1)"),
        ("computer", {"action": "key", "text": "Tab", "repeat": 2}, 'desktop.press("Tab Tab")'),
        (
            "drag",
            {"target": "A", "to_target": "B", "modifiers": "ctrl"},
            'desktop.execute_action(DragAction(modifiers="ctrl", target=PhraseTarget("A"), destination=PhraseTarget("B")))',
        ),
    ],
)
def test_step_becomes_method_call(tool, arguments, expected):
    anchor = Anchor(point=(0, 0), kind="button", text="Edit", duplicate_count=2, duplicate_index=1)
    assert (
        StatementBuilder().build_statement(StepCall(tool, tool, arguments, "desktop"), {"target": anchor}) == expected
    )


def test_assertions_omit_transient_and_volatile_text():
    changes = [
        ScreenChanges(appeared=["Please wait", "Saving…", "At 12:30", "Order 8f3a9c21"]),
        ScreenChanges(appeared=["Saved"], removed=["Please wait"], values=[("Sum", "12")]),
    ]
    assert build_assertions("browser", changes, [], [], "click") == [
        'browser.expect("Saved").to_be_visible()',
        'browser.expect("Sum").to_have_value("12")',
    ]
