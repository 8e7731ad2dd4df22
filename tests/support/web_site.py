"""A web site on the loopback interface."""

import base64
import json
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from support.processes import (
    ROOT,
)


class Site(ThreadingHTTPServer):
    """Serves tests/pages and any page that a test gives it, and keeps what pages send with `record(value)`."""

    SCRIPT = """<!doctype html><meta charset="utf-8"><script>function record(value) {
        const request = new XMLHttpRequest(); request.open('POST', '/', false); request.send(JSON.stringify(value));
    }</script>"""

    def __init__(self):
        self.pages = {f"/{path.name}": path.read_text() for path in (ROOT / "tests/pages").iterdir()}
        self.records = []
        self.closing = threading.Event()
        super().__init__(("127.0.0.1", 0), _Handler)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def get_url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def add_page(self, html):
        name = f"page{len(self.pages)}"
        self.pages[f"/{name}"] = html
        return self.get_url(name)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        if path == "/silent":
            self.server.closing.wait()
            return
        if (
            path == "/locked"
            and self.headers["Authorization"] != "Basic " + base64.b64encode(b"ada:hunter2@/:").decode()
        ):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            self.end_headers()
            return
        if path == "/slow":
            time.sleep(float(self.path.partition("?delay=")[2] or 0.7))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write((Site.SCRIPT + self.server.pages.get(path, f"<p>This is {path[1:]}</p>")).encode())
        if path == "/endless":
            self.wfile.write(b" " * 4096)
            self.wfile.flush()
            self.server.closing.wait()

    def do_POST(self):
        self.server.records.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass
