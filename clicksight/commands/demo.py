"""clicksight demo"""

import asyncio
import base64
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from gui_protocol.errors import ActionError

_FORM = {"name": "Ada Lovelace", "email": "ada@example.com", "city": "台北 Taipei", "notes": True}
_STEPS: list[tuple[str, dict[str, Any]]] = [
    ("type", {"target": "Full name", "text": _FORM["name"]}),
    ("type", {"target": "Email", "text": _FORM["email"]}),
    ("type", {"target": "City", "text": _FORM["city"]}),
    ("click", {"target": "Send me the notes"}),
    ("click", {"target": "Submit"}),
    ("wait", {"text": "you are registered"}),
    ("screenshot", {"image": "marked"}),
]


def run_demo(
    out: Annotated[Path, typer.Option(help="Where to save the marked screenshot.")] = Path("clicksight-demo.png"),
) -> None:
    """Fill in a form drawn on a canvas, using only pixels, through the real MCP server."""
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    received = []

    class FormHandler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(Path(__file__).with_name("demo.html").read_bytes())

        def do_POST(self) -> None:
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            """Disables the request log."""

    with ThreadingHTTPServer(("127.0.0.1", 0), FormHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        result = asyncio.run(_call_tools([("open", {"url": f"http://127.0.0.1:{server.server_port}/"}), *_STEPS]))
        server.shutdown()
    if result.is_error:
        raise ActionError("surface_error", "The demo failed at that step. `clicksight doctor` checks the installation.")
    print(f"\nThe page received {json.dumps(received, ensure_ascii=False)}")
    if received != [_FORM]:
        raise ActionError("surface_error", "The demo failed: the submitted values differ from the typed values.")
    out.write_bytes(base64.b64decode(result.content[1].data))
    print(f"The demo passed. The marked screenshot is {out}")


async def _call_tools(steps: list[tuple[str, dict[str, Any]]]) -> Any:
    """Returns the result of the last step, or of the first that fails."""
    from mcp import Client, StdioServerParameters

    arguments = ["-P", "-m", "clicksight", "serve", "--surface", "browser", "--headless", "--sight", "pixels"]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))) as client:
        for tool, tool_arguments in steps:
            start = time.perf_counter()
            result: Any = await client.call_tool(tool, tool_arguments)
            milliseconds = 1000 * (time.perf_counter() - start)
            print(f"{milliseconds:5.0f} ms  {tool} {json.dumps(tool_arguments, ensure_ascii=False)}")
            lines = result.content[0].text.splitlines()[not result.is_error :]
            print(*(" " * 12 + line for line in lines), sep="\n", flush=True)
            if result.is_error:
                break
    return result
