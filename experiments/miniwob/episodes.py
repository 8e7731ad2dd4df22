"""Serves MiniWoB++'s own pages, starts each with a seed, and records its instruction and reward."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit


class EpisodeServer(ThreadingHTTPServer):
    def __init__(self) -> None:
        if not (package := find_spec("miniwob")):
            raise SystemExit("Run: pip install --no-deps miniwob==1.1.0")
        self.reports: dict[str, dict] = {}
        """By the page's URL: its `sentence`, and once it has ended its `reward`."""
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=Path(package.origin).with_name("html")))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def build_url(self, task: str, seed: int, seconds: float | None = None) -> str:
        """`seconds` replaces the task's own time limit."""
        return f"http://127.0.0.1:{self.server_port}/miniwob/{task}.html?seed={seed}" + f"&seconds={seconds}" * bool(
            seconds
        )


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if not urlsplit(self.path).path.endswith(".html"):
            return super().do_GET()
        script = Path(__file__).with_name("episode.js").read_bytes()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(Path(self.translate_path(self.path)).read_bytes() + b"<script>" + script + b"</script>")
        return None

    def do_POST(self) -> None:
        report = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.reports.setdefault(report["url"], {}).update(report)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        pass
