"""Repeats the completed steps of a trajectory without a model, matching each target on the current screen."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from copy import replace
from pathlib import Path
from typing import Any, NamedTuple

from gui_agent.errors import AgentError
from gui_agent.servers.connection import Connection
from gui_agent.servers.toolbox import Toolbox
from gui_agent.trajectory.anchors import get_anchor_key, match_anchor
from gui_agent.trajectory.events import Anchor, CallEvent, Event, EventHandler, ResultEvent, StartEvent
from gui_agent.trajectory.recorder import Recorder
from gui_agent.trajectory.storage import read_events
from gui_protocol.redaction import MASK, PLACEHOLDER
from gui_protocol.results import StepResult
from gui_protocol.targets import (
    ARGUMENT_PREFIXES,
    IdTarget,
    PhraseTarget,
    PointTarget,
    ResolvedTarget,
    TargetRole,
    extract_target,
    replace_target,
)
from model_clients import Call

type SecretCallback = Callable[[str], Awaitable[str | None]]
_MATCH_TIMEOUT = 5.0  # seconds; in the recorded run, the model's latency gave the screen time to update
_POLL_INTERVAL = 0.2


class _RecordedAction(NamedTuple):
    call: CallEvent
    step: StepResult[Any] | None
    """None for a call to a third-party server, which is repeated unchanged."""
    anchors: dict[TargetRole, Anchor | None]


def read_server_options(directory: Path) -> dict[str, str]:
    """Returns the `tools` and `surface` options of `serve` that the actions of the run need."""
    events = read_events(directory)
    surfaces = {action.step.call.surface for action in _extract_actions(events) if action.step}
    tool_set = next((event.tools for event in events if isinstance(event, StartEvent)), None)
    return {"tools": tool_set or "default", "surface": "both" if len(surfaces) > 1 else min(surfaces or ["browser"])}


async def replay_trajectory(
    directory: str | os.PathLike[str],
    toolbox: Toolbox,
    on_event: EventHandler = lambda event: None,
    request_secret: SecretCallback | None = None,
) -> int:
    """Returns the number of actions. Raises AgentError at the first that fails or has no unambiguous target.

    Before the first action, `request_secret` is called for each secret that the server does not have.
    """
    recorder, actions = Recorder(toolbox, None, on_event), list(_extract_actions(read_events(Path(directory))))
    secret_values = await _request_secrets(actions, toolbox, request_secret)
    for name, value in secret_values.items():
        recorder.redactor.add_secret(name, value)
    for number, action in enumerate(actions, 1):
        try:
            action = _substitute_secrets(action, secret_values)
            outcome = await recorder.execute_call(await _build_call(action, toolbox))
            if outcome.is_error and not (outcome.result and outcome.result.steps[0].status == "completed"):
                raise AgentError(outcome.text)
        except AgentError as error:
            name = action.step.call.tool if action.step else action.call.name
            raise AgentError(f"Stopped at action {number} of {len(actions)}, `{name}`. {error}") from None
    return len(actions)


async def _request_secrets(
    actions: Sequence[_RecordedAction], toolbox: Toolbox, request_secret: SecretCallback | None
) -> dict[str, str]:
    values: dict[str, str] = {}
    for action in actions:
        route = toolbox.routes.get(action.call.name)
        for name in action.step.call.secret_names if action.step and route else ():
            if route and name not in values and name not in route.server.secret_names:
                if not (value := await request_secret(name) if request_secret else None):
                    raise AgentError(f"The run types {{{{{name}}}}}, which has no value. Define {name} in --secrets.")
                values[name] = value
    return values


def _substitute_secrets(action: _RecordedAction, values: dict[str, str]) -> _RecordedAction:
    if not action.step:
        if MASK in str(action.call.arguments):
            raise AgentError("Its recorded arguments contain a masked password.")
        return action
    call = action.step.call
    if not (names := values.keys() & set(call.secret_names)):
        return action
    text = PLACEHOLDER.sub(lambda match: values[match[1]] if match[1] in names else match[0], call.arguments["text"])
    return action._replace(step=replace(action.step, call=replace(call, arguments=call.arguments | {"text": text})))


def _extract_actions(events: Sequence[Event]) -> Iterator[_RecordedAction]:
    """Yields the steps of a batch separately, so that each is matched against a new observation."""
    call = None
    for event in events:
        if isinstance(event, CallEvent):
            call = event
        elif isinstance(event, ResultEvent) and call:
            if not (event.steps or event.is_error or event.looked):
                yield _RecordedAction(call, None, {})
            for index, step in enumerate(event.steps):
                if step.status == "completed" and step.call.affects_later_steps:
                    keys = {role: get_anchor_key(index, len(event.steps), role) for role in ARGUMENT_PREFIXES}
                    yield _RecordedAction(call, step, {role: event.anchors.get(key) for role, key in keys.items()})


async def _build_call(action: _RecordedAction, toolbox: Toolbox) -> Call:
    """Waits until the targets are on screen. Replaces ids and points, and leaves a phrase for the server to resolve."""
    step, route = action.step, toolbox.routes.get(action.call.name)
    if not route or not (step or route.server.is_builtin):
        return Call(action.call.name, action.call.arguments)
    if not step or not route.server.is_builtin:
        raise AgentError("The tool now belongs to another server, or its server recorded no `steps`.")
    server, tool, arguments, surface = route.server, step.call.tool, step.call.arguments, step.call.surface
    if surface not in server.surfaces:
        raise AgentError(f"It was recorded with surface={surface!r}, and the server has only {server.surfaces[0]!r}.")
    for role, anchor in action.anchors.items():
        target = extract_target(tool, arguments, role)
        if not target or (isinstance(target, PointTarget) and role not in step.targets):  # `computer` ignored it
            continue
        match = await _wait_for_anchor(anchor, toolbox, server, surface) if anchor else None
        if isinstance(target, PhraseTarget):
            continue
        if not match:
            subject = f"{anchor.kind} {anchor.text!r}" if anchor and anchor.kind else f"The {role}"
            raise AgentError(f"{subject} has no unambiguous match on the current screen. No input was sent.")
        target = IdTarget(match.element.id) if match.element and tool != "computer" else PointTarget(*match.point)
        arguments = replace_target(tool, arguments, role, target)
    return _address_call(toolbox, server, surface, tool, arguments)


async def _wait_for_anchor(anchor: Anchor, toolbox: Toolbox, server: Connection, surface: str) -> ResolvedTarget | None:
    if server.tool_set == "computer":
        call = _address_call(toolbox, server, surface, "computer", {"action": "screenshot"})
    else:
        call = _address_call(toolbox, server, surface, "screenshot", {"image": "none"})
    deadline = time.monotonic() + _MATCH_TIMEOUT
    while time.monotonic() < deadline:
        result = (await toolbox.call_tool(call)).result
        if result and result.screen and (match := match_anchor(anchor, result.screen)):
            return match
        await asyncio.sleep(_POLL_INTERVAL)
    return None


def _address_call(toolbox: Toolbox, server: Connection, surface: str, tool: str, arguments: dict[str, Any]) -> Call:
    """Always sets `surface` if `server` has two, because its default depends on calls that are not replayed."""
    for name, route in toolbox.routes.items():
        if route.server is server and route.tool.name == tool:
            return Call(name, arguments | {"surface": surface} if len(server.surfaces) > 1 else arguments)
    raise AgentError(f"The server {server.name!r} has no tool {tool!r}.")
