"""The server as a process behind the official MCP client."""

import base64
import io
import json
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import numpy as np
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from PIL import Image

from support.processes import (
    CLICKSIGHT,
    HEADLESS_ENV,
)

INITIALIZE_PARAMS = {
    "protocolVersion": "2024-11-05",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def find_element_line(listing, kind, text):
    """The id and point of the one line for this element."""
    quoted = re.escape(json.dumps(text, ensure_ascii=False))
    found = re.findall(rf"^\[(\d+)\] {kind} {quoted} \((\d+),(\d+)\)", listing, re.MULTILINE)
    assert len(found) == 1, listing
    return tuple(map(int, found[0]))


class SyncClient:
    """The official client, callable from plain test functions."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def send_request(self, method, *arguments, **options):
        return self.portal.call(lambda: getattr(self.client, method)(*arguments, **options))

    def __call__(self, tool, /, **arguments):
        result = self.send_request("call_tool", tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def expect_error(self, tool, /, **arguments):
        result = self.send_request("call_tool", tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def capture_image(self, **arguments):
        result = self.send_request("call_tool", "screenshot", arguments)
        return Image.open(io.BytesIO(base64.b64decode(result.content[1].data))).convert("RGB")


@contextmanager
def connect_client(transport, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(transport, **options)) as client:
        try:
            yield SyncClient(portal, client)
            return
        except Exception as error:  # raised outside, so that the client's task groups do not wrap it
            failure = error
    raise failure


def start_server(*arguments, env=HEADLESS_ENV, log=sys.__stderr__, **options):
    parameters = StdioServerParameters(command=CLICKSIGHT, args=["serve", *map(str, arguments)], env=env)
    return connect_client(stdio_client(parameters, errlog=log), **options)


@contextmanager
def start_raw_server(*arguments, env=HEADLESS_ENV):
    """The process, and a function that sends one request and gives the next line of stdout, which must be JSON."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([CLICKSIGHT, "serve", *arguments], text=True, env=env, **pipes) as process:

        def request(method, params, wait=True):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=process.stdin,
                flush=True,
            )
            return json.loads(process.stdout.readline())["result"] if wait else None

        try:
            request("initialize", INITIALIZE_PARAMS)
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin, flush=True)
            yield process, request
        finally:
            process.kill()


def connect_http(url, **options):
    headers = {"Authorization": "Bearer sesame"}
    if url.endswith("/sse"):
        return connect_client(sse_client(url, headers=headers), **options)
    return connect_client(
        streamable_http_client(url, http_client=httpx2.AsyncClient(headers=headers, timeout=60)), **options
    )


def find_red_dot(image, min_redness=128):
    """The centre of the red pixels, as a model with perfect sight would read it from a screenshot."""
    pixels = np.asarray(image).astype(int)
    ys, xs = np.nonzero(pixels[..., 0] - pixels[..., 1] > min_redness)
    return round(xs.mean()), round(ys.mean())
