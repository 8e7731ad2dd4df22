"""Times each MCP server through the official client: browser actions, desktop actions and startup."""

import asyncio
import base64
import os
import re
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
from figures import CLICKSIGHT, Measurements
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import sync_playwright

from gui_protocol.results import RESULT_META_KEY
from gui_server import Browser

ROUNDS = 11
PLAYWRIGHT, PLAYWRIGHT_NO_SETTLE, CONTROL = "@playwright/mcp", "@playwright/mcp, no settling", "computer-control-mcp"
SERVE = [str(Path(sys.executable).with_name("clicksight")), "serve"]
BARE_SERVER_CODE = (
    "from mcp.server import MCPServer\ns = MCPServer('bare')\ns.tool(name='add')(lambda a, b: a + b)\ns.run()"
)
TEXT = ("the quick brown fox jumps over the lazy dog " * 3)[:100]


class ToolCaller:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def __call__(self, tool: str, /, **arguments: object) -> str:
        result = await self._client.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise RuntimeError(f"{tool}: {text}")
        return text

    async def list_elements(self) -> list[dict]:
        """Returns the elements of a `computer` screenshot. Never time this call: the typed result adds work."""
        result = await self._client.call_tool("computer", {"action": "screenshot"}, meta={RESULT_META_KEY: True})
        return result.meta[RESULT_META_KEY]["screen"]["elements"]


