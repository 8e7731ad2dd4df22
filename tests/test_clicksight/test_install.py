"""Installation: the README's command outside the checkout, and the set-up scripts."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from support.processes import HEADLESS_ENV, ROOT
from uv import find_uv_bin

PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()


def run_command(*command, cwd=None, env=HEADLESS_ENV):
    process = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A copy of the working tree, committed in a new repository."""
    directory = tmp_path_factory.mktemp("repository")
    for name in run_command("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m all"):
        run_command("git", *command.split(), cwd=directory)
    return directory


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_readme_install_command_runs_demo(repository, tmp_path, source):
    if source == "wheel":
        run_command(find_uv_bin(), "build", "--out-dir", tmp_path, repository)
        (package,) = tmp_path.glob("*.whl")
        file_sizes = {info.filename: info.file_size for info in zipfile.ZipFile(package).infolist()}
        assert sum(size for name, size in file_sizes.items() if "/weights/" in name) < 70_000_000
        source_files = run_command(
            "git", "ls-files", "grounding", "gui_*", "model_clients", "clicksight", cwd=repository
        )
        assert set(source_files.split()) <= set(file_sizes)
    else:
        package = f"git+{repository.as_uri()}"
    environment = HEADLESS_ENV | {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    run_command(find_uv_bin(), "tool", "install", "--python", PYTHON_VERSION, package, cwd=tmp_path, env=environment)
    executable = tmp_path / "bin/clicksight"
    assert "The demo passed" in run_command(executable, "demo", cwd=tmp_path)
    assert Image.open(tmp_path / "clicksight-demo.png").size == (1280, 720)
    training = subprocess.run([executable, "train", ".", "--out", "x"], cwd=tmp_path, capture_output=True, text=True)
    assert training.returncode == 1
    assert training.stderr.count("\n") == 1
    assert "pip install '.[torch]'" in training.stderr


def test_run_script_bootstraps_uv_and_replaces_environment_of_other_version(repository, tmp_path):
    checkout = shutil.copytree(repository, tmp_path / "checkout")
    run_command(sys.executable, "-m", "venv", "--without-pip", checkout / ".venv")
    (checkout / ".venv/bin/python").unlink()
    (checkout / ".venv/bin/python").write_text("#!/bin/sh\necho Python 3.11.0")
    (checkout / ".venv/bin/python").chmod(0o755)
    (tmp_path / f"python{PYTHON_VERSION}").symlink_to(Path(sys.executable).resolve())
    directories = [path for path in os.environ["PATH"].split(os.pathsep) if not shutil.which("uv", path=path)]
    environment = HEADLESS_ENV | {"PATH": os.pathsep.join([str(tmp_path), *directories])}
    assert "Submit" in run_command(checkout / "scripts/run", "parse", ROOT / "docs/demo.png", env=environment)
    assert (checkout / ".uv/bin/uv").exists()
    assert f"Python {PYTHON_VERSION}." in run_command(checkout / ".venv/bin/python", "--version")
    assert not run_command("git", "status", "--porcelain", cwd=checkout)  # uv.lock is up to date


def test_run_script_names_missing_python_version(repository, tmp_path):
    shutil.copytree(repository / "scripts", tmp_path / "scripts")
    (tmp_path / ".python-version").write_text("3.99\n")
    path = os.pathsep.join([str(Path(find_uv_bin()).parent), os.environ["PATH"]])
    environment = HEADLESS_ENV | {"PATH": path, "UV_PYTHON_DOWNLOADS": "never"}
    process = subprocess.run([tmp_path / "scripts/run", "demo"], env=environment, capture_output=True, text=True)
    assert (process.returncode, process.stderr.count("\n")) == (1, 1)
    assert "Install python3.99" in process.stderr


def test_lock_file_names_only_public_index():
    lines = (ROOT / "uv.lock").read_text().splitlines()
    assert {line for line in lines if line.startswith("source = ")} == {
        'source = { registry = "https://pypi.org/simple" }',
        'source = { editable = "." }',
    }
