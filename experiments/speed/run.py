"""Times clicksight and its peers in turns. Start it with scripts/benchmark, which installs them."""

import argparse
import asyncio
import logging
import tempfile
from pathlib import Path

from figures import Measurements
from playwright.sync_api import sync_playwright
from readers import measure_readers
from servers import ServerBenchmark

from grounding import find_chromium

ROOT = Path(__file__).resolve().parents[2]
PARTS = ["readers", "browser", "desktop", "starting", "tools", "others", "memory"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", nargs="*", type=Path, help="real 16:9 screenshots; larger ones are shrunk to 1080p")
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part")
    arguments = parser.parse_args()
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # one peer prints on its protocol's stream
    figures, peers, parts = Measurements(), ROOT / "runs/peers", arguments.only or PARTS
    with sync_playwright() as playwright:
        chromium = find_chromium(playwright)
    with tempfile.TemporaryDirectory() as temp_directory:
        if "readers" in parts:
            fonts = ROOT / "datasets/generated/unseen-fonts"
            measure_readers(figures, peers / "ocr/bin/python", arguments.real, fonts, Path(temp_directory))
        asyncio.run(
            ServerBenchmark(figures, peers, chromium, Path(temp_directory)).measure_parts(
                [p for p in parts if p != "readers"]
            )
        )
    print(figures.format_table(figures.build_rows()))
    figures.save_results(Path(__file__).parent)
