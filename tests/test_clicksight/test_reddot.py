"""The `reddot` commands. The fake model locates the dot in the request's image, so any error is a conversion error."""

import asyncio
import base64
import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from support.fake_provider import Provider, extract_text
from support.processes import CLICKSIGHT, HEADLESS_ENV, run_cli, wait_until

from clicksight.main import main
from grounding import load_image
from grounding.reddot.dataset import read_dots
from grounding.reddot.locators.aids import ImagePrompter, locate_with_marks
from grounding.reddot.runner import read_trials
from grounding.vlm.coordinate_formats import CoordinateFormat


def run_reddot(*arguments, env=(), expected_exit_code=0):
    """Run the command in this process, which imports torch and the SDKs only once. Return (stdout, stderr)."""
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
    with (
        patch("sys.argv", ["clicksight", "reddot", *map(str, arguments)]),
        patch.dict(os.environ, env),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as exit_info,
    ):
        main()
    assert exit_info.value.code == expected_exit_code, stderr.getvalue()
    return stdout.buffer.getvalue().decode(), stderr.getvalue()


def read_report_rows(output_directory):
    with (output_directory / "report.csv").open(encoding="utf-8-sig") as file:
        return {(row["locator"], row["tier"]): row for row in csv.DictReader(file)}


def reply_with_exact_position(request):
    """Downscale a large image as Claude does, and return the dot's exact position in the requested convention."""
    image = Image.open(io.BytesIO(base64.b64decode(re.search(r'(?:base64,|"data": ")([^"]+)', json.dumps(request))[1])))
    image.thumbnail((1456, 1456))
    pixels, prompt = np.asarray(image).astype(int), extract_text(request)
    ys, xs = np.nonzero(pixels[..., 0] - pixels[..., 1] > 128)
    if listed_position := re.search(r"a red dot at (\(.*?\))", prompt):
        return listed_position[1]
    extent = (1000, 1000) if "to 1000" in prompt else (1, 1) if "fractions" in prompt else image.size
    x, y = (np.array([xs.mean(), ys.mean()]) + 0.5) / image.size * extent
    a, b = (y, x) if "(y, x)" in prompt or "[y_min" in prompt else (x, y)
    return (
        f"In this 2 by 3 cm image: [{a - 9:.4f}, {b - 5:.4f}, {a + 9:.4f}, {b + 5:.4f}]"
        if "box" in prompt
        else f"It is at ({a:.4f}, {b:.4f})."
    )


@pytest.fixture(scope="module")
def dots(tmp_path_factory):
    directory = tmp_path_factory.mktemp("lab") / "dots"
    run_reddot("generate", directory, "--test", 4, "--size", "1920x1080", "--size", "900x2000", "--radius", 8, 16)
    return directory


def test_user_function_is_a_locator(dots, tmp_path, monkeypatch):
    (tmp_path / "my_locators.py").write_text(
        "def find(image): return [v.mean() + 0.5 for v in (image[..., 1] < 128).nonzero()[::-1]]\n"
        "async def decline(image): return None\ndef crash(image): return 1 / 0\ndef wrong(image): return '12'"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    arguments = "run", dots, "--out", "study", "--locator"
    found, declined = run_reddot(*arguments, "my_locators:find", "--locator", "my_locators:decline")[0].splitlines()
    assert (
        found.startswith("my_locators:find: median error 0.")
        and "100.0% in the dot" in found
        and "4 unanswered" in declined
    )
    for name, cause in (
        ("crash", "ZeroDivisionError at"),
        ("wrong", "must return (x, y)"),
        ("absent", "cannot be imported"),
    ):
        assert cause in run_reddot(*arguments, f"my_locators:{name}", expected_exit_code=1)[1]


def test_small_study_writes_report(tmp_path):
    process = run_cli("reddot", "--out", tmp_path)
    assert process.returncode == 0, process.stderr
    assert process.stdout.splitlines()[-1] == str(tmp_path / "report.html")
    rows = read_report_rows(tmp_path)
    assert float(rows["threshold", "plain"]["mean"]) < 0.02 < 50 < float(rows["chance", "plain"]["mean"])
    assert (
        float(rows["threshold", "distractors"]["in_dot"]) < 0.3 < 0.8 < float(rows["heatmap", "distractors"]["in_dot"])
    )
    assert float(rows["heatmap", "plain"]["mean"]) < 1 and float(rows["cnn", "plain"]["mean"]) < 50
    assert (tmp_path / "report.html").read_text().count("data:image/png") == len(list(tmp_path.glob("*.png"))) == 4


def test_quadrant_split_is_disjoint_and_deleted_shard_is_regenerated_identically(tmp_path):
    (screens := tmp_path / "screens").mkdir()
    Image.new("RGB", (50, 50), "navy").save(screens / "a.png")
    (screens / "metadata.jsonl").write_text('{"file_name": "a.png", "elements": []}')
    options = ["--train=30", "--test=10", "--size=200x100", "--split=quadrant"]
    options += ["--tier=noise", "--tier=screens", "--screens", screens]
    run_reddot("generate", tmp_path / "q", *options)
    assert {dot.x > 100 and dot.y > 50 for dot in read_dots(tmp_path / "q", "train")} == {False}
    assert {dot.x > 100 and dot.y > 50 for dot in read_dots(tmp_path / "q", "test")} == {True}
    assert Image.open(read_dots(tmp_path / "q", "test")[1].image).getpixel((0, 0)) == (0, 0, 128)
    before = {path: path.read_bytes() for path in (tmp_path / "q").rglob("*.*")}
    shutil.rmtree(tmp_path / "q/train/shard-00001")
    run_reddot("generate", tmp_path / "q", *options)
    assert {path: path.read_bytes() for path in (tmp_path / "q").rglob("*.*")} == before
    assert "another recipe" in run_reddot("generate", tmp_path / "q", expected_exit_code=1)[1]


def test_sizes_split_uses_test_size(tmp_path):
    run_reddot("generate", tmp_path, "--train=2", "--test=2", "--size=64x64", "--split=sizes", "--test-size=99x77")
    sizes = [Image.open(read_dots(tmp_path, subset)[1].image).size for subset in ("train", "test")]
    assert sizes == [(64, 64), (99, 77)]


def test_radius_too_large_for_image_is_rejected(tmp_path):
    assert "quarter" in run_reddot("generate", tmp_path, "--size", "32x32", expected_exit_code=1)[1]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("anthropic:claude", ["--aid=direct", "--aid=grid", "--aid=zoom", "--aid=text"]),
        ("openai:gemini-flash", ["--aid=direct", "--aid=text"]),
        ("openai:qwen2.5-vl", ["--convention=pixels-yx-box"]),
        ("openai:other", ["--convention=unit"]),
    ],
)
def test_coordinate_conversions_preserve_exact_replies(dots, tmp_path, model, options):
    with Provider(*[reply_with_exact_position] * 30) as provider:
        _, stderr = run_reddot("run", dots, "--out", tmp_path, "--locator", model, *options, env=provider.env)
    cached_count = 4 * ("--aid=zoom" in options)  # zoom's first request equals the direct one
    assert f"at most {len(provider.requests) + cached_count} requests" in stderr and not provider.refusals
    assert max(trial.error for trial in read_trials(tmp_path)) < (4 if "--aid=text" in options else 1)


