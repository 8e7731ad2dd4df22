"""Times a warm click that prints what changed, from the shell, for clicksight and two peer CLIs in turns.

scripts/benchmark installs the peers into runs/peers.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from figures import CLICKSIGHT, Measurements
from playwright.sync_api import sync_playwright
from servers import serve_site

from grounding import find_chromium

MEASURE = "shell click and changes"


class PreparedClick(NamedTuple):
    click: Callable[[], str]
    """Returns the output, which must show the new click count."""
    run_trivial_command: Callable[[], str]


def run_command(directory: str, env: dict[str, str], *arguments: object) -> str:
    completed = subprocess.run(
        list(map(str, arguments)), env=env, cwd=directory, capture_output=True, text=True, timeout=60
    )
    if completed.returncode:
        raise RuntimeError(f"{arguments}: {completed.stdout}{completed.stderr}")
    return completed.stdout


def prepare_clicksight(run: Callable[..., str], url: str, stack: ExitStack) -> PreparedClick:
    run = partial(run, Path(sys.executable).with_name("clicksight"))
    stack.callback(run, "close")
    run("open", url, "--headless")
    return PreparedClick(partial(run, "click", "Add one"), partial(run, "windows"))


def prepare_agent_browser(run: Callable[..., str], url: str, stack: ExitStack, peers: Path) -> PreparedClick:
    """Runs the native executable without its Node.js launcher, and sends both commands in one process."""
    run = partial(run, next(peers.glob("node_modules/@agent-browser/*/bin/agent-browser")))
    stack.callback(run, "close")
    run("open", url)
    ref = re.search(r'"Add one".*?ref=(\w+)', run("snapshot"))[1]
    return PreparedClick(partial(run, "batch", f"click @{ref}", "diff snapshot"), partial(run, "tab"))


def prepare_playwright(
    run: Callable[..., str], url: str, stack: ExitStack, peers: Path, directory: str
) -> PreparedClick:
    """Its click writes a snapshot to a file, and prints the path."""
    run = partial(run, "node", peers / "node_modules/@playwright/cli/playwright-cli.js")

    def run_and_read_snapshot(*arguments: str) -> str:
        return Path(directory, re.search(r"\[Snapshot\]\((.+?)\)", run(*arguments))[1]).read_text(encoding="utf-8")

    stack.callback(run, "close")
    ref = re.search(r'"Add one".*?ref=(\w+)', run_and_read_snapshot("open", url))[1]
    return PreparedClick(partial(run_and_read_snapshot, "click", ref), partial(run, "tab-list"))


def measure_commands(peers: Path, round_count: int, query: str) -> Measurements:
    with sync_playwright() as playwright:
        chromium = find_chromium(playwright) or playwright.chromium.executable_path
    figures = Measurements()
    with tempfile.TemporaryDirectory() as directory, serve_site() as site, ExitStack() as stack:
        env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | {
            "HOME": directory,
            "XDG_RUNTIME_DIR": directory,
            "NO_UPDATE_NOTIFIER": "1",
            "CLICKSIGHT_BROWSER": chromium,
            "AGENT_BROWSER_EXECUTABLE_PATH": chromium,
            "PLAYWRIGHT_MCP_EXECUTABLE_PATH": chromium,
        }
        if os.geteuid() == 0:
            env |= {"AGENT_BROWSER_ARGS": "--no-sandbox", "PLAYWRIGHT_MCP_SANDBOX": "false"}
        arguments = partial(run_command, directory, env), f"{site}/orders.html?{query}", stack
        systems = {
            CLICKSIGHT: prepare_clicksight(*arguments),
            "agent-browser": prepare_agent_browser(*arguments, peers),
            "playwright-cli": prepare_playwright(*arguments, peers, directory),
        }
        for system in systems.values():
            system.click()  # warm-up
        reported_counts = dict.fromkeys(systems, 0)
        for click_count in range(2, round_count + 2):
            for name, system in systems.items():
                with figures.measure_time(MEASURE, name):
                    output = system.click()
                with figures.measure_time("shell command that lists tabs", name):
                    system.run_trivial_command()
                reported_counts[name] += bool(re.search(rf"Clicks: {click_count}\b", output))
                figures.add_check(MEASURE, name, f"{reported_counts[name]} of {round_count} show the change")
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the directory that contains the peers' node_modules")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--query", default="rows=5", help="of the page; with rows=5&post, a click makes a request")
    parser.add_argument("--save", action="store_true", help="add the rows to results.json and results.md")
    options = parser.parse_args()
    measurements = measure_commands(options.peers.resolve(), options.rounds, options.query)
    print(measurements.format_table(measurements.build_rows()))
    if options.save:
        measurements.save_results(Path(__file__).parent)
