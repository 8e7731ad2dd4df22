"""Files written by a released version still open, and a newer format version is rejected without any write."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
import torch
from support.fake_provider import Provider
from support.processes import run_cli

import grounding
from clicksight.main import main
from grounding.dataset import read_dataset
from grounding.locator.ranking import load_linear_model
from grounding.reddot.dataset import read_dots
from grounding.reddot.locators.network_locator import NetworkConfig
from grounding.reddot.runner import read_trials
from grounding.reddot.training import train_dot_network
from grounding.training.loop import TrainingRun, TrainingSettings

FIXTURES = Path(__file__).parent / "fixtures/formats/v1"
SCREENSHOT = "dataset/shard-00000/0000000.png"
GENERATE_DOTS = "reddot generate reddot/dots --train 2 --test 2 --size 64x48 --radius 4 6"
RUN_LOCATOR = "reddot run reddot/dots --out reddot --device cpu --locator"


@pytest.fixture(autouse=True)
def _copy_fixtures(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "v1"))


@pytest.fixture
def run_in_process(monkeypatch, capsys):
    """Runs a command in this process, and returns its exit code, stdout and stderr."""

    def run_in_process(command):
        monkeypatch.setattr("sys.argv", ["clicksight", *command.split()])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capsys.readouterr()

    return run_in_process


def snapshot_directory(directory):
    return {path: path.is_file() and path.read_bytes() for path in Path(directory).rglob("*")}


def write_format_version(path, version):
    """Also renames the other keys of the first record, as a newer format may."""

    def convert_record(record):
        return {f"new_{key}": value for key, value in record.items()} | {"format": version}

    if path.suffix == ".pt":
        torch.save(convert_record(torch.load(path)), path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(convert_record(json.loads(path.read_bytes()))))
    else:
        first_line, *other_lines = path.read_text().splitlines()
        path.write_text("\n".join([json.dumps(convert_record(json.loads(first_line))), *other_lines, '{"truncat']))


def test_dataset_opens_and_resumes_without_rendering(run_in_process):
    (sample,) = read_dataset(Path("dataset"))
    assert (sample.scene, len(sample.labels), len(sample.instructions)) == ("program", 173, 12)
    assert sample.labels[1] == {"kind": "text", "box": [659.2, 2.3, 680.8, 17.1], "text": "Cut", "checked": False}
    before = snapshot_directory("dataset")
    exit_code, stdout, stderr = run_in_process("dataset dataset")
    assert exit_code == 0 and stdout.startswith("1 screens"), stderr
    assert before.items() <= snapshot_directory("dataset").items()


def test_checkpoint_resumes_at_the_saved_step():
    steps = []
    training_run = TrainingRun(
        Path("checkpoint"), TrainingSettings(202, 16, 1e-2), on_step=lambda step, loss: steps.append(step)
    )
    train_dot_network(NetworkConfig(kind="coordconv", side=16), read_dots(Path("reddot/dots"), "train"), training_run)
    assert steps == [201, 202]
    assert torch.load("checkpoint/coordconv-checkpoint.pt")["optimiser"]["state"][0]["step"] == 202


@pytest.mark.parametrize("device", ["cpu", "cpu:0"], ids=["onnx", "torch"])
def test_weights_directory_parses_and_locates(device, monkeypatch):
    monkeypatch.setattr("grounding.parser.choose_device", lambda requested: device)
    weights_directory = Path("weights").resolve()
    pixels = grounding.load_image(SCREENSHOT)[440:500, 780:1100]
    screen = grounding.Parser(weights=weights_directory).parse(pixels)
    best = screen.locate("Overview")[0]
    assert (best.element.kind, best.element.text) == ("button", "Overview")
    assert best.point == pytest.approx((159, 29), abs=4)
    assert load_linear_model(weights_directory).absent == -1.389


def test_eval_result_keeps_its_keys_and_case_counts(run_in_process):
    """No command reads an eval result, so the current output is compared with the stored one."""
    exit_code, stdout, stderr = run_in_process("eval dataset --json --device cpu")
    assert exit_code == 0, stderr
    actual, expected = json.loads(stdout), json.loads(Path("eval/result.jsonl").read_bytes())
    assert (actual["format"], actual["backend"]) == (expected["format"], expected["backend"])
    for name, group in expected["groups"].items():
        assert actual["groups"][name].keys() >= group.keys()
        assert actual["groups"][name]["cases"] == group["cases"]


def test_reddot_dataset_resumes_without_rendering(run_in_process):
    before = snapshot_directory("reddot")
    assert run_in_process(GENERATE_DOTS)[0] == 0
    assert snapshot_directory("reddot") == before


def test_reddot_network_and_replies_reproduce_the_results_without_requests(run_in_process, monkeypatch):
    expected = read_trials(Path("reddot"))
    shutil.rmtree("reddot/results")
    with Provider() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        exit_code, _, stderr = run_in_process(f"{RUN_LOCATOR} reddot/coordconv --locator openai:m --convention pixels")
    assert (exit_code, provider.requests) == (0, []), stderr
    actual = read_trials(Path("reddot"))
    assert [trial.replies for trial in actual] == [[], [], ["(20, 30)"], ["(40, 10)"]]
    assert [trial.point for trial in actual] == [pytest.approx(trial.point, abs=0.01) for trial in expected]


def test_reddot_results_give_a_report(run_in_process, monkeypatch):
    monkeypatch.setattr("grounding.reddot.report.create_plots", lambda groups, scores: {})  # drawing them takes seconds
    assert run_in_process("reddot report reddot")[0] == 0
    rows = csv.DictReader(Path("reddot/report.csv").read_text(encoding="utf-8-sig").splitlines())
    medians = {row["locator"]: float(row["median"]) for row in rows}
    assert medians == pytest.approx({"coordconv": 14.72, "m, direct": 18.55}, abs=0.01)


@pytest.mark.parametrize(
    ("tool_set", "action_count", "expected_fields"),
    [("default", 7, {"email": "ada@example.com", "speed": "fast"}), ("computer", 5, {"email": "", "speed": "slow"})],
)
def test_saved_run_renders_and_replays(tool_set, action_count, expected_fields, run_in_process, site):
    run_directory = Path("run", tool_set)
    assert run_in_process(f"replay {run_directory}")[0] == 0
    html = (run_directory / "replay.html").read_text(encoding="utf-8")
    assert "order a gift for Ada" in html and "The order is sent." in html
    assert html.count("data:image/png;base64,") == len(list(run_directory.glob("*.png"))) > 0

    steps_path = run_directory / "steps.jsonl"
    steps_path.write_text(re.sub(r"http://127\.0\.0\.1:\d+/form", site.get_url("form"), steps_path.read_text()))
    result = run_cli("replay", run_directory, "--play", "--viewport", "800x640")
    assert result.stdout == f"Did {action_count} actions.\n", result.stderr
    assert site.records == [{"customer": "Ada", "notes": "", "gift": "on", "country": "Canada"} | expected_fields]


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("dataset/manifest.json", "eval dataset"),
        ("dataset/manifest.json", "dataset dataset"),
        ("dataset/manifest.json", "train dataset --out new"),
        ("weights/locator.json", f"parse {SCREENSHOT} --weights weights --device cpu"),
        ("weights/locator.json", "train dataset --model locator --out weights"),
        ("checkpoint/*.pt", "reddot train reddot/dots --out checkpoint --model coordconv --side 16 --device cpu"),
        ("checkpoint/*.pt", "train dataset --out new --start-from checkpoint/coordconv-checkpoint.pt --device cpu"),
        ("reddot/dots/train/manifest.json", GENERATE_DOTS),
        ("reddot/dots/test/manifest.json", f"{RUN_LOCATOR} chance"),
        ("reddot/coordconv/reddot.pt", f"{RUN_LOCATOR} reddot/coordconv"),
        ("reddot/replies.jsonl", f"{RUN_LOCATOR} chance"),
        ("reddot/results/*coordconv*", f"{RUN_LOCATOR} reddot/coordconv"),
        ("reddot/results/*coordconv*", "reddot report reddot"),
        ("run/default/steps.jsonl", "replay run/default"),
    ],
)
def test_newer_format_is_rejected_and_nothing_is_written(pattern, command, run_in_process):
    (path,) = Path().glob(pattern)
    supported_version = 2 if path.name == "steps.jsonl" else 1
    write_format_version(path, supported_version + 1)
    before = snapshot_directory(".")
    exit_code, stdout, stderr = run_in_process(command)
    assert (exit_code, stdout) == (1, "")
    # `reddot run` prints its request count before it opens the results.
    assert re.sub(r"\A2 images, .*\n", "", stderr) == (
        f"clicksight: {path} has format {supported_version + 1}, and this clicksight supports up to format "
        f"{supported_version}. Upgrade clicksight to read it.\n"
    )
    assert snapshot_directory(".") == before


@pytest.mark.parametrize("version", ["1", 0, None, True])
def test_invalid_format_version_is_rejected(version):
    write_format_version(Path("weights/locator.json"), version)
    with pytest.raises(grounding.GroundingError, match="not a positive integer"):
        grounding.Parser("cpu", "weights")
