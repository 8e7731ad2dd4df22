"""Runs a job of the web suite or the desktop suite as a shell script, and checks it with that suite's judge."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parent


def run_web_job(run: Callable[..., object], home: Path) -> bool:
    sys.path.insert(0, str(DIRECTORY.parent / "web-apps"))
    from hosting import install_npm_packages
    from web_apps.quill import APP

    packages = Path(os.environ.get("CLICKSIGHT_WEB_APPS", DIRECTORY.parents[1] / "runs/web-apps"))
    packages.mkdir(parents=True, exist_ok=True)
    install_npm_packages(packages, APP.npm_packages)
    with APP.start(packages, home) as instance:
        run([DIRECTORY / "web.sh", f"{instance.url}/"])
        run(["clicksight", "open", f"{instance.url}/#state"])
        return APP.jobs[3].judge(instance.read_state())


def run_desktop_job(run: Callable[..., object], home: Path) -> bool:
    sys.path.insert(0, str(DIRECTORY.parent / "desktop-programs"))
    from jobs import PROGRAMS

    for name, content in PROGRAMS["mousepad"].files.items():
        (home / name).write_text(content)
    run([DIRECTORY / "desktop.sh"])
    return bool(PROGRAMS["mousepad"].jobs[2].judge(home))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=("web", "desktop"))
    suite = parser.parse_args().suite
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        command_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = (
            os.environ
            | {"XDG_RUNTIME_DIR": home, "PATH": command_path}
            | ({"HOME": home} if suite == "desktop" else {})
        )
        run_command = partial(subprocess.run, check=True, cwd=home, env=env)
        try:
            is_done = (run_web_job if suite == "web" else run_desktop_job)(run_command, Path(home))
        finally:
            run_command(["clicksight", "close"])
    print("The judge accepts the result." if is_done else "The judge rejects the result.")
    sys.exit(not is_done)
