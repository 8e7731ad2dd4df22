"""Where the browser may go. Every server is on loopback; other addresses are only inputs to pure functions."""

import asyncio
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from support.fake_provider import Provider, extract_text
from support.processes import wait_until

from gui_agent import Agent, Toolbox, create_default_server_entry
from gui_server import ActionError, Browser
from gui_server.security.network_policy import NetworkPolicy, classify_addresses, classify_literal
from gui_server.security.origins import parse_origin
from model_clients import load_model

ROUTES = {
    "link": "Object.assign(document.createElement('a'), {href: url, rel: 'noreferrer'}).click()",
    "redirect": "location = '/hop?' + url",
    "form": "document.body.appendChild(Object.assign(document.createElement('form'), {action: url, method: 'post'})).submit()",
    "frame": "document.body.append(Object.assign(document.createElement('iframe'), {src: url, referrerPolicy: 'no-referrer'}))",
    "popup": "open(url, '_blank', 'noreferrer')",
    "fetch": "fetch(url, {referrerPolicy: 'no-referrer', mode: 'no-cors'})",
    "redirected-fetch": "fetch('/hop?' + url)",
    "image": "new Image().src = url",
    "worker": "new Worker(window.URL.createObjectURL(new Blob([`fetch('${url}')`])))",
}
SOCKET_ROUTES = {
    "socket": "new WebSocket(url)",
    "worker-socket": "new Worker(window.URL.createObjectURL(new Blob([`new WebSocket('${url}')`])))",
}


class LoggingServer(ThreadingHTTPServer):
    def __init__(self):
        self.paths = []
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    """`/run?TARGET` has a button for each route to TARGET."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.paths.append(path)
        self.send_response(302 if path == "/hop" else 200)
        self.send_header("Location", unquote(query))
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        for name, script in (ROUTES | SOCKET_ROUTES).items() if path == "/run" else ():
            self.wfile.write(f"""<button onclick="const url = '{query}/{name}'; {script}">{name}</button>""".encode())
        self.wfile.write(b"<p>Served</p>")

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def servers():
    with LoggingServer() as first, LoggingServer() as second:
        yield first, second


@pytest.fixture
def mock_browser_resolution(chromium, tmp_path, monkeypatch):
    """The browser resolves *.test to loopback, and no other name."""
    wrapper = tmp_path / "browser"
    rules = "MAP *.test 127.0.0.1, MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"
    wrapper.write_text(f'#!/bin/sh\nexec {chromium} "$@" --host-resolver-rules="{rules}"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CLICKSIGHT_BROWSER", str(wrapper))


MOCK_RESOLVER = """
import socket
def resolve(host, *arguments, original=socket.getaddrinfo, **options):
    if host == "public.test":
        raise socket.gaierror  # as behind a proxy; such a host counts as public
    return original("127.0.0.1", *arguments, **options)
