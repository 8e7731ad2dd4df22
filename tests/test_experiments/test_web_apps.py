"""A quick subset of experiments/web-apps: real widgets, the real server, and judges that read each widget's state."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

RUNNER = Path(__file__).parents[2] / "experiments/web-apps/run.py"


@pytest.mark.parametrize("app", ["quill", "ag_grid"])
def test_every_job_is_done_by_names_alone(app, tmp_path):
    report_path = tmp_path / "report.json"
    subprocess.run([sys.executable, RUNNER, "--apps", app, "--out", report_path], check=True, timeout=600)
    jobs = json.loads(report_path.read_text())["jobs"]
    assert len(jobs) == 5
    assert [job for job in jobs if not job["done"]] == []
