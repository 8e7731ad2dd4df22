"""The acting commands and their background sessions, run as subprocesses."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from PIL import Image
from support.processes import CLICKSIGHT, HEADLESS_ENV, ROOT, is_running, list_descendants, run_cli, wait_until

from clicksight.app import app
from clicksight.commands.acting import session_files
from clicksight.commands.acting.command_line import parse_command_line
from clicksight.commands.acting.skill import install_skill
from clicksight.main import STANDALONE_COMMANDS
from gui_server.command_server.argv_parser import COMMAND_MODELS, UsageError

PAGE = """<p><label>Email <input id=email></label><p><button onclick="record(email.value); this.after('Stored')">Save</button>
<p><button onclick="record(1)">Remove</button><p><button onclick="record(2)">Remove</button>"""


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """The runtime directory's path is too long for a socket address."""
    directory = tmp_path_factory.mktemp("runtime") / ("x" * 100)
    command_path = f"{Path(CLICKSIGHT).parent}{os.pathsep}{os.environ['PATH']}"
    yield (env := HEADLESS_ENV | {"XDG_RUNTIME_DIR": str(directory), "PATH": command_path})
    run_cli("close", "--all", env=env)


@pytest.fixture
def get_files(env, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", env["XDG_RUNTIME_DIR"])
    return session_files.SessionFiles


@pytest.fixture
def run_command(env, tmp_path):
    def run_command(*arguments, status=0):
        completed = run_cli(*arguments, env=env, cwd=tmp_path)
        assert completed.returncode == status, completed.stdout + completed.stderr
        return completed

    return run_command


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["click", "--json", "7", "--count", "2"], {"target": "7", "count": "2"}),
        (
            ["type", "--into", "Email", "--clear", "--", "--session"],
            {"target": "Email", "text": "--session", "clear": True},
        ),
        (["drag", "Card", "--to-id", "3"], {"target": "Card", "to_id": "3"}),
        (["drag", "Card", "Done"], {"target": "Card", "to_target": "Done"}),
        (["scroll", "up", "--over", "List"], {"direction": "up", "target": "List"}),
        (["wait", "Saving", "--gone"], {"text": "Saving", "gone": True}),
        (["screenshot", "--region", "0,0,9,9", "--monitor=2"], {"region": "[0,0,9,9]", "monitor": "2"}),
    ],
)
def test_command_line_maps_to_tool_arguments(arguments, expected):
    line = parse_command_line(arguments, Path(), "default")
    assert (line.command.arguments, line.session, line.options) == (expected, "default", {})


@pytest.mark.parametrize(
    "arguments",
    [
        ["click", "A", "--target", "B"],
        ["type", "a", "hunter2"],
        ["read", "--session", "../a"],
        ["screenshot", "--out", "a.txt"],
    ],
)
def test_invalid_command_line_is_rejected(arguments):
    with pytest.raises(UsageError) as raised:
        parse_command_line(arguments, Path(), "default")
    assert "hunter2" not in str(raised.value)


def test_every_command_is_routed_and_has_help(run_command):
    names = {item.name for item in (*app.registered_commands, *app.registered_groups)}
    assert names | {"--version"} == set(STANDALONE_COMMANDS) and not names & set(COMMAND_MODELS)
    assert all(parse_command_line([name], Path(), "default") for name in COMMAND_MODELS)
    assert "screenshot" in run_command("--help").stdout and "--viewport" in run_command("type", "--help").stdout
    assert "No such command" in run_command("clcik", status=2).stderr


def test_skill_example_fills_form_and_closes_session(env, site, get_files):
    script = (ROOT / "clicksight/commands/acting/SKILL.md").read_text().partition("```sh")[2].partition("```")[0]
    script = script.replace("http://localhost:8000/form", site.get_url("form"))
    completed = subprocess.run(
        ["sh", "-ec", script], env=env | {"CLICKSIGHT_SESSION": "skill"}, capture_output=True, text=True
    )
    assert completed.returncode == 0, completed.stderr
    assert "Ada Byron" in str(site.records) and "Japan" in str(site.records) and not get_files("skill").read_record()


def test_commands_report_results_and_exit_statuses(run_command, site, tmp_path):
    assert 'button "Save"' in run_command("open", site.add_page(PAGE)).stdout
    run_command("type", "--into", "Email", "--", "-阿達 $HOME")
    assert "Stored" in run_command("click", "Save", "--viewport", "1280x720").stdout
    failure = json.loads(run_command("click", "Remove", "--json", status=3).stdout)["failure"]
    assert failure["code"] == "ambiguous_target"
    run_command(
        "click",
        "--id",
        max(
            (c["element"] for c in failure["candidates"] if c["element"]["text"] == "Remove"),
            key=lambda e: e["point"][1],
        )["id"],
    )
    assert "--viewport" in run_command("click", "Save", "--viewport", "800x600", status=2).stderr
    assert "--allow-origin" in run_command("click", "Save", "--allow-origin", "example.org", status=2).stderr
    assert "`count`" in run_command("click", "Save", "--count", "9", status=2).stderr
    run_command("wait", "Unicorn", "--timeout", "0", status=5)
    run_command("open", "file:///", status=6)
    assert site.records == ["-阿達 $HOME", 2]
    assert Image.open(json.loads(run_command("screenshot", "--json").stdout)["image_path"]).size == (1280, 720)
    run_command("screenshot", "--out", "shot.jpg")
    assert Image.open(tmp_path / "shot.jpg").format == "JPEG"
    run_command("screenshot", "--out", "absent/shot.png", status=7)


