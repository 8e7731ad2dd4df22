"""The red-dot studies: `networks` at 1920×1080, and a small vision-language `model` with each aid.

Usage: python run.py [networks] [model]   (works in runs/reddot, and resumes; needs `scripts/make-datasets requests`)
"""

import shutil
import subprocess
import sys
from pathlib import Path

EXPERIMENT_DIRECTORY = Path(__file__).resolve().parent
WORK_DIRECTORY = EXPERIMENT_DIRECTORY.parents[1] / "runs/reddot"
SCREENS_DIRECTORY = EXPERIMENT_DIRECTORY.parents[1] / "datasets/generated/requests"
NETWORKS = ("heatmap", "coordconv", "cnn", "vit")


def run_reddot(*arguments: object) -> None:
    command = [sys.executable, "-P", "-m", "clicksight", "reddot", *map(str, arguments)]
    subprocess.run(command, cwd=WORK_DIRECTORY, check=True)


def repeat_option(option: str, *values: str) -> list[str]:
    return [f"--{option}={value}" for value in values]


def run_network_study() -> None:
    tiers = repeat_option("tier", "plain", "noise", "screens", "distractors")
    run_reddot("generate", "uniform", "--train=250", "--test=300", *tiers, "--screens", SCREENS_DIRECTORY)
    run_reddot("train", "uniform", "--out=all-tiers/heatmap")
    locators = repeat_option("locator", "chance", "threshold", "roundest", "all-tiers/heatmap")
    run_reddot("run", "uniform", "--out=networks", *locators)
    test_sizes = repeat_option("test-size", "640x480", "1280x720", "2560x1440", "3840x2160")
    run_reddot("generate", "quadrant", "--train=1000", "--test=200", "--split=quadrant")
    run_reddot("generate", "sizes", "--train=1000", "--test=100", "--split=sizes", *test_sizes)
    run_reddot("generate", "seen", "--test=200", "--seed=1")
    for training, tests in (("quadrant", ["quadrant"]), ("sizes", ["sizes", "seen"])):
        for model in NETWORKS:
            run_reddot("train", training, f"--model={model}", f"--out=on-{training}/{model}", "--steps=2500")
        for test in tests:
            trained = (f"on-{training}/{model}" for model in NETWORKS)
            run_reddot("run", test, "--out=networks", *repeat_option("locator", "threshold", *trained))


def run_model_study() -> None:
    tiers = repeat_option("tier", "plain", "distractors")
    run_reddot("generate", "512", "--test=20", "--size=512x512", "--radius", 8, 20, *tiers)
    locators = repeat_option("locator", "chance", "threshold", "local:HuggingFaceTB/SmolVLM-256M-Instruct")
    run_reddot("run", "512", "--out=model", *locators, *repeat_option("aid", "direct", "grid", "zoom", "marks", "text"))


if __name__ == "__main__":
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or ("networks", "model"):
        {"networks": run_network_study, "model": run_model_study}[name]()
        run_reddot("report", name)
        (EXPERIMENT_DIRECTORY / name).mkdir(exist_ok=True)
        for path in (*(WORK_DIRECTORY / name).glob("*.png"), WORK_DIRECTORY / name / "report.csv"):
            shutil.copy(path, EXPERIMENT_DIRECTORY / name)
