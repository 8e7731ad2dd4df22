"""Runs steps on clicksight or on @playwright/mcp through an MCP client, and counts result tokens."""

import asyncio
import base64
import io
import math
import re
import time

from jobs import Call, Step
from mcp import Client
from PIL import Image

LOOKUP_TIMEOUT = 40


class ToolError(Exception):
    """A tool call returned an error, or a lookup matched no element."""


def count_text_tokens(text: str) -> int:
    return math.ceil(len(text) / 4)


def find_ref(snapshot: str, lookup: str) -> str | None:
    """Returns the ref of the line that `lookup` matches, or of its nearest ancestor that has a ref."""
    lines, index = snapshot.splitlines(), -1
    for pattern in lookup.split(" >> "):
        index = next((i for i in range(index + 1, len(lines)) if re.search(pattern, lines[i])), None)
        if index is None:
            return None
    max_indent = math.inf
    for line in reversed(lines[: index + 1]):
        if (indent := len(line) - len(line.lstrip())) < max_indent:
            if match := re.search(r"\[ref=(\w+)\]", line):
                return match[1]
            max_indent = indent
    return None


class ClicksightDriver:
    open_tool = "open"

    def __init__(self, client: Client, verbose: bool) -> None:
        self.client, self.verbose, self.token_count = client, verbose, 0

    async def call_tool(self, tool: str, arguments: dict, counted: bool = True) -> str:
        result = await self.client.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if counted:
            images = [Image.open(io.BytesIO(base64.b64decode(p.data))) for p in result.content if p.type == "image"]
            self.token_count += count_text_tokens(text) + sum(math.ceil(i.width * i.height / 750) for i in images)
            if self.verbose:
                print(f"> {tool} {arguments}\n{text}", flush=True)
        if result.is_error:
            raise ToolError(f"{tool} {arguments}: {text}")
        return text

    async def open_url(self, url: str, counted: bool = True) -> None:
        await self.call_tool(self.open_tool, {"url": url}, counted)

    async def run_step(self, step: Step) -> None:
        await self.call_tool(step.call.tool, step.call.arguments)


class PeerDriver(ClicksightDriver):
    open_tool = "browser_navigate"
    counted_text = ""

    async def open_url(self, url: str, counted: bool = True) -> None:
        self.counted_text = ""
        await super().open_url(url, counted)

    async def run_step(self, step: Step) -> None:
        for call in step.peer_calls:
            result = await self.call_tool(call.tool, call.arguments | await self._resolve_target(call))
            self.counted_text += result

    async def _resolve_target(self, call: Call) -> dict[str, str]:
        """Polls snapshots. One is counted only if no counted result of this job has the ref that `call` needs."""
        if call.lookup is None:
            return {}
        deadline = time.monotonic() + LOOKUP_TIMEOUT
        while not (ref := find_ref(snapshot := await self.call_tool("browser_snapshot", {}, False), call.lookup)):
            if time.monotonic() > deadline:
                raise ToolError(f"No snapshot line matches lookup {call.lookup!r}:\n{snapshot}")
            await asyncio.sleep(1)
        if f"[ref={ref}]" not in self.counted_text:
            self.counted_text += snapshot
            self.token_count += count_text_tokens(snapshot)
            if self.verbose:
                print(f"> browser_snapshot\n{snapshot}", flush=True)
        return {"target": ref}
