"""The developer tool set, and the error line that every tool set reports."""

import json
import re

import pytest
from support.mcp_client import start_server

from gui_server.mcp_server.schemas import build_tool_list
from gui_server.settings import ServerSettings


@pytest.fixture(scope="module")
def download_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def client(download_directory):
    with start_server("--surface", "browser", "--tools", "developer", "--files", download_directory) as client:
        yield client


def test_developer_set_extends_default_set():
    default, developer = (
        {tool.name: tool for tool in build_tool_list(ServerSettings(tools=name))} for name in ("default", "developer")
    )
    assert developer.keys() - default.keys() == {"console", "network", "evaluate"} and default.keys() < developer.keys()
    assert developer["network"].annotations.read_only_hint and not developer["evaluate"].annotations.read_only_hint


def test_action_reports_its_errors_in_one_line(client, site):
    page = """<button onclick="fetch('/locked?token=abc').then(() => this.after('Fetched'))">Load</button>
    <button onclick="null.length">Break</button><button onclick="this.after('Done')">Work</button>
    <button onclick="Promise.reject(new Error('first\\nline')); Promise.reject(new Error('second'))">Reject</button>"""
    client("open", url=site.add_page(page))
    client("evaluate", expression="const send = fetch; window.fetch = url => send(url, {credentials: 'omit'})")
    assert f'\nRequest failed with 401: "GET {site.get_url("locked")}?…"\n' in client("click", target="Load")
    assert '\nUncaught exception: "TypeError: Cannot read properties of null' in client("click", target="Break")
    assert '\nUncaught exception: "Error: first\\nline" (and 1 more)\n' in client("click", target="Reject")
    assert not re.search("failed|Uncaught", client("click", target="Work"))
    assert re.fullmatch(r'browser\n#\d+ GET "\S+/locked\?token=••••" 401 fetch', client("network", failed=True))


def test_console_is_filtered_and_bounded(client, site):
    script = "for (let i = 0; i < 600; i++) console.log('row', i); console.warn('w'.repeat(9000)); missingFunction()"
    client("open", url=site.add_page(f"<script>{script}</script>"))
    listing = client("console")
    assert "450 older messages" in listing and 'log "row 599" at "http' in listing and "w" * 2001 not in listing
    assert "No messages." in client("console", filter="row 99")
    assert re.fullmatch(r'browser\nexception "ReferenceError: missingFunction .*', client("console", level="error"))


def test_network_details_mask_credentials(client, site):
    client("open", url=site.add_page("<p>Shop</p>"))
    body = json.dumps({"item": "lamp", "auth": {"id": "hidden-1"}, "accessToken": "hidden-2"})
    headers = json.dumps({"Authorization": "Basic hidden-3", "X-Api-Key": "hidden-4", "X-Trace": "t7"})
    options = f"{{method: 'POST', headers: {headers}, body: {json.dumps(body)}}}"
    client(
        "evaluate", expression=f"document.cookie = 'id=hidden-5'; fetch('/order?page=2&api_key=hidden-6', {options})"
    )
    client("evaluate", expression="(await fetch('/stock')).text()")
    order, stock = (
        client("network", request=re.search(r"#\d+", client("network", filter=name))[0]) for name in ("order", "stock")
    )
    assert site.records == [json.loads(body)] and "hidden" not in order
    assert all(text in order for text in ("page=2", "lamp", "x-trace: t7", "cookie: ••••", " 204 fetch"))
    assert "This is stock" in stock
    assert "not among the last 500" in client.expect_error("network", request=99999)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("({a: [1, null], b: new Set('x')})", '{"a":[1,null],"b":["x"]}'),
        ("async () => document.querySelector('p')", '"<p>Shop</p>"'),
        ("Promise.resolve('a\\nb')", '"a\\nb"'),
        ("undefined", "undefined"),
        ("0 / 0", "NaN"),
        ("'x'.repeat(50000)", '"' + "x" * 11_999 + "…"),
    ],
    ids=range(6),
)
def test_evaluate_returns_json(client, site, expression, expected):
    client("open", url=site.add_page("<p>Shop</p>"))
    assert f"Value: {expected}" in client("evaluate", expression=expression)


def test_evaluate_reports_exception_and_runs_once(client, site):
    client("open", url=site.add_page("<p>Shop</p>"))
    assert "RangeError: bad" in client.expect_error("evaluate", expression="record(1); throw new RangeError('bad')")
    assert site.records == [1]


def test_long_download_name_keeps_extension(client, site, download_directory):
    client("open", url=site.add_page(f"<a download='{'é' * 300}.csv' href='data:,rows'>Export</a>"))
    for expected_name in (f"{'é' * 100}.csv", f"{'é' * 100} (1).csv"):
        assert f'Downloaded "{expected_name}"' in client("click", target="Export")
        assert (download_directory / expected_name).read_text() == "rows"
