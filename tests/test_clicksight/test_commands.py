"""The parse, locate, eval and doctor commands, run as subprocesses."""

import csv
import json
import shutil

import pytest
from PIL import Image
from support.processes import HEADLESS_ENV, run_cli

from grounding import Box


@pytest.fixture
def screenshot(render, tmp_path):
    image, boxes = render(
        "<p><button id=save>Save</button> <button id=quit>退出</button></p><p id=gap style='height:80px'>", (400, 200)
    )
    (tmp_path / "images").mkdir()
    (tmp_path / "images/shot.png").write_bytes(image)
    return tmp_path / "images/shot.png", {name: Box(*box) for name, box in boxes.items()}


def test_parse_continues_after_missing_file(screenshot, tmp_path):
    process = run_cli("parse", tmp_path / "missing.png", screenshot[0], "--json", "--annotate", tmp_path / "marked")
    assert process.returncode == 1
    assert process.stderr == f"clicksight: {tmp_path}/missing.png: No such file or directory\n"
    parsed = json.loads(process.stdout)
    assert (parsed["size"], [e["text"] for e in parsed["elements"]]) == ([400, 200], ["Save", "退出"])
    assert (
        Image.open(tmp_path / "marked/shot.png.marked.png").tobytes()
        != Image.open(screenshot[0]).convert("RGB").tobytes()
    )


def test_annotate_never_replaces_the_screenshot(screenshot):
    original = screenshot[0].read_bytes()
    assert "would replace" in run_cli("parse", screenshot[0], "--annotate", screenshot[0]).stderr
    assert screenshot[0].read_bytes() == original


def test_locate_prints_json_and_text(screenshot):
    best = json.loads(run_cli("locate", screenshot[0], "点击退出按钮", "--json").stdout)[0]
    assert best["sure"]
    assert Box(*best["element"]["box"]).compute_iou(screenshot[1]["quit"]) > 0.6
    assert run_cli("locate", screenshot[0], "save").stdout.startswith('[1] button "Save" (')


def write_screenspot(screenshot, path):
    image, boxes = screenshot
    cases = [("save", "Save", "text"), ("quit", "<b>Save</b>", "text"), ("gap", "a gap", "icon")]
    rows = [
        {
            "img_filename": image.name,
            "bbox": [*boxes[name][:2], boxes[name].width, boxes[name].height],
            "instruction": phrase,
            "data_type": kind,
        }
        for name, phrase, kind in cases
    ]
    path.write_text(json.dumps(rows), encoding="utf-8-sig")


def test_eval_counts_hits_and_classifies_misses(screenshot, tmp_path):
    write_screenspot(screenshot, tmp_path / "screenspot_web_v2.json")
    groups = json.loads(run_cli("eval", tmp_path, "--json", "--gallery", tmp_path / "misses.html").stdout)["groups"]
    assert [groups["all"][key] for key in ("cases", "accuracy", "top5", "reach")] == pytest.approx(
        [3, 1 / 3, 2 / 3, 2 / 3]
    )
    assert groups["all"]["misses"] == {"misranked": 1, "not found": 1}
    assert (groups["web text"]["accuracy"], groups["icon"]["reach"]) == (0.5, 0)
    gallery = (tmp_path / "misses.html").read_text()
    assert gallery.count("<figure>") == 2
    assert "&lt;b&gt;Save" in gallery
    assert "33.3%" in run_cli("eval", tmp_path / "screenspot_web_v2.json").stdout


def test_eval_writes_case_rows_and_compares_them_with_baseline(screenshot, tmp_path):
    write_screenspot(screenshot, labels := tmp_path / "screenspot_web.json")
    assert run_cli("eval", labels, "--out", "a.csv", "--out", "a.json", cwd=tmp_path).returncode == 0
    rows = json.loads((tmp_path / "a.json").read_text())
    assert [(row["instruction"], row["hit"], row["rank"]) for row in rows][::2] == [
        ("Save", True, 1),
        ("a gap", False, None),
    ]
    assert [row["hit"] for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())] == [
        "True",
        "False",
        "False",
    ]
    (tmp_path / "b.csv").write_text((tmp_path / "a.csv").read_text().replace("True", "False"))
    result = json.loads(run_cli("eval", labels, "--limit", "2", "--baseline", "b.csv", "--json", cwd=tmp_path).stdout)
    comparison, group = result["comparison"], result["groups"]["all"]
    assert (group["cases"], comparison["cases"], comparison["lost"]) == (2, 2, 0)
    assert comparison["difference"] == group["accuracy"] == 0.5
    assert "exists" in run_cli("eval", labels, "--out", labels).stderr


def test_eval_on_ray_reports_same_misses(screenshot, tmp_path):
    write_screenspot(screenshot, tmp_path / "screenspot_web.json")
    process = run_cli("eval", tmp_path, "--json", "--ray", "local")
    assert json.loads(process.stdout)["groups"]["all"]["misses"] == {"misranked": 1, "not found": 1}


def test_eval_reads_pro_and_screenagent_files(screenshot, tmp_path):
    image, boxes = screenshot
    (tmp_path / "annotations").mkdir()
    # Read as x, y, width and height, the first box would hold both buttons.
    pro = [
        {"img_filename": image.name, "bbox": boxes["save"], "instruction": p, "ui_type": "text", "platform": "linux"}
        for p in ("Save", "退出")
    ]
    pro[1]["bbox"] = [boxes["save"].x2 - 5, 10, boxes["save"].x2, 60]
    (tmp_path / "annotations/editor.json").write_text(json.dumps(pro))
    steps = [
        {"image": image.name, "instruction": "点击退出", "point": point} for point in (boxes["quit"][2:], (300, 150))
    ]
    (tmp_path / "labels.jsonl").write_text("".join(json.dumps(step) + "\r\n\r\n" for step in steps))
    for labels, group in (("annotations/editor.json", "linux text"), ("labels.jsonl", "all")):
        assert json.loads(run_cli("eval", tmp_path / labels, "--json").stdout)["groups"][group]["accuracy"] == 0.5


def test_eval_error_names_invalid_field_or_missing_image(screenshot, tmp_path):
    labels = tmp_path / "screenspot_web.json"
    labels.write_text('[{"img_filename": "shot.png", "bbox": [1, 2, 3], "instruction": "x"}]')
    assert "screenspot_web.json: 0.bbox" in run_cli("eval", labels).stderr
    write_screenspot(screenshot, labels)
    shutil.rmtree(tmp_path / "images")
    assert "'shot.png' is in none" in run_cli("eval", labels).stderr


def test_doctor_reports_passing_and_failing_checks(display):
    passing = run_cli("doctor", env=display.env)
    assert passing.returncode == 0
    assert [line.split()[:2] for line in passing.stdout.splitlines()[:3]] == [
        ["weights", "ok"],
        ["browser", "ok"],
        ["display", "ok"],
    ]
    failing = run_cli("doctor", env=HEADLESS_ENV | {"CLICKSIGHT_BROWSER": "no-such-browser"})
    assert failing.returncode == 1
    assert "Correct it or unset it" in failing.stdout
    assert "add DISPLAY" in failing.stdout
