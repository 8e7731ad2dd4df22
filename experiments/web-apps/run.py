"""Runs jobs in real web apps on clicksight or on @playwright/mcp, and judges each by the app's own state.

Result tokens are a quarter of a result's characters, plus width × height / 750 for an image, over a job's navigation
and steps. The peer addresses elements by ref, so a snapshot is counted whenever its next ref is in no earlier result
of the job. Polling, the judge's navigations and a final verifying snapshot are not counted.
"""

import argparse
import asyncio
import importlib
import json
import os
import queue
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from drivers import ClicksightDriver, PeerDriver, ToolError
from hosting import PAGES_DIRECTORY, install_npm_packages, install_pypi_packages
from jobs import App, Instance, Job
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from playwright.sync_api import sync_playwright

from grounding import find_chromium

PEER_PACKAGE = "@playwright/mcp@0.0.88"
DEFAULT_DIRECTORY = os.environ.get("CLICKSIGHT_WEB_APPS", Path(__file__).parents[2] / "runs/web-apps")
SAVE_TIMEOUT = 5
APPS: dict[str, App] = {
    path.stem: importlib.import_module(f"web_apps.{path.stem}").APP for path in sorted(PAGES_DIRECTORY.glob("*.py"))
}


def build_server_command(directory: Path, peer: bool) -> list[str]:
    if not peer:
        return [sys.executable, "-m", "clicksight", "serve", "--surface", "browser", "--headless"]
    with sync_playwright() as playwright:
        chromium = find_chromium(playwright)
    options = ["--headless", "--isolated", "--viewport-size", "1280x720", "--timeout-action", "30000"]
    options += ["--executable-path", chromium] + ["--no-sandbox"] * (os.geteuid() == 0)
    return ["node", str(directory / "node_modules/@playwright/mcp/cli.js"), *options]


async def read_state(driver: ClicksightDriver, instance: Instance, url: str) -> Any:
    if instance.state_in_page:
        await driver.open_url(f"{url}#state", counted=False)
    return await asyncio.to_thread(instance.read_state)


async def run_job(driver: ClicksightDriver, instance: Instance, job: Job, index: int) -> dict[str, Any]:
    """Stops at the first error. A job is done if no call failed and its judge accepts the final state."""
    url = instance.url + job.path + f"?job={index}" * instance.state_in_page
    driver.token_count, error, state = 0, None, None
    try:
        await driver.open_url("about:blank", counted=False)  # so that no result describes the previous job's page
        await driver.open_url(url)
        for step in job.steps:
            await driver.run_step(step)
    except ToolError as exception:
        error = str(exception)
    try:
        deadline = time.monotonic() + SAVE_TIMEOUT * (not error and not instance.state_in_page)
        while not job.judge(state := await read_state(driver, instance, url)) and time.monotonic() < deadline:
            await asyncio.sleep(0.5)
    except (ToolError, queue.Empty) as exception:
        error = error or f"The state could not be read: {exception!r}"
    accepted = state is not None and job.judge(state)
    return {
        "request": job.request,
        "done": accepted and not error,
        "error": error,
        "false_success": not accepted and not error,
        "tokens": driver.token_count,
    } | ({} if accepted else {"state": state})


async def run_app(name: str, command: list[str], options: argparse.Namespace) -> list[dict[str, Any]]:
    app, results = APPS[name], []
    with tempfile.TemporaryDirectory() as temporary, app.start(options.directory, Path(temporary)) as instance:
        parameters = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ), cwd=temporary)
        async with Client(stdio_client(parameters), mode="legacy") as client:
            driver = (PeerDriver if options.peer else ClicksightDriver)(client, options.verbose)
            if instance.state_in_page:
                await driver.open_url(f"{instance.url}/", counted=False)
            initial_state = await read_state(driver, instance, f"{instance.url}/")
            for index, job in enumerate(app.jobs, 1):
                if job.judge(initial_state):
                    raise RuntimeError(f"The judge of {name} job {index} accepts the initial state {initial_state}")
                if options.jobs and index not in options.jobs:
                    continue
                result = {"app": name, "job": index} | await run_job(driver, instance, job, index)
                status = "done" if result["done"] else "FALSE SUCCESS" if result["false_success"] else "FAILED"
                print(f"{name} {index}: {status}, {result['tokens']} tokens. {job.request!r}", flush=True)
                if not result["done"]:
                    detail = result["error"] or f"state: {result['state']}"
                    print(f"    {detail if options.verbose else detail[:400]}", flush=True)
                results.append(result)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    first_round = [name for name, app in APPS.items() if app.round_number == 1]
    parser.add_argument("--apps", nargs="+", choices=APPS, default=first_round, help="default: the apps of round 1")
    parser.add_argument("--jobs", nargs="+", type=int, choices=range(1, 6), help="job numbers; default: all")
    parser.add_argument("--peer", action="store_true", help=f"run {PEER_PACKAGE} instead of clicksight")
    parser.add_argument("--directory", type=Path, default=DEFAULT_DIRECTORY, help="where packages are installed")
    parser.add_argument("--out", type=Path, help="JSON file for the results")
    parser.add_argument("--verbose", action="store_true", help="print each call's result")
    options = parser.parse_args()
    options.directory = options.directory.resolve()
    options.directory.mkdir(parents=True, exist_ok=True)
    npm_packages = [package for name in options.apps for package in APPS[name].npm_packages]
    install_npm_packages(options.directory, npm_packages + [PEER_PACKAGE] * options.peer)
    install_pypi_packages(options.directory, [package for name in options.apps for package in APPS[name].pypi_packages])
    command = build_server_command(options.directory, options.peer)
    results, cpu_seconds = [], {}
    for name in options.apps:
        start_seconds = sum(os.times()[:4])
        results += asyncio.run(run_app(name, command, options))
        cpu_seconds[name] = round(sum(os.times()[:4]) - start_seconds, 1)
    totals = {"jobs": len(results)} | {key: sum(r[key] for r in results) for key in ("done", "false_success", "tokens")}
    print(f"Totals: {totals}\nCPU seconds of the runner and its reaped subprocesses: {cpu_seconds}")
    if options.out:
        server = PEER_PACKAGE if options.peer else "clicksight"
        report = {"server": server, "totals": totals, "cpu_seconds": cpu_seconds, "jobs": results}
        options.out.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
