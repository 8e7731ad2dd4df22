import pytest
from support.processes import HEADLESS_ENV, run_cli


@pytest.mark.parametrize(("user", "sandboxed"), [(0, False), (1000, True)])
def test_sandbox_is_enabled_except_for_root(tmp_path, user, sandboxed):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\n')
    browser.chmod(0o755)
    (tmp_path / "sitecustomize.py").write_text(f"import os\nos.geteuid = lambda: {user}")
    process = run_cli(
        "doctor", "browser", env=HEADLESS_ENV | {"CLICKSIGHT_BROWSER": str(browser), "PYTHONPATH": str(tmp_path)}
    )
    assert "did not start" in process.stdout
    assert ("--no-sandbox" not in (tmp_path / "arguments").read_text()) == sandboxed
