"""Reading screenshots: clicksight, RapidOCR and Tesseract in turns, and our other interfaces."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from figures import CLICKSIGHT, Measurements
from PIL import Image
from playwright.sync_api import sync_playwright
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

import grounding
from grounding import Box
from grounding.dataset import read_dataset

ROUNDS = 3
HERE = Path(__file__).parent
SCREENS = {
    "dialog": ("dialog.html", 480, 270),
    "table 1080p": ("orders.html?rows=40&copies=3", 1920, 1080),
    "chinese 1080p": ("chinese.html", 1920, 1080),
    "table 4K": ("orders.html?rows=80&copies=7", 3840, 2160),
}
TEXT_LINES = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
    const lines = [];
    for (let node; (node = walker.nextNode());) {
        range.selectNodeContents(node);
        const [rect, more] = range.getClientRects();
        if (rect && !more && node.data.trim() && rect.bottom < innerHeight && rect.right < innerWidth)
            lines.push([[rect.left, rect.top, rect.right, rect.bottom], node.data]);
    }
    return lines;
}"""
PHRASES = ("save the file", "the second Edit", "Edit in the row of order 1012", "点击搜索框", "go back")


def measure_readers(
    figures: Measurements, peer_python: Path, real: list[Path], fonts: Path, temp_directory: Path
) -> None:
    expected_by_page = _render_pages(temp_directory)
    pythons = {CLICKSIGHT: sys.executable, "RapidOCR": peer_python, "Tesseract": sys.executable}
    with ExitStack() as stack:
        workers = {
            system_name: stack.enter_context(_start_worker(python, system_name, temp_directory))
            for system_name, python in pythons.items()
        }
        for name, expected_lines in expected_by_page.items():
            for round_ in range(ROUNDS):
                for system_name, parse_image in workers.items():
                    # On the 4K table Tesseract takes minutes, and RapidOCR too long to repeat.
                    if (system_name == "Tesseract" and (round_ or "4K" in name)) or (
                        system_name != CLICKSIGHT and round_ and "4K" in name
                    ):
                        continue
                    response = parse_image(temp_directory / f"{name}.png")
                    figures.add_sample(f"first parse, {name}", system_name, response["ms"])
                    error_count, total = _count_character_errors(expected_lines, response["lines"])
                    figures.add_check(
                        f"first parse, {name}", system_name, f"{error_count / total:.2%} of characters wrong"
                    )
        screens = _load_real_screens(real, temp_directory)
        for name, path in screens:
            for round_ in range(1 if "shrunk" in name else ROUNDS):
                for system_name, parse_image in workers.items():
                    if system_name != "Tesseract" or not round_:
                        figures.add_sample(f"first parse, {name}", system_name, parse_image(path)["ms"])
        _measure_accuracy(figures, workers, fonts)
        _measure_incremental_parse(figures, workers[CLICKSIGHT], temp_directory, screens[:2])
    for system_name in (CLICKSIGHT, "RapidOCR"):
        for _, path in [*screens[:2], ("", temp_directory / "chinese 1080p.png")]:
            with _start_worker(pythons[system_name], system_name, temp_directory) as parse_image:
                figures.add_sample("peak memory, 1080p", system_name, parse_image(path)["peak_mb"], "MB")
    _measure_interfaces(figures, temp_directory)


