"""Changes seeded pages between an observation and a click, and counts which elements receive the clicks.

This script and the server share one Chromium, so the script changes the page without notifying the server.
"""

import argparse
import asyncio
import json
import math
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from mcp import Client, StdioServerParameters
from playwright.async_api import Page, async_playwright
from pydantic import TypeAdapter

from grounding import get_chromium_options
from gui_protocol.results import RESULT_META_KEY, CallResult

HERE = Path(__file__).parent
RESULT_ADAPTER = TypeAdapter(CallResult)


async def run_trial(page: Page, client: Client, seed: int, target_form: str, disturbed: bool) -> tuple[str, str, str]:
    """Returns the disturbance, the outcome (`target`, `other` or `none`) and the click's result text."""
    await page.goto("about:blank")
    await page.add_script_tag(path=HERE / "page.js")
    built = await page.evaluate("seed => { window.built = build(seed); return {...built, disturb: null} }", seed)
    response = await client.call_tool("screenshot", {"image": "none"}, meta={RESULT_META_KEY: True})
    elements = RESULT_ADAPTER.validate_python(response.meta[RESULT_META_KEY]).screen.elements
    element_id = min(elements, key=lambda element: math.dist(element.point, built["centre"])).id
    if disturbed:
        await page.evaluate("void built.disturb()")
    response = await client.call_tool(
        "click", {"id": element_id} if target_form == "id" else {"target": built["label"]}
    )
    landed = await page.evaluate("built.landed")
    await client.call_tool("move", {"x": 1270, "y": 500})
    outcome = "other" if "other" in landed else "target" if landed else "none"
    return built["way"] if disturbed else "undisturbed", outcome, response.content[0].text


async def count_outcomes(seeds: range, sight: str) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as profile:
        async with async_playwright() as playwright:
            options = get_chromium_options(playwright, ["--remote-debugging-port=0", "--window-size=1280,760"])
            context = await playwright.chromium.launch_persistent_context(profile, no_viewport=True, **options)
            port = (Path(profile) / "DevToolsActivePort").read_text().split()[0]
            flags = ["--surface=browser", f"--sight={sight}", "--observe=none", f"--cdp=http://127.0.0.1:{port}"]
            server = StdioServerParameters(command=sys.executable, args=["-Pm", "clicksight", "serve", *flags])
            async with Client(server) as client:
                await client.call_tool("screenshot", {})
                for seed in seeds:
                    for target_form in ("id", "target"):
                        for disturbed in (False, True):
                            disturbance, outcome, result_text = await run_trial(
                                context.pages[0], client, seed, target_form, disturbed
                            )
                            counts[f"{sight}, by {target_form}, {disturbance}"][outcome] += 1
                            if outcome == "other" or (outcome == "none" and not disturbed):
                                print(
                                    seed,
                                    sight,
                                    target_form,
                                    disturbance,
                                    outcome,
                                    repr(result_text[:300]),
                                    file=sys.stderr,
                                )
            await context.close()
    return counts


async def main(seeds: range) -> dict[str, Counter[str]]:
    auto, pixels = await asyncio.gather(count_outcomes(seeds, "auto"), count_outcomes(seeds, "pixels"))
    return dict(sorted((auto | pixels).items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=40_000, help="those below have been used in development")
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--out", type=Path, default=HERE / "results.json")
    arguments = parser.parse_args()
    results = asyncio.run(main(range(arguments.first, arguments.first + arguments.pages)))
    rows = ",\n".join(f"  {json.dumps(name)}: {json.dumps(counts)}" for name, counts in results.items())
    arguments.out.write_text(f"{{\n{rows}\n}}\n")
    print(dict(sum(results.values(), Counter())))