def test_warm_command_imports_only_standard_library(run_command, env):
    run_command("windows")
    code = "import sys; initial = set(sys.modules); from clicksight.main import main\ntry: main()\nfinally: print(*set(sys.modules) - initial)"
    completed = subprocess.run([sys.executable, "-c", code, "windows"], env=env, capture_output=True, text=True)
    packages = {name.partition(".")[0] for name in completed.stdout.splitlines()[-1].split()}
    assert completed.returncode == 0 and packages - sys.stdlib_module_names == {"clicksight"}
    assert not packages & {"asyncio", "typing", "argparse", "subprocess"}


def test_interrupt_cancels_action(run_command, env, site):
    run_command("open", site.add_page(PAGE))
    steps = [{"tool": "click", "target": "Save"}, {"tool": "wait", "text": "Unicorn", "timeout": 300}]
    with subprocess.Popen([CLICKSIGHT, "batch", json.dumps(steps)], env=env) as process:
        wait_until(lambda: site.records)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and "Stored" in run_command("read").stdout


def test_session_is_private(run_command, get_files):
    run_command("windows")
    files = get_files("default")
    assert all(path.stat().st_mode & 0o077 == 0 for path in Path(files.directory).iterdir())
    with chdir(files.directory), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(files.socket_name)
        connection.sendall(b'{"type": "status", "token": "wrong"}\n')
        assert connection.recv(100) == b""
    Path(files.directory).chmod(0o755)
    try:
        assert "mode 700" in run_command("windows", status=1).stderr
    finally:
        Path(files.directory).chmod(0o700)


def test_desktop_session_is_separate_and_closes_its_programs(run_command, get_files):
    options = ("--surface", "desktop", "--session", "calculator")
    run_command("click", "7", "--virtual", "galculator", *options)
    for key in "×8=":
        run_command("click", key, *options)
    run_command("wait", "56", *options)
    (pid,) = [row["pid"] for row in json.loads(run_command("sessions", "--json").stdout) if row["name"] == "calculator"]
    pids = [pid, *list_descendants(pid)]
    run_command("close", "--session", "calculator")
    wait_until(lambda: not any(map(is_running, pids)))
    assert len(pids) > 2 and not get_files("calculator").read_record()


def test_session_restarts_with_its_options_after_version_change_and_ends_when_idle(env, get_files, tmp_path):
    files, arguments = get_files("restart"), ("read", "--surface", "desktop", "--session", "restart")  # no display
    first_commands = [
        subprocess.Popen([CLICKSIGHT, *arguments, "--sight", "pixels"], env=env, stderr=subprocess.PIPE)
        for _ in range(2)
    ]
    assert sum(b"Started" in process.communicate()[1] for process in first_commands) == 1
    first_pid = files.read_record()["pid"]
    (tmp_path / "site-packages/clicksight-99.dist-info").mkdir(parents=True)
    python_path = os.pathsep.join([str(ROOT), str(tmp_path / "site-packages")])
    stderr = run_cli(*arguments, "--idle-timeout", "2", env=env | {"PYTHONPATH": python_path}).stderr
    assert "another version" in stderr and "keeps its earlier --sight" in stderr
    wait_until(lambda: not is_running(first_pid) and "pid" not in files.read_record())
    assert files.read_record()["options"] == {"--sight": ["pixels"], "--idle-timeout": ["2"]}


def test_config_installs_skill_and_keeps_edited_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / ".claude/skills/clicksight/SKILL.md"
    completed = run_cli("config", "claude-code", env=HEADLESS_ENV | {"HOME": str(tmp_path)})
    assert str(path) in completed.stderr and json.loads(completed.stdout)
    assert path.read_text().startswith("---\nname: clicksight\ndescription: ") and sys.executable in path.read_text()
    monkeypatch.setattr(sys, "executable", "/new/python")
    assert install_skill("claude-code").startswith("Installed") and "/new/python" in path.read_text()
    for edited in (path.read_text().replace("Name the", "Say the"), path.read_text() + "Mine.", "Mine."):
        path.write_text(edited)
        assert install_skill("claude-code").startswith("Kept") and path.read_text() == edited