@contextmanager
def _start_worker(python: Path | str, system_name: str, temp_directory: Path) -> Iterator:
    command = [python, HERE / "worker.py", system_name, temp_directory / "warm-up.png"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:

        def parse_image(path: Path, fresh: bool = True) -> dict:
            process.stdin.write(json.dumps([str(path), fresh]).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield parse_image


def _render_pages(temp_directory: Path) -> dict[str, list]:
    expected_by_page = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=grounding.find_chromium(playwright)).new_page()
        page.set_content("<h1>Warming up</h1><p>預熱</p><button>Ready</button>")
        page.screenshot(path=temp_directory / "warm-up.png")
        for name, (address, width, height) in SCREENS.items():
            page.set_viewport_size({"width": width, "height": height})
            page.goto(f"{(HERE / 'pages').as_uri()}/{address}")
            page.screenshot(path=temp_directory / f"{name}.png")
            expected_by_page[name] = page.evaluate(TEXT_LINES)
            if name == "table 1080p":
                page.click("text=Actions")
                page.screenshot(path=temp_directory / "a menu opens.png")
                page.reload()
                page.fill("input", "Fielding")
                page.mouse.move(1900, 5)
                page.screenshot(path=temp_directory / "a word is typed.png")
    return expected_by_page


def _load_real_screens(paths: list[Path], temp_directory: Path) -> list[tuple[str, Path]]:
    screens = []
    for number, path in enumerate(paths, 1):
        image = Image.open(path).convert("RGB")
        name = f"real 1080p {number}" if image.size == (1920, 1080) else "real, shrunk to 1080p"
        image.resize((1920, 1080), Image.Resampling.LANCZOS).save(
            temp_directory / f"real {number}.png", compress_level=1
        )
        screens.append((name, temp_directory / f"real {number}.png"))
    return screens


def _count_character_errors(expected_lines: list, lines: list) -> tuple[int, int]:
    """Edits from each known line to the best part of what was read over it. Spaces do not count."""
    found = sorted((Box(*box), "".join(text.split())) for box, text in lines)
    error_count = total = 0
    for edges, text in expected_lines:
        box, wanted = Box(*edges), "".join(text.split())
        over = "".join(
            t for b, t in found if b.intersect_box(box).width and b.y1 < box.center.y + 2 and box.center.y - 2 < b.y2
        )
        part = fuzz.partial_ratio_alignment(wanted, over)
        best = over[part.dest_start : part.dest_end]
        error_count += min(Levenshtein.distance(wanted, over), Levenshtein.distance(wanted, best))
        total += len(wanted)
    return error_count, total


def _measure_accuracy(figures: Measurements, workers: dict, fonts: Path) -> None:
    samples = read_dataset(fonts)[::2]
    for system_name, parse_image in workers.items():
        error_count = total = 0
        for number, sample in enumerate(samples):
            labeled_lines = [(x["box"], x["text"]) for x in sample.labels if x["kind"] == "text" and x["text"]]
            errors = _count_character_errors(
                [line for line in labeled_lines if line[1].isascii()],
                parse_image(sample.image_path, not number)["lines"],
            )
            error_count, total = error_count + errors[0], total + errors[1]
        figures.add_sample("character errors, unseen fonts", system_name, 100 * error_count / total, "%")
        figures.add_check("character errors, unseen fonts", system_name, f"of {total:,} characters")


def _measure_incremental_parse(
    figures: Measurements, parse_image, temp_directory: Path, real: list[tuple[str, Path]]
) -> None:
    """On a real screenshot, the table page's menu is pasted in the middle."""
    table = temp_directory / "table 1080p.png"
    pairs = {
        f"table, {change}": (table, temp_directory / f"{change}.png") for change in ("a menu opens", "a word is typed")
    }
    menu = Image.open(temp_directory / "a menu opens.png").crop((12, 34, 140, 156))
    for number, (name, path) in enumerate(real):
        image = Image.open(path)
        image.paste(menu, (900, 480))
        image.save(temp_directory / f"menu {number}.png", compress_level=1)
        pairs[f"{name}, a menu opens"] = path, temp_directory / f"menu {number}.png"
    for change, (before, after) in (pairs | {"table, unchanged": (table, table)}).items():
        for _ in range(ROUNDS):
            fresh = parse_image(after)
            parse_image(before)
            again = parse_image(after, fresh=False)
            figures.add_sample(f"again, {change}", CLICKSIGHT, again["ms"])
            figures.add_sample(f"again, {change}", "our first parse", fresh["ms"])
            figures.add_check(
                f"again, {change}", CLICKSIGHT, "same elements" if again["lines"] == fresh["lines"] else "OTHERS"
            )


def _measure_interfaces(figures: Measurements, temp_directory: Path) -> None:
    table = temp_directory / "table 1080p.png"
    commands = {
        "parse, dialog": ["parse", temp_directory / "dialog.png"],
        "parse, table 1080p": ["parse", table],
        "parse, four screens": ["parse", *(temp_directory / f"{name}.png" for name in SCREENS)],
        "locate, table 1080p": ["locate", table, "Add one"],
    }
    for _ in range(ROUNDS):
        for name, arguments in commands.items():
            with figures.measure_time(f"command {name}"):
                subprocess.run([sys.executable, "-m", "clicksight", *arguments], check=True, capture_output=True)
    large = grounding.parse(temp_directory / "table 4K.png")
    large.locate("load the tables")
    for elements in (large.elements[:300], large.elements):
        for phrase in PHRASES:
            screen = replace(large, elements=elements)
            with figures.measure_time(f"first locate, {len(elements):,} elements"):
                screen.locate(phrase)
