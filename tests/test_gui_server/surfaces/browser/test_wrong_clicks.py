"""A page changes between observation and click. experiments/wrong-clicks runs more cases."""

import json
import subprocess
import sys

import pytest
from support.mcp_client import find_element_line, start_server
from support.processes import HEADLESS_ENV, ROOT, wait_until

ADD_OVERLAY = (
    "document.body.insertAdjacentHTML('beforeend', `<div id=cover style='position:fixed;inset:0;background:{}'></div>`)"
)
MUTATIONS = {
    "dark backdrop": ADD_OVERLAY.format("#0008"),
    "light backdrop": ADD_OVERLAY.format("#fff9"),
    "covered on hover": f"pay.onpointerover = () => {ADD_OVERLAY.format('#eee')}",
    "dimmed on hover": f"pay.onpointerover = () => {ADD_OVERLAY.format('#0006')}",
    "removed on hover, leaving a heading": "pay.onpointerover = () => pay.remove()",
    "row recycled": "entry.textContent = 'Invoice 2077'; pay.id = 'other'",
    "removed, leaving a heading": "pay.remove()",
    "copied": "const copy = pay.cloneNode(true); copy.id = 'copy'; pay.before(copy, ' ')",
}


@pytest.fixture(scope="module", params=["auto", "pixels"])
def client(request):
    with start_server("--surface", "browser", "--sight", request.param) as client:
        client.sight = request.param
        yield client


def create_mutating_page(site, change):
    """Returns the URL of a page that runs `change` once the test sets `site.pages["/go"]` to "now"."""
    site.pages["/go"] = ""
    return site.add_page(f"""<body style="font:16px sans-serif;margin:40px"><h2>Pay now</h2>
        <p><span id=entry>Invoice 1042</span> <button id=pay style="margin-left:60px;padding:6px 14px">Pay now</button>
        <script>addEventListener('pointerdown', e => record(e.target.id), true);
        new Worker(URL.createObjectURL(new Blob([`(async () => {{
            while (!(await (await fetch('${{origin}}/go')).text()).endsWith('now')) await new Promise(go => setTimeout(go, 30));
            postMessage(1) }})()`]))).onmessage = () => {{ {change}; record('changed') }}</script>""")


@pytest.mark.parametrize("name", MUTATIONS)
def test_click_never_hits_another_element(client, site, name):
    element_id = find_element_line(
        client("open", url=create_mutating_page(site, MUTATIONS[name])) and client("screenshot"), "button", "Pay now"
    )[0]
    site.pages["/go"] = "now"
    wait_until(lambda: site.records)
    client.send_request("call_tool", "click", {"target": "Pay now"} if "heading" in name else {"id": element_id})
    assert site.records == ["changed", *["pay"] * (name == "copied" and client.sight == "auto")]
    client("move", x=900, y=600)


def test_modal_dialog_blocks_background_clicks(client, site):
    html = """<body style="font:16px sans-serif;margin:40px"><h2>Letters</h2><p>Three are waiting.</p>
        <button onclick="record('behind')">Print all</button> <button onclick="ask.showModal()">Discard</button>
        <style>::backdrop { background: #0007 }</style><dialog id=ask><p>Really?<p><button onclick="ask.close()">Keep them</button></dialog>"""
    client("open", url=site.add_page(html))
    client("click", target="Discard")
    client("screenshot")
    client.expect_error("click", target="Print all")
    client("click", target="Keep them")
    client("click", target="Print all")
    assert site.records == ["behind"]


@pytest.mark.parametrize(
    "hover_style",
    [
        "p:hover { background: #15c; color: #fff }",
        "b:hover { text-decoration: underline; outline: 2px solid }",
        "b:hover { opacity: .5 }",
    ],
)
def test_hover_style_does_not_block_click(client, site, hover_style):
    html = f"""<style>{hover_style}</style><body style="font:16px sans-serif;margin:40px"><h3>Recent</h3>
        <p style="padding:8px"><b style="margin-right:90px" onclick="record(1)">Quarterly plan</b> Ctrl+Q"""
    client("move", x=900, y=600)
    client(
        "click",
        id=find_element_line(
            client("open", url=site.add_page(html)) and client("screenshot"), "text", "Quarterly plan"
        )[0],
    )
    assert site.records == [1]


def test_hit_test_blocks_click_on_transparent_overlay(site):
    with start_server("--surface", "browser") as client:
        client("open", url=create_mutating_page(site, f"pay.onpointerover = () => {ADD_OVERLAY.format('none')}"))
        site.pages["/go"] = "now"
        wait_until(lambda: site.records)
        assert "press was blocked" in client.expect_error("click", target="Pay now")
    assert site.records == ["changed"]


def test_link_outranks_heading_but_duplicate_links_are_ambiguous(client, site):
    html = "<body style='font:16px sans-serif;margin:40px'><h2>{}</h2><p><a href=# onclick='record(1)'>Reports</a>"
    client("open", url=site.add_page(html.format("Reports")))
    client("click", target="Reports")
    client("open", url=site.add_page(html.format("<a href=#>Reports</a>")))
    assert "More than one" in client.expect_error("click", target="Reports")
    assert site.records == [1]


def test_changing_row_text_blocks_click_at_most_once(client, site):
    html = """<body style="font:16px sans-serif;margin:40px"><span id=clock>100</span>
        <button style="margin-left:80px" onclick="record(1)">Stop</button><script>setInterval(() => clock.textContent++, 50)</script>"""
    client("open", url=site.add_page(html))
    if client.send_request("call_tool", "click", {"target": "Stop"}).is_error:
        client("click", target="Stop")
    assert site.records == [1]


def test_seeded_pages_receive_no_wrong_clicks(tmp_path):
    script, out = ROOT / "experiments/wrong-clicks/run.py", tmp_path / "results.json"
    subprocess.run([sys.executable, script, "--first=0", "--pages=5", f"--out={out}"], check=True, env=HEADLESS_ENV)
    counts = json.loads(out.read_text())
    assert not any("other" in outcomes for outcomes in counts.values())
    assert [outcomes for name, outcomes in counts.items() if "undisturbed" in name] == [{"target": 5}] * 4
