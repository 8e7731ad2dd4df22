"""Third-party telemetry is disabled before each library is imported. Nothing here opens a connection."""

import json
import os
import pickle
import subprocess
import sys
from importlib.metadata import distribution

import pytest

from grounding.inference.devices import open_session

EXPECTED = {"ORT_DISABLE_TELEMETRY": "1", "RAY_USAGE_STATS_ENABLED": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
# Prints the variables and exits as soon as the import of one of the libraries begins.
IMPORT_HOOK = f"""
import json, os, sys

class Finder:
    def find_spec(self, name, path, target=None):
        if name in ("onnxruntime", "ray", "huggingface_hub", "transformers", "torch"):
            print(json.dumps({{variable: os.environ.get(variable) for variable in {list(EXPECTED)}}}), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Finder())
"""


def run_python(code, **variables):
    excluded = {*EXPECTED, "DISABLE_TELEMETRY", "DO_NOT_TRACK"}
    env = {name: value for name, value in os.environ.items() if name not in excluded} | variables
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("import grounding; grounding.Parser", id="library"),
        pytest.param("import grounding.ocr.ppocr", id="submodule"),
        pytest.param("import model_clients.local_client", id="model_clients"),
        pytest.param("from clicksight.app import app; app(['parse', 'screen.png'])", id="cli"),
        pytest.param("from grounding.parallel import run_jobs; next(run_jobs(str, [1], 1, 'local'))", id="ray driver"),
        # A worker on another machine inherits no variable from the driver, and unpickles the job's function.
        pytest.param(f"import pickle; pickle.loads({pickle.dumps(open_session)!r})", id="ray worker"),
    ],
)
def test_variables_are_set_before_the_libraries_are_imported(code):
    assert json.loads(run_python(IMPORT_HOOK + code)) == EXPECTED


def test_variable_set_by_the_user_is_kept():
    output = run_python(
        IMPORT_HOOK + "import grounding.inference.devices", RAY_USAGE_STATS_ENABLED="1", ORT_DISABLE_TELEMETRY=""
    )
    assert json.loads(output) == EXPECTED | {"RAY_USAGE_STATS_ENABLED": "1"}


def test_installed_libraries_use_these_variable_names():
    code = """
import grounding
from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY
from ray._common.usage.usage_lib import usage_stats_enabled
print(HF_HUB_DISABLE_TELEMETRY, usage_stats_enabled())
"""
    assert run_python(code) == "True False\n"
    # ONNX Runtime has no API that returns the setting.
    privacy_notice = distribution("onnxruntime").locate_file("onnxruntime/Privacy.md")
    assert b"ORT_DISABLE_TELEMETRY=1" in privacy_notice.read_bytes()