class ServerBenchmark:
    def __init__(self, figures: Measurements, peers: Path, chromium: str, temp_directory: Path) -> None:
        self.figures, self.temp_directory, self.chromium = figures, temp_directory, chromium
        self.env = {k: v for k, v in os.environ.items() if "DISPLAY" not in k} | {"XAUTHORITY": os.devnull}
        self.control = [str(peers / "control/bin/python"), "-c", "from computer_control_mcp.core import main; main()"]
        self.playwright = ["node", str(peers / "node_modules/@playwright/mcp/cli.js"), "--headless", "--isolated"]
        self.playwright += ["--executable-path", chromium, "--viewport-size", "1280x720"]
        self.playwright += ["--no-sandbox"] * (os.geteuid() == 0)

    async def measure_parts(self, parts: list[str]) -> None:
        with serve_site() as self.site:
            for part in parts:
                await getattr(self, f"measure_{part}")()

    async def measure_browser(self) -> None:
        commands = {
            CLICKSIGHT: [*SERVE, "--surface", "browser"],
            "none": [*SERVE, "--surface", "browser", "--observe", "none"],
            PLAYWRIGHT: self.playwright,
            PLAYWRIGHT_NO_SETTLE: [*self.playwright, "--timeout-settle", "0", "--snapshot-mode", "none"],
        }
        async with AsyncExitStack() as stack:
            calls = {
                system_name: await stack.enter_async_context(self._start_server(command))
                for system_name, command in commands.items()
            }
            for page, query in (
                ("small page", "rows=5"),
                ("with a request", "rows=5&post"),
                ("5,000 rows", "rows=5000"),
            ):
                for system_name, call in calls.items():
                    reports_changes = system_name in (CLICKSIGHT, PLAYWRIGHT)
                    measure = f"browser click {'and changes' if reports_changes else 'alone'}, {page}"
                    await self._measure_clicks(
                        measure, CLICKSIGHT if system_name == "none" else system_name, call, query
                    )
            call_clicksight, call_peer, url = (
                calls[CLICKSIGHT],
                calls[PLAYWRIGHT_NO_SETTLE],
                f"{self.site}/orders.html?rows=300",
            )
            await call_clicksight("open", url=url)
            await call_peer("browser_navigate", url=url)
            for system_name, text in (
                (CLICKSIGHT, await call_clicksight("screenshot")),
                (PLAYWRIGHT, await call_peer("browser_snapshot")),
            ):
                self.figures.add_sample("text of a look, 300 rows", system_name, len(text.encode()) / 1000, "KB")
            await self._measure_repeatedly("browser screenshot", CLICKSIGHT, partial(call_clicksight, "screenshot"))
            await self._measure_repeatedly(
                "browser screenshot", PLAYWRIGHT, partial(call_peer, "browser_take_screenshot", type="png")
            )

    async def _measure_clicks(self, measure: str, system_name: str, call: ToolCaller, query: str) -> None:
        url = f"{self.site}/orders.html?{query}"
        if system_name == CLICKSIGHT:
            await call("open", url=url)
            click, observe_page = partial(call, "click", target="Add one"), partial(call, "screenshot")
        else:
            await call("browser_navigate", url=url)
            observe_page = partial(call, "browser_snapshot")
            ref = re.search(r'"Add one".*?\[ref=(\w+)', await observe_page())[1]
            click = partial(call, "browser_click", element="Add one", target=ref)
        rounds = 3 if "5000" in query else ROUNDS
        await self._measure_repeatedly(measure, system_name, click, rounds)
        await asyncio.sleep(0.2)
        self.figures.add_check(
            measure, system_name, re.search(r"Clicks: (\d+)", await observe_page())[1] + f" of {rounds + 1} arrived"
        )

    async def measure_tools(self) -> None:
        """Times each tool with --sight auto and pixels, and a screenshot over each transport."""
        steps = [
            ("find", {"target": "Edit in the row of order 1003"}),
            ("type", {"target": "Customer", "text": "Ada Byron", "clear": True}),
            ("press", {"keys": "tab"}),
            ("move", {"target": "Actions"}),
            ("drag", {"x": 1100, "y": 200, "to_x": 1150, "to_y": 260}),
            ("wait", {"text": "Add one"}),
            ("read", {}),
            ("windows", {}),
            ("batch", {"steps": [{"tool": "click", "target": "Add one"}] * 3}),
            ("scroll", {}),
        ]
        for sight, rows in (("auto", 5), ("auto", 5000), ("pixels", 5000)):
            async with self._start_server([*SERVE, "--surface", "browser", "--sight", sight]) as call:
                await call("screenshot")
                for _ in range(3):
                    for tool, arguments in [("open", {"url": f"{self.site}/orders.html?rows={rows}"}), *steps]:
                        with self.figures.measure_time(f"{tool}, {rows:,} rows, sight {sight}"):
                            await call(tool, **arguments)
        for transport in ("stdio", "http", "sse"):
            async with self._start_server([*SERVE, "--surface", "browser"], transport) as call:
                await call("open", url=f"{self.site}/orders.html?rows=300")
                await self._measure_repeatedly(
                    f"browser screenshot over {transport}", CLICKSIGHT, partial(call, "screenshot")
                )

    async def measure_others(self) -> None:
        """The computer tool, scripts, and OmniParser's API."""
        for rows in (5, 5000):
            url = f"{self.site}/orders.html?rows={rows}"
            async with self._start_server([*SERVE, "--surface", "browser", "--tools", "computer"]) as call:
                await call("open", url=url)
                click = partial(call, "computer", action="left_click", coordinate=[120, 22])
                await self._measure_repeatedly(f"computer click and screenshot, {rows:,} rows", CLICKSIGHT, click)
            with Browser(headless=True) as browser:
                browser.open(url)
                click = partial(asyncio.to_thread, browser.click, "Add one")
                await self._measure_repeatedly(f"script click and changes, {rows:,} rows", CLICKSIGHT, click)
        async with self._start_server(
            [*SERVE, "--surface", "desktop", "--tools", "computer", "--virtual", "galculator"]
        ) as call:
            elements = await call.list_elements()
            point = next(element["point"] for element in elements if element["text"] == "7")
            click = partial(call, "computer", action="left_click", coordinate=point)
            await self._measure_repeatedly("computer click and screenshot, desktop", CLICKSIGHT, click)
        with subprocess.Popen([SERVE[0], "api", "--port", "0"], stderr=subprocess.PIPE, text=True) as api:
            try:
                api_url = api.stderr.readline().split()[-1]
                for size in ((1280, 720), (1920, 1080), (3840, 2160)):
                    for screenshot in await asyncio.to_thread(self._render_screenshots, size):
                        with self.figures.measure_time("api parse, table {}×{}".format(*size)):
                            httpx2.post(api_url, json={"base64_image": screenshot}, timeout=60).raise_for_status()
            finally:
                api.terminate()

    def _render_screenshots(self, size: tuple[int, int]) -> list[str]:
        """Returns five base64 screenshots, each with different table rows."""
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=self.chromium).new_page()
            page.set_viewport_size({"width": size[0], "height": size[1]})
            page.goto(f"{self.site}/orders.html?rows=900&copies={size[0] // 640}")
            scrolled = (page.evaluate(f"void scrollTo(0, {2301 * n})") or page.screenshot() for n in range(5))
            return [base64.b64encode(screenshot).decode() for screenshot in scrolled]

    async def measure_memory(self) -> None:
        pid = self.temp_directory / "pid"
        command = ["sh", "-c", 'echo $$ > "$0"; exec "$@"', str(pid), *SERVE, "--surface", "browser"]
        async with self._start_server([*command, "--sight", "pixels", "--observe", "none"]) as call:
            await call("open", url=f"{self.site}/orders.html?rows=20")
            for call_count in range(1, 1001):
                await (call("click", x=120, y=22) if call_count % 2 else call("screenshot"))
                if call_count in (100, 500, 1000):
                    resident = Path(f"/proc/{int(pid.read_text())}/status").read_text().partition("VmRSS:")[2]
                    self.figures.add_sample(
                        f"server memory after {call_count:,} calls", CLICKSIGHT, int(resident.split()[0]) / 1024, "MB"
                    )

    async def measure_desktop(self) -> None:
        with self._start_display() as events:
            async with AsyncExitStack() as stack:
                call_clicksight = await stack.enter_async_context(
                    self._start_server([*SERVE, "--surface", "desktop", "--observe", "none"])
                )
                call_peer = await stack.enter_async_context(self._start_server(self.control))
                actions = {
                    ("desktop click alone", "ButtonRelease", 1): (
                        partial(call_clicksight, "click", x=1200, y=100),
                        partial(call_peer, "click_screen", x=1700, y=140),
                    ),
                    ("desktop typing, 100 characters", "KeyRelease", 100): (
                        partial(call_clicksight, "type", text=TEXT),
                        partial(call_peer, "type_text", text=TEXT),
                    ),
                }
                for (measure, event, events_per_call), pair in actions.items():
                    for system_name, operation in zip((CLICKSIGHT, CONTROL), pair, strict=True):
                        initial_count = events.read_text().count(event)
                        await self._measure_repeatedly(measure, system_name, operation)
                        await asyncio.sleep(0.5)
                        received_count = events.read_text().count(event) - initial_count
                        self.figures.add_check(
                            measure, system_name, f"{received_count} of {events_per_call * (ROUNDS + 1)} arrived"
                        )
                await self._measure_repeatedly("desktop screenshot", CLICKSIGHT, partial(call_clicksight, "screenshot"))
                await self._measure_repeatedly("desktop screenshot", CONTROL, partial(call_peer, "take_screenshot"))

    async def measure_starting(self) -> None:
        commands = {CLICKSIGHT: SERVE, "a bare mcp server": [sys.executable, "-c", BARE_SERVER_CODE]}
        with self._start_display(programs=False):
            for _ in range(5):
                for system_name, command in (commands | {CONTROL: self.control, PLAYWRIGHT: self.playwright}).items():
                    async with AsyncExitStack() as stack:
                        with self.figures.measure_time("start to tools/list", system_name):
                            await stack.enter_async_context(self._start_server(command))

    async def _measure_repeatedly(
        self, measure: str, system_name: str, operation: Callable[[], Awaitable[str]], rounds: int = ROUNDS
    ) -> None:
        await operation()
        for _ in range(rounds):
            with self.figures.measure_time(measure, system_name):
                await operation()

    @asynccontextmanager
    async def _start_server(self, command: list[str], transport: str = "stdio") -> AsyncIterator[ToolCaller]:
        async with AsyncExitStack() as stack:
            if transport == "stdio":
                parameters = StdioServerParameters(
                    command=command[0], args=command[1:], env=self.env, cwd=self.temp_directory
                )
                streams = stdio_client(parameters, errlog=stack.enter_context((self.temp_directory / "log").open("a")))
            else:
                listen = [*command, "--transport", transport, "--port", "0"]
                process = stack.enter_context(subprocess.Popen(listen, env=self.env, stderr=subprocess.PIPE, text=True))
                stack.callback(process.terminate)
                token, url = (process.stderr.readline().split()[-1] for _ in range(2))
                headers = {"Authorization": f"Bearer {token}"}
                http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers))
                streams = (
                    sse_client(url, headers) if transport == "sse" else streamable_http_client(url, http_client=http)
                )
            client = await stack.enter_async_context(Client(streams, mode="legacy"))
            await client.list_tools()
            yield ToolCaller(client)

    @contextmanager
    def _start_display(self, programs: bool = True) -> Iterator[Path]:
        """A 1080p desktop with a calculator, an editor, and in front xev, which logs what it receives."""
        events, processes = self.temp_directory / "events", []
        server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
        processes.append(subprocess.Popen(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        self.env["DISPLAY"] = f":{int(processes[0].stdout.readline())}"
        windows = [["galculator"], ["mousepad", __file__], ["xev", "-geometry", "400x200+1500+50"]] * programs
        try:
            with events.open("w") as log:
                for command in [["openbox"], *windows]:
                    processes.append(subprocess.Popen(command, env=self.env, stdout=log, stderr=subprocess.DEVNULL))
                    threading.Event().wait(1)
            yield events
        finally:
            del self.env["DISPLAY"]
            for process in reversed(processes):
                process.terminate()
                process.communicate()


@contextmanager
def serve_site() -> Iterator[str]:
    class QuietHandler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=Path(__file__).with_name("pages"))
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
