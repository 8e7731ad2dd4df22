"""Desktop and Browser from Python, and the manual's examples."""

import asyncio
import inspect
import re
import subprocess
import sys

import playwright.async_api
import pytest
from PIL import Image
from support.processes import HEADLESS_ENV, ROOT, wait_until

from gui_server import ActionError, Browser, Desktop
from gui_server.actions.base import ACTION_CLASSES
from gui_server.surfaces.browser.tabs.repaint_counter import RepaintCounter


def extract_examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_python(code, directory):
    process = subprocess.run(
        [sys.executable, "-c", code], cwd=directory, env=HEADLESS_ENV, capture_output=True, text=True, timeout=120
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_documented_script_examples_run(site, tmp_path):
    desktop, browser = extract_examples("docs/scripts.md")
    assert run_python(f"{desktop}\nimport os; print('DISPLAY' in os.environ)", tmp_path) == "False\n"
    assert Image.open(tmp_path / "sum.png").size == (1280, 720)
    assert "Pay now" in run_python(browser.replace("http://localhost:8000/", site.get_url("")), tmp_path)
    assert [site.records[0][name] for name in ("customer", "country", "gift")] == ["陳美玲", "Japan", "on"]


@pytest.mark.parametrize("page", ["README.md", "README.zh-TW.md", "docs/python.md"])
def test_documented_parsing_examples_run(page, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / "shot.png").symlink_to(ROOT / "docs/demo.png")
    assert run_python(f"{extract_examples(page)[0]}\nprint(best.element.id)", tmp_path).split()[-1].isdigit()


def test_scripts_use_screenshot_coordinates_inside_a_running_event_loop(site):
    html = "<p>First line</p><button style='margin:900px 1500px 0' onclick='record(1)'>Far</button><p>Last line"

    async def run_script():
        with Browser(headless=True, size=(1920, 1080)) as browser:
            browser.open(site.add_page(html))
            far = browser.find("Far")[0]
            assert far.element in browser.elements() and far.point.x < browser.screenshot().width == 1365
            browser.click(far.point)
            assert browser.read().splitlines() == ["First line", "Far", "Last line"]
            assert [window.active for window in browser.windows().values()] == [True]
            with pytest.raises(ActionError, match="button"):
                browser.click("Far", button="fourth")

    asyncio.run(run_script())
    assert site.records == [1]
    with pytest.raises(ActionError, match="not both"):
        Browser(cdp="http://127.0.0.1:1", profile="p")


def test_documented_signatures_match_methods_and_action_fields():
    table = "\n".join(
        line.split("|")[1] for line in (ROOT / "docs/scripts.md").read_text().splitlines() if line[:1] == "|"
    )
    signatures = dict(re.findall(r"`(\w+)\(([\w, ]*)\)`", table))
    assert {"click", "find", "switch", "close_window", "open", "drag", "wait"} <= set(signatures)
    for name, documented in signatures.items():
        parameters = list(inspect.signature(getattr(Browser, name)).parameters.values())[1:]
        assert [parameter.name for parameter in parameters] == re.findall(r"\w+", documented), name
        assert getattr(Desktop, name) is getattr(Browser, name)
        fields = ACTION_CLASSES[name].model_fields if name in ACTION_CLASSES else {}
        for parameter in parameters:
            if parameter.name in fields and not fields[parameter.name].is_required():
                assert parameter.default == fields[parameter.name].default, (name, parameter.name)


def test_popup_is_usable_after_chromium_rejects_its_attachment(site, monkeypatch):
    popup = site.add_page("<button onclick=\"record('finished')\">Finish</button>")
    start_screencast, rejections = RepaintCounter.start_screencast, []

    async def reject_once(counter):
        if not rejections:
            rejections.append(counter)
            raise playwright.async_api.Error("Not attached to an active page")
        await start_screencast(counter)

    with Browser(headless=True) as browser:
        browser.open(site.add_page(f"<button onclick=\"window.open('{popup}')\">Begin</button>"))
        monkeypatch.setattr(RepaintCounter, "start_screencast", reject_once)
        browser.click("Begin")
        browser.wait("Finish")
        browser.click("Finish")
        wait_until(lambda: site.records == ["finished"])
    assert len(rejections) == 1
