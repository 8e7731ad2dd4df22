"""Eight HTTP clients at once, each on its own page and all on one desktop. Linux only; needs xev."""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

LETTERS, TEXT_LENGTH = "abcdefgh", 300  # exceeds the typing chunk of 250, so that interleaved input would show
PAGE = "<button onclick='++count.textContent'>Add {0}</button> <input aria-label=Notes><p>Count: <b id=count>0</b>"


def get_memory_megabytes(pid: int) -> tuple[int, int]:
    """Returns the proportional set size of `pid`, and the total of its descendants."""
    try:
        process_megabytes = int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) >> 10
        children = [n for task in Path(f"/proc/{pid}/task").iterdir() for n in (task / "children").read_text().split()]
    except OSError:  # it has just ended
        return 0, 0
    return process_megabytes, sum(sum(get_memory_megabytes(int(child))) for child in children)


async def run_client(url: str, letter: str, rounds: int, directory: Path, record_action) -> bool:
    """Runs five actions per round. Returns True if the page received exactly this client's input."""
    (page := directory / f"{letter}.html").write_text(PAGE.format(letter))
    http = httpx2.AsyncClient(headers={"Authorization": "Bearer load"}, timeout=120)
    async with Client(streamable_http_client(url, http_client=http)) as client:

        async def call_tool(tool: str, surface: str = "browser", **arguments: object) -> str:
            result = await client.call_tool(tool, arguments | {"surface": surface})
            assert not result.is_error, result.content[0].text
            return result.content[0].text

        await call_tool("open", url=page.as_uri())
        for _ in range(rounds):
            for tool, arguments in (
                *[("click", {"target": f"Add {letter}"})] * 3,
                ("type", {"target": "Notes", "text": letter}),
                ("type", {"surface": "desktop", "text": letter * TEXT_LENGTH}),
            ):
                start = time.perf_counter()
                await call_tool(tool, **arguments)
                record_action(arguments.get("surface", "browser"), time.perf_counter() - start)
        text = await call_tool("read")
    return f"Count: {3 * rounds}" in text and re.search(rf"\b{letter * rounds}\b", text) is not None


async def measure_load(url: str, pid: int, actions: int, directory: Path) -> dict[str, object]:
    times: dict[str, list[float]] = {"browser": [], "desktop": []}
    memory, start = {}, time.perf_counter()

    def record_action(surface: str, seconds: float) -> None:
        times[surface].append(seconds)
        if (count := sum(map(len, times.values()))) % (actions // 10) == 0 and count < actions:
            memory[count] = get_memory_megabytes(pid)

    rounds = actions // 5 // len(LETTERS)
    page_outcomes = await asyncio.gather(
        *(run_client(url, letter, rounds, directory, record_action) for letter in LETTERS)
    )
    typed = "".join(re.findall(r"KeyPress.*?keysym \w+, (\w)\)", (directory / "events").read_text(), re.DOTALL))
    return {
        "actions": sum(map(len, times.values())),
        "seconds": round(time.perf_counter() - start),
        "pages that got exactly their own": sum(page_outcomes),
        "desktop texts sent": len(times["desktop"]),
        "desktop texts whole": sum(
            typed[index : index + TEXT_LENGTH] == typed[index] * TEXT_LENGTH
            for index in range(0, len(typed), TEXT_LENGTH)
        ),
        "median ms": {surface: round(1000 * median(each)) for surface, each in times.items()},
        "MB of the server and of its children, after so many actions": memory,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=2000, help="a multiple of 40")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("results.json"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_directory:
        xev = f"sh -c 'exec stdbuf -oL xev -event keyboard > {temp_directory}/events'"
        command = [sys.executable, "-Pm", "clicksight", "serve", "--transport=http", "--port=0", "--allow-scheme=file"]
        env = os.environ | {"CLICKSIGHT_TOKEN": "load"}
        with subprocess.Popen([*command, "--virtual", xev], env=env, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = server.stderr.readline().split()[-1]
                results = asyncio.run(measure_load(url, server.pid, options.actions, Path(temp_directory)))
            finally:
                server.terminate()
    options.out.write_text(
        "{\n" + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in results.items()) + "\n}\n"
    )
    print(options.out.read_text())
