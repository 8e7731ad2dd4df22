"""The agent loop, its limits and history truncation."""

import json
import os
import subprocess
import sys

import pytest
from support.fake_provider import KEY, Provider, count_images, extract_text
from support.processes import HEADLESS_ENV, ROOT, run_cli

from grounding import Box, Element, Point
from gui_agent import Limits
from gui_agent.limits import UsageTracker
from gui_agent.servers.content import ToolOutcome
from gui_protocol.results import CallResult, ScreenState, StepCall, StepResult
from model_clients import Call, ModelError


def test_failed_call_returns_error_and_skips_later_actions(run_tasks, call_log):
    provider = Provider(
        [("click", '{"n": '), ("erase", {}), ("click", {"n": 2})], ("nonesuch", {}), ("die", {}), ("click", {}), "Oh."
    )
    assert run_tasks(provider)[0][:3] == ("done", "Oh.", 5) and not provider.refusals
    assert call_log.read_text().split()[2:] == ["click", "die"]
    request_text = extract_text(provider.requests[-1])
    assert all(
        part in request_text for part in ("not a JSON object", "before it failed", "click 2 was done", "no such tool")
    )
    assert request_text.count("The server 'small' failed") == 2


@pytest.mark.parametrize(
    ("limits", "script", "reason", "steps"),
    [
        (Limits(steps=3), [("click", {"n": n}) for n in range(9)], "steps", 3),
        (Limits(tokens=400), [("click", {"n": n}) for n in range(9)], "tokens", 4),
        (Limits(seconds=1.5), [("copy_files", {})], "time", 1),
        (Limits(), [("click", {"n": n % 2}) for n in range(20)], "repeating", 7),
    ],
)
def test_task_stops_at_each_limit(run_tasks, limits, script, reason, steps):
    (result,) = run_tasks(provider := Provider(*script), limits=limits)
    assert (result.reason, result.steps) == (reason, steps)
    assert ("You are repeating" in extract_text(provider.requests[-1])) == (reason == "repeating")


@pytest.mark.parametrize("route", ["anthropic", "openai", "responses"])
def test_150_image_results_stay_within_provider_limits(run_tasks, route):
    provider = Provider(*[("draw", {"n": n}) for n in range(150)], "Drawn.")
    assert run_tasks(provider, route)[0].reason == "done" and not provider.refusals
    assert {count_images(request) for request in provider.requests[1:]} <= set(range(1, 9))
    assert "image/jpeg" in json.dumps(provider.requests[8]) and "Go." in extract_text(provider.requests[-1])
    assert route != "anthropic" or sum('"thinking"' in json.dumps(request) for request in provider.requests) > 100


def test_history_is_truncated_after_context_overflow(run_tasks):
    provider = Provider(*[("essay", {"n": n}) for n in range(30)], "Read.", "Yes.", context=3000)
    assert [result.text for result in run_tasks(provider, tasks=("Read all thirty.", "Sure?"))] == ["Read.", "Yes."]
    assert "Read all thirty." in extract_text(provider.requests[-1]) and "essay 29 was done" in extract_text(
        provider.requests[-2]
    )
    assert 0 < len(provider.refusals) < 6


def test_provider_without_tool_or_image_support_completes_task(run_tasks):
    provider = Provider("[draw(n=1)]", "Drawn.", gemma=True, blind=True)
    assert run_tasks(provider)[0].text == "Drawn." and "draw 1 was done" in extract_text(provider.requests[-1], 1)
    assert len(provider.refusals) == 2


@pytest.mark.parametrize("route", ["anthropic", "openai", "responses", "prompt"])
def test_call_in_filtered_reply_is_not_executed(run_tasks, route):
    provider = Provider(["[draw(n=1)]", ("draw", {"n": 1})], filtered=True)
    (result,) = run_tasks(provider, route)
    assert result.reason == "refused" and len(provider.requests) == 1
    assert result.text == "The model refused." + " (cyber) Declined." * (route == "anthropic")


def test_empty_reply_is_repeated_once_and_is_never_done(run_tasks):
    provider = Provider("", "Here.", " ", ("click", {"n": 1}), "", "\n")
    results = run_tasks(provider, "anthropic", tasks=("Go.", "Again."))
    assert [result.reason for result in results] == ["done", "empty"] and not provider.refusals
    assert results[0].text == "Here." and "Your reply was empty" in extract_text(provider.requests[1])


def test_invalid_api_key_is_redacted(run_tasks):
    provider = Provider()
    provider.env["OPENAI_API_KEY"] = KEY[::-1]
    with pytest.raises(ModelError, match="Incorrect API key") as raised:
        run_tasks(provider)
    assert KEY[::-1] not in str(raised.value)


def test_missing_key_or_prefix_prints_one_line():
    env = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI", "ANTHROPIC"))}
    for model, cause in (("anthropic:m", "ANTHROPIC_API_KEY"), ("openai:m", "OPENAI_BASE_URL"), ("gpt", "openai:NAME")):
        completed = run_cli("agent", "Go.", "--model", model, env=env)
        assert completed.returncode == 1 and cause in completed.stderr and completed.stderr.count("\n") == 1
    completed = run_cli("agent", "Go.", "--model", "anthropic:m", env=env | {"ANTHROPIC_PROFILE": "absent"})
    assert completed.returncode == 1 and "credentials" in completed.stderr and "Traceback" not in completed.stderr


def test_documented_example_runs(tmp_path):
    example = (ROOT / "docs/agent.md").read_text().partition("```python")[2].partition("```")[0]
    with Provider(("screenshot", {}), "It is blank.") as provider:
        completed = subprocess.run(
            [sys.executable, "-c", example],
            env=HEADLESS_ENV | provider.env,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert completed.stdout == "done It is blank.\n" and count_images(provider.requests[1]) == 1, completed.stderr


@pytest.mark.parametrize(("label", "is_repeating"), [("Loading", True), ("Row [{}]", False), ("{}.5 s left", False)])
def test_repeat_detection_ignores_ids_and_durations_but_not_screen_text(label, is_repeating):
    usage = UsageTracker(Limits())
    for index in range(6):
        element = Element(index, "text", label.format(index), Box(0, 0, 8, 8), Point(4, 4), 1.0)
        step = StepResult(StepCall("wait", "wait", {}, "browser", True), "completed", output=index / 10)
        result = CallResult([step], ScreenState("browser", (800, 600), elements=[element]))
        usage.record_step([ToolOutcome(Call("wait", {}), str(element), result=result)])
    assert bool(usage.get_stop_reason()) == is_repeating
