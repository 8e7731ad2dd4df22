"""The `dataset` and `train` commands. They share a file because they share the rendered dataset."""

import json
import re
import shutil
import struct
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, StringIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

import matplotlib
import numpy as np
import pytest
import torch
from pycocotools.coco import COCO
from support.processes import CLICKSIGHT, wait_until

import grounding
from clicksight.main import main
from grounding import Box
from grounding.dataset import read_dataset
from grounding.synth import exports
from grounding.training.text_recipe import load_phrases, read_text_recipe
from grounding.weights import BUNDLED_DIRECTORY

SAMPLE_COUNT = 18  # two shards of 8, then one of 2


def run_cli(*arguments, exit_code=0):
    """Return stdout, or stderr on failure. It runs in this process, so torch's exporter is imported only once."""
    with (
        patch("sys.argv", ["clicksight", *map(str, arguments)]),
        redirect_stdout(TextIOWrapper(BytesIO(), write_through=True)) as stdout,
        redirect_stderr(StringIO()) as stderr,
        pytest.raises(SystemExit) as exit_info,
    ):
        main()
    assert exit_info.value.code == exit_code, stderr.getvalue()
    return stderr.getvalue() if exit_code else stdout.buffer.getvalue().decode()


def render_recipe(directory, recipe):
    (directory / "recipe.toml").write_text(recipe)
    run_cli("dataset", directory / "dataset", "--recipe", directory / "recipe.toml")
    return directory / "dataset"


def read_shard_files(directory):
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.glob("shard*/*")}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return render_recipe(tmp_path_factory.mktemp("lab"), f"count = {SAMPLE_COUNT}\nseed = 11\nshard_size = 8")


@pytest.fixture
def user_dataset(dataset, tmp_path):
    """Two samples in the layout of a user's dataset: images and one metadata file, without a manifest."""
    return shutil.copytree(dataset / "shard-00002", tmp_path / "user")


def test_text_labels_match_ocr_of_their_boxes(dataset):
    from grounding.ocr.cascade import OcrCascade

    recognizer, matches = OcrCascade(), []
    samples = read_dataset(dataset)
    for sample in samples:
        labels = [x for x in sample.labels if x["kind"] == "text" and re.fullmatch("[A-Za-z]+", x["text"])]
        results = recognizer.recognize_lines(
            grounding.load_image(sample.image_path), [Box(*map(round, x["box"])) for x in labels]
        )
        matches += [result.text.lower() == x["text"].lower() for result, x in zip(results, labels, strict=True)]
    assert len(matches) > 100
    assert np.mean(matches) > 0.9
    assert {sample.scene for sample in samples} == {"site", "program", "desktop", "phone", "document", "plain"}
    assert (dataset / "sheet.html").read_text().count("<figure>") == SAMPLE_COUNT


def test_contact_sheet_is_limited_to_48_images(user_dataset, tmp_path):
    exports.write_contact_sheet(tmp_path / "sheet.html", read_dataset(user_dataset) * 51)
    assert (tmp_path / "sheet.html").read_text().count("<figure>") == 48


def test_incomplete_shard_is_regenerated_identically_on_ray(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    (copy / "shard-00001/metadata.jsonl").unlink()
    (copy / "shard-00001/0000015.png").write_bytes(b"truncated")
    modified_time = (copy / "shard-00002/metadata.jsonl").stat().st_mtime_ns
    subprocess.run([CLICKSIGHT, "dataset", copy, "--ray", "local"], check=True)
    assert read_shard_files(copy) == read_shard_files(dataset)
    assert (copy / "shard-00002/metadata.jsonl").stat().st_mtime_ns == modified_time


def test_conflicting_or_invalid_recipe_is_rejected(dataset, tmp_path):
    assert "another recipe" in run_cli("dataset", dataset, "--seed", 12, exit_code=1)
    recipe = tmp_path / "recipe.toml"
    for key, value in (("cuont", 3), ("shard_size", 0)):
        recipe.write_text(f"{key} = {value}")
        assert f"recipe.toml: {key}" in run_cli("dataset", tmp_path / "new", "--recipe", recipe, exit_code=1)


def test_dataset_loads_in_hugging_face(dataset, tmp_path):
    import datasets

    first = read_dataset(dataset)[0]
    loaded = datasets.load_dataset("imagefolder", data_dir=str(dataset), split="train", cache_dir=str(tmp_path))
    row = loaded[list(loaded["elements"]).index(first.labels)]  # the shard order is unspecified
    assert (len(loaded), row["instructions"]) == (SAMPLE_COUNT, first.instructions)
    assert row["image"].size[::-1] == grounding.load_image(first.image_path).shape[:2]


def test_coco_and_yolo_exports_keep_file_names_and_boxes(dataset, tmp_path):
    run_cli("dataset", dataset, "--coco", tmp_path / "coco", "--yolo", tmp_path / "yolo")
    coco = COCO(tmp_path / "coco/annotations.json")
    assert len(list((tmp_path / "yolo/images").glob("*/*.png"))) == SAMPLE_COUNT
    for index, (image, sample) in enumerate(zip(coco.loadImgs(coco.getImgIds()), read_dataset(dataset), strict=True)):
        assert image["file_name"] == sample.image_path.name == f"{index:07}.png"
        split = "train" if index else "val"
        for directory in ("coco/images", f"yolo/images/{split}"):
            assert (tmp_path / directory / sample.image_path.name).read_bytes() == sample.image_path.read_bytes()
        height, width = grounding.load_image(sample.image_path).shape[:2]
        assert (image["width"], image["height"]) == (width, height)
        annotations = coco.loadAnns(coco.getAnnIds(imgIds=image["id"]))
        yolo_lines = (tmp_path / f"yolo/labels/{split}/{sample.image_path.stem}.txt").read_text().splitlines()
        for label, annotation, line in zip(sample.labels, annotations, yolo_lines, strict=True):
            x1, y1, x2, y2 = label["box"]
            assert annotation["bbox"] == pytest.approx([x1, y1, x2 - x1, y2 - y1], abs=0.06)
            assert coco.cats[annotation["category_id"]]["name"] == label["kind"]
            expected = [(x1 + x2) / 2 / width, (y1 + y2) / 2 / height, (x2 - x1) / width, (y2 - y1) / height]
            assert list(map(float, line.split()[1:])) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("write_export", [exports.write_coco, exports.write_yolo])
def test_export_rejects_duplicate_file_names(write_export, user_dataset, tmp_path):
    with pytest.raises(grounding.GroundingError, match="'0000016'"):
        write_export(tmp_path / "export", read_dataset(user_dataset) * 2)
    assert not (tmp_path / "export").exists()


def test_real_program_is_labeled_through_at_spi(tmp_path):
    directory = render_recipe(tmp_path, 'count = 1\nprograms = ["galculator"]\ngtk_themes = ["Adwaita"]')
    (sample,) = read_dataset(directory)
    assert sum(label["kind"] == "button" for label in sample.labels) >= 24
    (instruction,) = [i for i in sample.instructions if i["text"] == "7"]
    assert Box(*instruction["box"]).contains_point(grounding.parse(sample.image_path).locate("7")[0].point)
    assert json.loads(run_cli("eval", directory, "--json"))["groups"]["all"]["reach"] > 0.9


def test_killed_training_resumes_and_learns(user_dataset, tmp_path):
    arguments = ["train", user_dataset, "--out", tmp_path / "run", "--steps", 400, "--batch", 2]
    checkpoint = tmp_path / "run/detector-checkpoint.pt"
    with subprocess.Popen([CLICKSIGHT, *map(str, arguments)]) as process:
        try:
            wait_until(checkpoint.exists, 120)
        finally:
            process.kill()
    assert torch.load(checkpoint)["step"] == 200
    assert "was started with" in run_cli(*arguments, "--seed", 1, exit_code=1)
    assert "agree" in run_cli(*arguments)
    assert torch.load(checkpoint)["optimiser"]["state"][0]["step"] == 400
    sample = read_dataset(user_dataset)[0]
    points = [e.point for e in grounding.parse(sample.image_path, weights=tmp_path / "run").elements]
    assert points != [e.point for e in grounding.parse(sample.image_path).elements]
    assert np.mean([any(map(Box(*label["box"]).contains_point, points)) for label in sample.labels]) > 0.5


def test_fine_tuning_runs_under_torchrun(user_dataset, tmp_path):
    torchrun = [Path(sys.executable).with_name("torchrun"), "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    arguments = ["train", user_dataset, "--out", tmp_path / "run", "--steps=3", "--batch=2", "--fine-tune"]
    result = subprocess.run([*torchrun, "--no-python", CLICKSIGHT, *arguments], capture_output=True, text=True)
    assert result.stdout.count("The weights are in") == 1, result.stderr
    before, after = (
        torch.load(directory / "detector.pt")["head.weight"] for directory in (BUNDLED_DIRECTORY, tmp_path / "run")
    )
    assert 0 < (after - before).abs().max() < 0.01
    assert run_cli("parse", read_dataset(user_dataset)[0].image_path, "--weights", tmp_path / "run").count("\n[") > 3


def test_icon_classifier_and_locator_learn(dataset, tmp_path):
    shard, weights_directory = dataset / "shard-00000", tmp_path / "run"
    summary = run_cli("train", shard, "--model", "locator", "--out", weights_directory)
    assert float(re.search(r"ranks ([\d.]+)%", summary)[1]) > 60
    run_cli("train", shard, "--model", "namer", "--out", weights_directory, "--steps", 250, "--batch", 32)
    matches = [
        any(x["text"] == element.text and Box(*x["box"]).contains_point(element.point) for x in sample.labels)
        for sample in read_dataset(shard)
        for element in grounding.parse(sample.image_path, weights=weights_directory).elements
        if element.is_icon_image and element.text
    ]
    assert len(matches) > 10
    assert np.mean(matches) > 0.8


@pytest.mark.parametrize(
    ("model", "network"), [("namer", "detector"), ("locator", "detector"), ("locator", "reader"), ("locator", "namer")]
)
def test_training_loads_the_networks_in_the_output_directory(model, network, user_dataset, tmp_path):
    """The file is invalid, so training fails if and only if it loads that file instead of the shipped one."""
    path = tmp_path / f"{network}.onnx"
    path.write_bytes(b"truncated")
    assert str(path) in run_cli("train", user_dataset, "--model", model, "--out", tmp_path, "--steps", 1, exit_code=1)


def test_invalid_label_error_names_the_line_and_field(user_dataset, tmp_path):
    row = {"file_name": "0000016.png", "elements": [{"kind": "knob", "box": [0, 0, 5, 5]}]}
    (user_dataset / "metadata.jsonl").write_text("\n" + json.dumps(row))
    assert "line 2: elements.0.kind" in run_cli("train", user_dataset, "--out", tmp_path / "run", exit_code=1)


def test_text_recipe_trains_the_extended_recognizer(user_dataset, tmp_path):
    (tmp_path / "ru/LC_MESSAGES").mkdir(parents=True)
    (tmp_path / "de").symlink_to("ru")
    source, text = b"_Open", "_Открыть".encode()
    header = b"Content-Type: text/plain; charset=UTF-8"
    offsets = (0, 60, len(source), 61, len(header), 67, len(text), 68 + len(header))  # length and offset of each string
    catalog = struct.pack("<15I", 0x950412DE, 0, 2, 28, 44, 0, 0, *offsets) + b"\0".join(
        [b"", source, header, text, b""]
    )
    (tmp_path / "ru/LC_MESSAGES/editor.mo").write_bytes(catalog)
    (tmp_path / "text.toml").write_text(f"""
        font_directory = '{Path(matplotlib.get_data_path(), "fonts/ttf")}'
        locale_directory = '{tmp_path}'
        catalogs = ["editor"]
        icon_fonts = ["STIXNonUni.ttf"]
        groups = [{{ weight = 1, locales = ["ru", "en"], fonts = ["sans"] }}]
        font_lists.sans = ["DejaVuSans.ttf"]""")
    assert load_phrases(read_text_recipe(tmp_path / "text.toml"), "ru") == ["Открыть"]
    options = ["--text", tmp_path / "text.toml", "--steps", 2, "--start-from", BUNDLED_DIRECTORY / "reader.pt"]
    assert "agree" in run_cli("train", user_dataset, "--model", "reader", "--out", tmp_path / "run", *options)
    assert [path.name for path in (tmp_path / "run").glob("*.onnx")] == ["reader-extended.onnx"]


def test_trained_recognizer_is_used_for_parsing(tmp_path):
    directory = render_recipe(tmp_path, 'count = 2\nscenes = {lines = 1}\nfonts = ["DejaVu Sans"]\nframeworks = []')
    options = ["--model", "reader", "--steps", 10, "--rate", 1e-4, "--start-from", BUNDLED_DIRECTORY / "reader.pt"]
    assert "agree" in run_cli("train", directory, "--out", tmp_path / "run", *options)
    image = read_dataset(directory)[0].image_path
    shipped, trained = (grounding.parse(image, weights=weights).elements for weights in (None, tmp_path / "run"))
    assert [e.score for e in shipped] != [e.score for e in trained]
    assert len({e.text for e in shipped} & {e.text for e in trained}) > 0.85 * len({e.text for e in shipped})
