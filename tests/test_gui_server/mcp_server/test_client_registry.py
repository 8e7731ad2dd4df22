"""Several clients of one server, and browsers that outlive it."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
from support.mcp_client import connect_http, start_server
from support.processes import BROWSER_FLAGS, HEADLESS_ENV, ROOT, start_listener, wait_until
from support.x_display import record_events

LOGIN_PAGE = """<p id=who></p><button onclick="document.cookie = 'user=ada; max-age=9999'; localStorage.kept = 'yes'">Log in</button>
<script>who.textContent = `Known as ${document.cookie || 'nobody'} ${localStorage.kept ?? ''}`</script>"""


@contextmanager
def launch_browser(chromium, profile_directory, url):
    flags = "--headless --remote-debugging-port=0 --force-device-scale-factor=2 --window-size=1000,800"
    command = [chromium, *flags.split(), *BROWSER_FLAGS, f"--user-data-dir={profile_directory}", url]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile_directory / "DevToolsActivePort"
            yield "127.0.0.1:{}{}".format(*wait_until(lambda: port.exists() and port.read_text().split()))
        finally:
            process.terminate()


def list_page_urls(endpoint):
    return [
        tab["url"] for tab in httpx2.get(f"http://{endpoint.partition('/')[0]}/json").json() if tab["type"] == "page"
    ]


@pytest.mark.parametrize(
    ("transport", "modes"), [("http", ("2026-07-28", "2026-07-28", "auto", "legacy")), ("sse", ("legacy", "legacy"))]
)
def test_clients_have_isolated_pages_and_cookies(site, tmp_path, transport, modes):
    login = site.add_page(LOGIN_PAGE)
    with start_listener(tmp_path, "serve", "--transport", transport) as (url, log, _), ExitStack() as stack:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/(mcp|sse)", url)
        first, *others = (stack.enter_context(connect_http(url, mode=mode)) for mode in modes)
        first("open", url=login)
        first("click", target="Log in")
        for index, other in enumerate(others):
            assert "Known as nobody" in other("open", url=login)
            other("open", url=site.get_url("form"))
            other("type", target="Customer name", text=f"Client {index}")
            other("click", target="Send order")
            assert other.capture_image().size == (1280, 720)
        assert "user=ada" in first("open", url="reload")
    assert [record["customer"] for record in site.records] == [f"Client {n}" for n in range(len(others))]
    assert "sesame" not in log.read_text()


def test_named_client_keeps_pages_across_connections(site, tmp_path):
    with start_listener(tmp_path, "serve", "--transport", "http") as (url, *_):
        with connect_http(f"{url}?client=a") as client:
            assert client.client.protocol_version == "2026-07-28"
            client("open", url=site.get_url("form"))
            client("type", target="Customer name", text="Ada")
        with connect_http(url, mode="2026-07-28") as client:
            assert "Customer" not in client("screenshot")
            client("open", url=site.get_url("invoices"))
            client("click", target="Archive all")
        with connect_http(f"{url}?client=a", mode="legacy") as client:
            client("click", target="Send order")
        for index in range(31):
            with connect_http(f"{url}?client={index}", mode="2026-07-28") as client:
                error = client.expect_error("click")
            assert ("already has 32 clients" in error) == (index == 30)
    assert (site.records[0], site.records[1]["customer"]) == ("all", "Ada")


def test_cdp_browser_is_shared_and_left_running(chromium, site, tmp_path):
    login = site.add_page(LOGIN_PAGE)
    with launch_browser(chromium, tmp_path / "profile", login) as endpoint:
        env = HEADLESS_ENV | {"CLICKSIGHT_CDP": f"ws://{endpoint}"}
        with start_listener(tmp_path, "serve", "--transport", "http", env=env) as (url, *_), connect_http(url) as first:
            first("wait", text="Log in")
            first("click", target="Log in")
            with connect_http(url) as second:
                result = second("open", url=f"{login}?second")
                assert "Known as nobody" in result and "no logins" in result
                assert len(list_page_urls(endpoint)) == 2
            wait_until(lambda: list_page_urls(endpoint) == [login])
            assert "user=ada" in first("open", url="reload")
        assert list_page_urls(endpoint) == [login]


def test_cdp_auto_finds_running_browser_and_guards_its_open_tab(chromium, site, tmp_path):
    other_url = site.get_url("").replace("127.0.0.1", "localhost")
    script = f"fetch('{other_url}', {{method: 'POST', body: 1}}).catch(() => record(2)).then(() => this.after('Ended'))"
    page = site.add_page(f'<button onclick="{script}">Send</button>')
    env = HEADLESS_ENV | {"XDG_CONFIG_HOME": str(tmp_path), "CHROME_CONFIG_HOME": "", "CHROME_USER_DATA_DIR": ""}
    with start_server("--cdp", "auto", "--block-origin", "localhost", env=env) as client:
        assert "chrome://inspect/#remote-debugging" in client.expect_error("screenshot")
        with launch_browser(chromium, tmp_path / "chromium", page):
            client("wait", text="Send")
            client("click", target="Send")
            client("wait", text="Ended")
    assert site.records == [2]


def test_cdp_browser_keeps_download_directory(chromium, site, tmp_path):
    (tmp_path / "profile/Default").mkdir(parents=True)
    (tmp_path / "profile/Default/Preferences").write_text(
        json.dumps({"download": {"default_directory": str(tmp_path)}})
    )
    page = site.add_page("<a download=mine.txt href='data:,kept'>Get it</a>")
    with (
        launch_browser(chromium, tmp_path / "profile", page) as endpoint,
        start_server("--cdp", f"ws://{endpoint}") as client,
    ):
        client("wait", text="Get it")
        result = client("click", target="Get it")
        wait_until((tmp_path / "mine.txt").exists, 5)
    assert (tmp_path / "mine.txt").read_text() == "kept"
    assert "to its own folder" in result


def test_cdp_url_credentials_are_redacted(site, tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        start_server("--cdp", site.get_url("x?apiKey=hunter2").replace("http", "ws"), log=log) as client,
    ):
        error = client.expect_error("screenshot")
    assert "No browser answers" in error
    assert "hunter2" not in error + (tmp_path / "log").read_text()


def test_profile_persists_logins(site, tmp_path):
    login, profile = (
        site.add_page(LOGIN_PAGE + "<button onclick=\"record(confirm('Sure?'))\">Ask</button>"),
        tmp_path / "new/profile",
    )
    with start_server("--profile", profile) as client:
        client("open", url=login)
        client("click", target="Log in")
        with start_server("--profile", profile) as second:
            assert "Another browser is using" in second.expect_error("screenshot")
    with start_server("--profile", profile) as client:
        assert "user=ada yes" in client("open", url=login)
        client("click", target="Ask")
        client("click", target="OK")
    assert site.records == [True]
    assert profile.stat().st_mode & 0o077 == 0


def test_eight_concurrent_clients(tmp_path):
    output_path = tmp_path / "results.json"
    subprocess.run(
        [sys.executable, ROOT / "experiments/load/run.py", "--actions=80", f"--out={output_path}"],
        check=True,
        env=HEADLESS_ENV,
    )
    results = json.loads(output_path.read_text())
    assert (results["pages that got exactly their own"], results["desktop texts whole"]) == (8, 16)


def test_held_button_blocks_other_clients_until_disconnect(display, tmp_path):
    options = ("serve", "--transport", "http", "--surface", "desktop", "--tools", "computer")
    with (
        record_events(display, tmp_path) as events,
        start_listener(tmp_path, *options, env=display.env) as (url, *_),
        connect_http(url) as second,
    ):
        with connect_http(url) as first:
            first("computer", action="left_mouse_down")
            assert "Another client" in second.expect_error("computer", action="mouse_move", coordinate=[9, 9])
        wait_until(lambda: [event[0] for event in events()] == ["down", "up"])
        second("computer", action="mouse_move", coordinate=[9, 9])