def test_mark_number_maps_to_its_position(dots):
    hits, dot = [], read_dots(dots, "test")[0]
    pixels = load_image(dot.image)
    for number in range(1, 10):

        async def request_reply(prompt, image, number=number):
            return f"Box {number}."

        fractions = asyncio.run(
            locate_with_marks(ImagePrompter(request_reply, CoordinateFormat(), (1366, 768)), pixels)
        )
        hits.append(fractions and bool(np.abs(np.multiply(fractions, (1920, 1080)) - (dot.x, dot.y)).max() < 0.5))
    assert sorted(hits[:8]) == [False] * 7 + [True] and hits[8] is None


def test_killed_run_resumes_from_cache_and_counts_refusals_as_misses(dots, tmp_path):
    release = threading.Event()
    arguments = ["run", dots, "--out", tmp_path, "--locator", "openai:=m", "--concurrency", 1]
    with Provider(
        "<b>I can't help with that.", reply_with_exact_position, lambda request: release.wait(30) and "late"
    ) as provider:
        with subprocess.Popen([CLICKSIGHT, "reddot", *map(str, arguments)], env=HEADLESS_ENV | provider.env) as process:
            wait_until(lambda: len(provider.requests) == 3)
            process.kill()
        release.set()
    with (tmp_path / "replies.jsonl").open("a") as file:
        file.write('{"format": 1, "ke')
    with Provider(reply_with_exact_position) as provider:
        _, stderr = run_reddot(*arguments, env=provider.env, expected_exit_code=1)
    assert "at most 2 requests" in stderr and "replies are cached" in stderr
    with Provider(reply_with_exact_position) as provider:
        assert "75.0% in the dot, 1 unanswered" in run_reddot(*arguments, env=provider.env)[0]
    assert "at most 0 requests" in run_reddot(*arguments)[1]
    run_reddot("report", tmp_path)
    row = read_report_rows(tmp_path)["'=m, direct", "plain"]
    assert (row["images"], row["unanswered"]) == ("4", "1") and float(row["mean"]) > 250
    assert "&lt;b&gt;I can" in (tmp_path / "report.html").read_text()


def test_real_frozen_encoder_and_local_model_produce_results(tmp_path):
    run_reddot("generate", tmp_path / "d", "--train", 4, "--test", 1, "--size", "224x224")
    run_reddot("train", tmp_path / "d", "--model", "vit", "--steps", 200, "--out", tmp_path / "vit")
    run_reddot("run", tmp_path / "d/train", "--out", tmp_path / "a", "--locator", tmp_path / "vit")
    assert max(trial.error for trial in read_trials(tmp_path / "a")) < 10
    run_reddot("run", tmp_path / "d", "--out", tmp_path / "b", "--locator", "local:HuggingFaceTB/SmolVLM-256M-Instruct")
    assert read_trials(tmp_path / "b")[0].replies[0].strip()
