"""JupyterLab on a temporary root directory. Each job has its own workspace."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hosting import run_python_server
from jobs import App, Instance, Job, click_on, expect_state, press_keys, type_into, wait_for

TOKEN = secrets.token_hex(8)
FUNCTION = 'def get_names(rows):\n    if rows:\n        return [r["name"] for r in rows]\n    return []\n'
CELL = "for n in (6, 7):\n    print([n * 111])"
NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 5,
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
    "cells": [
        {
            "id": "a",
            "cell_type": "code",
            "source": "# start here",
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
    ],
}
FILES = {
    "analysis.ipynb": json.dumps(NOTEBOOK),
    "helpers.py": "# placeholder",
    "draft.txt": "Minutes",
    "obsolete.txt": "Old",
}


@contextmanager
def start_server(directory: Path, data_directory: Path) -> Iterator[Instance]:
    root = data_directory / "root"
    root.mkdir()
    for name, content in FILES.items():
        (root / name).write_text(content)

    def read_state() -> dict:
        state = {path.name: path.read_text() if path.is_file() else "directory" for path in root.glob("[!.]*")}
        cell = json.loads(state.pop("analysis.ipynb") or json.dumps(NOTEBOOK))["cells"][0]
        output = "".join(line for output in cell["outputs"] for line in output.get("text", []))
        return state | {"cell": ("".join(cell["source"]), output)}

    shared = directory / "python/share/jupyter"
    arguments = [
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port={port}",
        f"--app-dir={shared}/lab",
        f"--ServerApp.root_dir={root}",
        f"--IdentityProvider.token={TOKEN}",
        "--FileContentsManager.delete_to_trash=False",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    settings = data_directory / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    environment = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "IPYTHONDIR": "ipython"}
    environment = {variable: str(data_directory / name) for variable, name in environment.items()}
    with run_python_server(directory, data_directory, arguments, **environment) as url:
        yield Instance(url, read_state)


def create_job(request: str, workspace: str, steps: list, **expected: object) -> Job:
    path = f"/lab/workspaces/{workspace}?token={TOKEN}"
    return Job(request, [wait_for("helpers.py"), *steps], expect_state(**expected), path)


SAVE = press_keys("ctrl+s", "Control+s")
NAME_FIELD = r"textbox.*\[active\]"

JOBS = [
    create_job(
        "Create a folder named reports.",
        "create",
        [click_on("New Folder", 'button "New Folder'), type_into(None, "reports", NAME_FIELD, clear=True, submit=True)],
        reports="directory",
    ),
    create_job(
        "Rename draft.txt to minutes.txt.",
        "rename",
        [
            click_on("draft.txt"),
            press_keys("f2", "F2"),
            type_into(None, "minutes.txt", NAME_FIELD, clear=True, submit=True),
        ],
        **{"minutes.txt": "Minutes", "draft.txt": None},
    ),
    create_job(
        "Delete obsolete.txt.",
        "delete",
        [
            click_on("obsolete.txt"),
            press_keys("delete", "Delete"),
            click_on("the Delete button", 'dialog >> button "Delete'),
        ],
        **{"obsolete.txt": None},
    ),
    create_job(
        f"Replace the content of helpers.py with this, and save it:\n{FUNCTION}",
        "edit",
        [
            click_on("helpers.py", count=2),
            wait_for("# placeholder"),
            type_into("# placeholder", FUNCTION, "tabpanel .helpers >> textbox", clear=True),
            SAVE,
        ],
        **{"helpers.py": FUNCTION},
    ),
    create_job(
        f"In analysis.ipynb, replace the first cell with this, run it and save:\n{CELL}",
        "notebook",
        [
            click_on("analysis.ipynb", count=2),
            wait_for("| Idle"),
            type_into("# start here", CELL, "tabpanel .analysis >> textbox", clear=True),
            press_keys("shift+enter", "Shift+Enter"),
            wait_for("777"),
            SAVE,
        ],
        cell=(CELL, "[666]\n[777]\n"),
    ),
]
APP = App(1, start_server, JOBS, pypi_packages=("jupyterlab==4.7.1", "ipykernel==7.4.0"))
