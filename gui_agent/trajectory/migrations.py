"""Upgrades a format 1 trajectory in memory. Format 1 has no `steps`, so this module alone parses result text."""

import json
import re
from typing import Any

from gui_agent.trajectory.anchors import get_anchor_key
from gui_agent.trajectory.events import EVENT_ADAPTER, Anchor, CallEvent, Event, ResultEvent, StartEvent
from gui_protocol.errors import ActionError
from gui_protocol.results import StepCall, StepResult
from gui_protocol.targets import ARGUMENT_PREFIXES, Point, PointTarget, ResolvedTarget, extract_target

_HEADING = re.compile(r"(browser|desktop)(?:( \d+×\d+)|: (?:Step (\d+) of \d+ failed)?|$)", re.MULTILINE)
_OBSERVATION_FAILURE = re.compile(r"^(\w+: )?That was done, but looking afterwards failed\.", re.MULTILINE)
_READ_ONLY_ACTIONS = ("screenshot", "zoom", "cursor_position", "find", "read", "wait")
_ANCHOR_FIELDS = {"namesakes": "duplicate_count", "nth": "duplicate_index"}


class Format1Migration:
    """Takes the records of one trajectory in order."""

    def __init__(self) -> None:
        self._start: StartEvent | None = None
        self._call: CallEvent | None = None
        self._surface = ""  # the server's default for a call without `surface`
        self._sizes: dict[str, str] = {}

    def upgrade_event(self, record: Any) -> Event:
        """Also sets `tools` on the earlier StartEvent. Raises ValueError if `record` is malformed."""
        event = EVENT_ADAPTER.validate_python(record)
        if isinstance(event, StartEvent):
            self._start = event
        elif isinstance(event, CallEvent):
            self._call = event
        elif isinstance(event, ResultEvent):
            for key, anchor in record.get("anchors", {}).items():
                event.anchors[key] = Anchor.model_validate({_ANCHOR_FIELDS.get(k, k): v for k, v in anchor.items()})
            if self._call and (heading := _HEADING.match(event.text)):
                try:
                    self._add_steps(self._call, event, heading)
                except (ActionError, AttributeError, TypeError, OverflowError) as error:
                    if not event.is_error:  # otherwise the server rejected the arguments too
                        raise ValueError(f"the arguments of `{self._call.name}` are invalid: {error}") from error
        return event

    def _add_steps(self, call: CallEvent, event: ResultEvent, heading: re.Match[str]) -> None:
        """Adds the completed steps. `heading` names the last step's surface, or after an error the first step's."""
        tool = call.name.rpartition("__")[2]
        if tool == "computer" and self._start:
            self._start.tools = "computer"
        if heading[2]:
            self._sizes[heading[1]] = heading[2]
        is_complete = not event.is_error or _OBSERVATION_FAILURE.search(event.text)
        if not is_complete and not heading[3]:
            return
        calls = _parse_batch(call.arguments) if tool == "batch" else [(tool, dict(call.arguments))]
        calls = calls[: int(heading[3]) - 1] if heading[3] else calls
        surface = heading[1]
        if tool == "batch" and not event.is_error:
            surface = call.arguments.get("surface") or self._surface or surface
        stored_anchors, event.anchors = event.anchors, {}
        for index, (step_tool, arguments) in enumerate(calls):
            requested_surface = arguments.pop("surface", None)
            self._surface = surface = "browser" if step_tool == "open" else requested_surface or surface
            action = arguments.get("action", step_tool)
            arguments = _normalize_arguments(arguments)
            step_call = StepCall(action, step_tool, arguments, surface, action in _READ_ONLY_ACTIONS)
            step: StepResult[None] = StepResult(step_call, "completed")
            event.steps.append(step)
            for role, prefix in ARGUMENT_PREFIXES.items() if not step_call.is_read_only else ():
                anchor = stored_anchors.get(f"{index + 1}." * (tool == "batch") + prefix)
                if isinstance(target := extract_target(step_tool, arguments, role), PointTarget):
                    step.targets[role] = ResolvedTarget(point := Point(round(target.x), round(target.y)))
                    anchor = anchor or Anchor(point=point, screen=surface + self._sizes.get(surface, ""))
                if anchor:
                    event.anchors[get_anchor_key(index, len(calls), role)] = anchor


def _parse_batch(arguments: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Like the server that wrote format 1, ignores the keys beside a step's nested `arguments`."""
    steps, calls = arguments.get("steps", []), []
    for step in map(dict, json.loads(steps) if isinstance(steps, str) else steps):
        tool = step.pop(next((key for key in ("tool", "action", "name") if key in step), "tool"), "")
        nested = step.get("arguments", step.get("args"))
        calls.append((tool, dict(nested) if isinstance(nested, dict) else step))
    return calls


def _normalize_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Applies the server's coercions to the target arguments, and drops null and empty values."""
    values = {k: v for k, v in arguments.items() if v is not None and (v != "" or k == "text")}
    for name, value in values.items():
        match name.removeprefix("to_"):
            case "target":
                values[name] = str(value)
            case "id":
                values[name] = int(float(str(value).strip("[]# ")))
            case "x" | "y":
                values[name] = float(value)
            case "coordinate" | "start_coordinate":
                values[name] = list(map(float, json.loads(value) if isinstance(value, str) else value))
    return values