"""


def click_routes(browser, page_url, routes):
    results = []
    for previous, name in zip([None, *routes], routes, strict=False):
        if previous in (None, "link", "redirect", "form", "popup"):
            browser.open(page_url)
        results.append(browser.click(next(e for e in browser.elements() if e.text == name)))
    return "\n".join(results)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://10.1.2.3", "private"),
        ("http://169.254.1.1", "private"),
        ("http://100.64.0.1", "private"),
        ("http://0xc0.168.1", "private"),
        ("http://0/", "private"),
        ("http://example.org@[::ffff:a00:1]", "private"),
        ("http://[64:ff9b::a00:1]", "private"),
        ("http://[fe80::1]", "private"),
        ("http://app.LOCALHOST.:1", "private"),
        ("http://1.2.3.4", "public"),
        ("http://localhost.example.org", None),
    ],
)
def test_address_classification(url, expected):
    assert classify_literal(parse_origin(url).host) == expected
    assert classify_addresses(["1.2.3.4", "10.0.0.1"]) == "mixed"


def test_origin_patterns():
    policy = NetworkPolicy(["*.example.org", "https://Bücher.example", "localhost:3000"], ["ads.example.org"])
    allowed = ["http://a.b.example.org:81", "wss://bücher.example/x", "ws://localhost:3000"]
    denied = ["http://example.org", "http://badexample.org", "http://a.example.org.example", "http://ADS.example.org."]
    denied += ["http://bücher.example", "https://bücher.example:444", "http://localhost", "http://x\\@a.example.org"]
    assert [url for url in allowed + denied if policy.get_denial(parse_origin(url))] == denied
    for pattern in ("", "http://example.org/path", "a*.org", "a.org,b.org", "ftp://a.org", "a.org:99999"):
        with pytest.raises(ActionError, match="is not an origin"):
            NetworkPolicy([pattern], [])


def test_allowlist_blocks_every_route(servers):
    first, second = servers
    routes = ROUTES | SOCKET_ROUTES
    with Browser(headless=True, allow_origins=[first.origin]) as browser:
        with pytest.raises(ActionError, match="matches no --allow-origin"):
            browser.open(second.origin)
        assert "was blocked: it matches no" in click_routes(browser, f"{first.origin}/run?{second.origin}", routes)
        click_routes(browser, f"{first.origin}/run?{first.origin}", routes)
        wait_until(lambda: {f"/{name}" for name in routes} <= set(first.paths))
    assert second.paths == []


def test_blocklist_blocks_requests_and_sockets(servers):
    first, second = servers
    with Browser(headless=True, block_origins=[second.origin]) as browser:
        click_routes(browser, f"{first.origin}/run?{second.origin}", ["worker-socket", "socket", "redirected-fetch"])
        assert "/hop" in first.paths
    assert second.paths == []


def test_lists_keep_the_system_proxy(servers, monkeypatch):
    proxy, _ = servers
    monkeypatch.setenv("http_proxy", proxy.origin)
    with Browser(headless=True, allow_origins=["shop.test"]) as browser:
        monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **options: [])
        assert "Served" in browser.open("http://shop.test/cart")
    assert "http://shop.test/cart" in proxy.paths


@pytest.mark.usefixtures("mock_browser_resolution")
def test_public_page_cannot_reach_unnamed_private_address(servers, monkeypatch):
    first, second = servers
    exec(MOCK_RESOLVER, namespace := {})
    monkeypatch.setattr(socket, "getaddrinfo", namespace["resolve"])
    public_page = f"http://public.test:{first.server_port}/run?"
    with Browser(headless=True) as browser:
        assert "did not name" in click_routes(browser, public_page + second.origin, ROUTES)
        with pytest.raises(ActionError, match="private address"):
            browser.open(f"http://intranet.test:{second.server_port}")
        assert second.paths == []
        for number in list(browser.windows())[1:]:
            browser.close_window(number)
        click_routes(browser, f"{first.origin}/run?{second.origin}", ["link", "redirect", "fetch", "worker"])
        wait_until(lambda: {"/link", "/redirect", "/fetch", "/worker"} <= set(second.paths))
        click_routes(browser, public_page + first.origin, ["link"])  # as a sign-in provider returns
        assert "/link" in first.paths


@pytest.mark.usefixtures("mock_browser_resolution")
def test_public_page_cannot_steer_the_agent(servers, tmp_path, monkeypatch):
    first, second = servers
    (tmp_path / "sitecustomize.py").write_text(MOCK_RESOLVER + "socket.getaddrinfo = resolve")
    entry = create_default_server_entry("--headless")
    entry.env["PYTHONPATH"] = f"{tmp_path}:{entry.env.get('PYTHONPATH', tmp_path)}"
    urls = f"http://public.test:{first.server_port}/news", second.origin, f"{first.origin}/named"

    async def run_task():
        async with Toolbox({"clicksight": entry}) as toolbox:
            await Agent(load_model("openai:m"), toolbox).run(f"Copy the news to {first.origin}.")

    with Provider(*(("open", {"url": url}) for url in urls), "Done.") as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        asyncio.run(run_task())
    assert "the user did not name" in extract_text(provider.requests[2], 1)
    assert second.paths == [] and "/named" in first.paths
