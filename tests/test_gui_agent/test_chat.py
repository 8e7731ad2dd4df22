"""The terminal chat, as a subprocess."""

import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.fake_provider import Provider, extract_text
from support.processes import CLICKSIGHT, HEADLESS_ENV, run_cli, wait_until


@contextmanager
def start_chat(provider, write_config, tmp_path, route="anthropic"):
    command = [
        CLICKSIGHT,
        "agent",
        "--model",
        f"{route}:m",
        "--config",
        write_config(),
        "--surface",
        "none",
        "--out",
        tmp_path / "run",
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=HEADLESS_ENV | provider.env, text=True, bufsize=1, **pipes) as process:
        (watchdog := threading.Timer(40, process.kill)).start()
        yield process
    watchdog.cancel()


def start_copying(process):
    process.stdin.write("Copy the files.\ny\n")
    while "ledger.csv" not in (line := process.stderr.readline()):
        assert line, "the process exited"


@pytest.mark.parametrize("route", ["anthropic", "openai"])
def test_question_during_long_call_receives_its_progress(route, write_config, call_log, tmp_path):
    def echo_progress(request):
        return "So far: " + extract_text(request, 2).partition("so far: ")[2].splitlines()[0]

    with (
        Provider(("copy_files", {}), echo_progress, "All copied.") as provider,
        start_chat(provider, write_config, tmp_path, route) as process,
    ):
        start_copying(process)
        process.stdin.write("How far is it?\n")
        assert process.stdout.readline() == "So far: 3 of 8 copying ledger.csv\n"
        call_log.write_text("finish")
        assert process.communicate()[0] == "All copied.\n"
    assert "copy_files 0 was done" in extract_text(provider.requests[-1]) and "How far" in extract_text(
        provider.requests[-1]
    )
    assert (process.returncode, provider.refusals) == (0, [])


@pytest.mark.parametrize("user_input", ["/cancel", "Stop that."])
def test_chat_continues_after_call_is_cancelled(user_input, write_config, call_log, tmp_path):
    script = [("copy_files", {}), *[["Stopping.", ("cancel_running_call", {})]] * (user_input != "/cancel"), "Hello."]
    with Provider(*script) as provider, start_chat(provider, write_config, tmp_path) as process:
        start_copying(process)
        process.stdin.write(user_input + "\n")
        wait_until(lambda: "cancelled" in call_log.read_text())
        assert process.communicate("Are you there?\n")[0].endswith("Hello.\n")
    assert "was cancelled" in extract_text(provider.requests[-1]) and not provider.refusals


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_stops_servers_and_preserves_trajectory(signal_number, write_config, call_log, tmp_path):
    with Provider(("copy_files", {})) as provider, start_chat(provider, write_config, tmp_path) as process:
        start_copying(process)
        process.send_signal(signal_number)
        assert (
            process.wait(20) == (-signal_number if signal_number == signal.SIGKILL else 130)
            and "Traceback" not in process.stderr.read()
        )
    pid = call_log.read_text().split()[1]
    wait_until(lambda: subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout[:1] in (b"", b"Z"))
    assert "copy_files" in Path(run_cli("replay", tmp_path / "run").stdout.strip()).read_text()
