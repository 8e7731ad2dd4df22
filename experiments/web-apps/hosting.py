"""Installs the apps' packages and serves the apps on the loopback interface."""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from jobs import Instance

PAGES_DIRECTORY = Path(__file__).with_name("web_apps")
STARTUP_TIMEOUT = 180
# The page sends its state only on request, so that no harness timer or request affects a server's settling.
PAGE_PROLOGUE = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<style>body { font: 15px sans-serif; margin: 20px }</style><script>
onhashchange = async () =>
  location.hash == "#state" && fetch("/state", {method: "POST", body: JSON.stringify(await getState())});
</script>"""


def install_npm_packages(directory: Path, packages: Sequence[str]) -> None:
    def is_installed(package: str) -> bool:
        name, _, version = package.rpartition("@")
        manifest = directory / "node_modules" / name / "package.json"
        return manifest.exists() and json.loads(manifest.read_text())["version"] == version

    if not all(map(is_installed, packages)):
        options = "--save-exact --silent --prefer-offline --ignore-scripts --no-audit --no-fund --legacy-peer-deps"
        subprocess.run(["npm", "install", *options.split(), "--prefix", directory, *packages], check=True)


def install_pypi_packages(directory: Path, packages: Sequence[str]) -> None:
    target = directory / "python"
    if not all((target / f"{package.replace('==', '-')}.dist-info").exists() for package in packages):
        command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
        subprocess.run([*command, "--target", target, *packages], check=True)


def _build_bundle(directory: Path, source: Path) -> None:
    """Bundles `source` into `directory`, unless the bundle was built from the same source and dependencies."""
    copy = directory / source.name
    text = f"{source.read_text()}\n/* {(directory / 'package.json').read_text()} */"
    bundle = copy.with_suffix(".js")
    if not (bundle.exists() and copy.read_text() == text):
        bundle.unlink(missing_ok=True)
        copy.write_text(text)
        options = ["--bundle", "--minify", "--jsx=automatic", "--log-level=error", f"--outfile={bundle}"]
        subprocess.run([directory / "node_modules/.bin/esbuild", copy, *options], check=True)


def serve_page(filename: str) -> Callable[[Path, Path], AbstractContextManager[Instance]]:
    """Returns an `App.start` for an HTML or JSX file that defines `getState()`. `/api/` echoes each request."""
    source = PAGES_DIRECTORY / filename

    @contextmanager
    def start_server(directory: Path, _: Path) -> Iterator[Instance]:
        states: queue.Queue[dict] = queue.Queue()
        api_requests: list[list] = []
        html = source.read_text()
        if source.suffix == ".jsx":
            _build_bundle(directory, source)
            html = f'<div id="root"></div><script src="/{source.stem}.js"></script>'

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *arguments: object) -> None:
                pass

            def send_text(self, text: str, content_type: str = "application/json") -> None:
                self.send_response(200)
                self.send_header("Content-Type", content_type)
                self.end_headers()
                self.wfile.write(text.encode())

            def handle_request(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                if self.path == "/state":
                    states.put(json.loads(body) | {"api_requests": api_requests.copy()})
                    api_requests.clear()
                    self.send_text("{}")
                elif self.path.startswith("/api/"):
                    api_requests.append([self.command, self.path, body, self.headers.get("X-Key")])
                    self.send_text(json.dumps({"received": self.path}))
                elif self.path.partition("?")[0] == "/":
                    self.send_text(PAGE_PROLOGUE + html, "text/html")
                else:
                    super().do_GET()

            do_GET = do_POST = do_DELETE = handle_request

        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield Instance(f"http://127.0.0.1:{server.server_port}", partial(states.get, timeout=20), True)
            finally:
                server.shutdown()

    return start_server


@contextmanager
def run_python_server(directory: Path, data_directory: Path, arguments: list[str], **environment: str) -> Iterator[str]:
    """Runs Python with `arguments`, in which `{port}` is replaced by a free port, and yields the server's URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, *(argument.replace("{port}", str(port)) for argument in arguments)]
    environment = os.environ | {"PYTHONPATH": str(directory / "python")} | environment
    log_path = data_directory / "server.log"
    with (
        log_path.open("w") as log,
        subprocess.Popen(command, cwd=data_directory, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + STARTUP_TIMEOUT
            while not _is_listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command} did not listen on port {port}:\n{log_path.read_text()}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
