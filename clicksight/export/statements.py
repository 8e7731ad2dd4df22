"""Converts recorded steps to calls of `Browser` and `Desktop` methods, with each target by its name."""

import inspect
from collections.abc import Mapping
from typing import Any

from clicksight.export.literals import format_literal
from gui_agent import AgentError
from gui_agent.trajectory.events import Anchor
from gui_protocol.results import StepCall
from gui_protocol.targets import ARGUMENT_PREFIXES, IdTarget, PhraseTarget, PointTarget, Target, TargetRole
from gui_server.actions.base import BaseAction
from gui_server.actions.registry import parse_call
from gui_server.actions.waiting import SleepAction
from gui_server.actions.windows import WindowsAction
from gui_server.scripting import Browser, Desktop
from gui_server.settings import ServerSettings

CLIENT_CLASSES = {"browser": Browser, "desktop": Desktop}
_TARGET_PARAMETERS = {"target": ("place", "into", "over", "start"), "destination": ("end",)}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


class StatementBuilder:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.uses_find_point = False
        self._pointer_targets: dict[str, str] = {}  # the expression for the last target, by surface

    def build_statement(self, call: StepCall, anchors: Mapping[TargetRole, Anchor | None]) -> str:
        """Raises AgentError for a target that has neither a name nor a position."""
        action, client = parse_call(call.tool, call.arguments, ServerSettings())[0].action, call.surface
        targets = {
            role: self._format_target(target, anchors.get(role), client)
            for role in ARGUMENT_PREFIXES
            if role in action.spec.targets and (target := getattr(action, role))
        }
        if targets:
            self._pointer_targets[client] = [*targets.values()][-1]
        arguments = action.model_dump(exclude={"surface", *action.spec.targets}, exclude_defaults=True)
        match action:
            case SleepAction():
                self.imports.add("import time")
                return f"time.sleep({format_literal(action.seconds)})"
            case WindowsAction(close=int(number)):
                return f"{client}.close_window({number})"
            case WindowsAction(switch=int(number)) | WindowsAction(capture=int(number)):
                return f"{client}.switch({number})"
        return _format_method_call(client, action, targets, arguments) or self._format_action_call(
            client, action, targets, arguments
        )

    def _format_action_call(
        self, client: str, action: BaseAction[Any], targets: Mapping[TargetRole, str], arguments: dict[str, Any]
    ) -> str:
        """For an action, or an argument, that no method has."""
        self.imports.add(f"from {type(action).__module__} import {type(action).__name__}")
        parts = [f"{name}={format_literal(value)}" for name, value in arguments.items()]
        for role, expression in targets.items():
            is_phrase = expression[0] in "'\""
            self.imports.add(f"from gui_protocol.targets import {'PhraseTarget' if is_phrase else 'PointTarget'}")
            parts.append(f"{role}=PhraseTarget({expression})" if is_phrase else f"{role}=PointTarget(*{expression})")
        return f"{client}.execute_action({type(action).__name__}({', '.join(parts)}))"

    def _format_target(self, target: Target, anchor: Anchor | None, client: str) -> str:
        if isinstance(target, PhraseTarget):
            return format_literal(target.phrase)
        if anchor and anchor.kind:
            name = format_literal(_describe_anchor(anchor))
            if anchor.offset == (0, 0):
                return name
            self.uses_find_point = True
            return f"find_point({client}, {name}, {anchor.offset[0]}, {anchor.offset[1]})"
        if isinstance(target, PointTarget):
            return f"({format_literal(target.x)}, {format_literal(target.y)})"
        if not isinstance(target, IdTarget) and client in self._pointer_targets:
            return self._pointer_targets[client]
        raise AgentError("The run has no name or position for its target.")


def _format_method_call(
    client: str, action: BaseAction[Any], targets: Mapping[TargetRole, str], arguments: dict[str, Any]
) -> str | None:
    """Returns None unless the client has a method of the action's name that takes all the arguments."""
    if not (method := getattr(CLIENT_CLASSES[client], action.spec.name, None)):
        return None
    parameters = list(inspect.signature(method).parameters.values())[1:]
    values = {name: format_literal(value) for name, value in arguments.items()}
    for role, expression in targets.items():
        values[next((p.name for p in parameters if p.name in _TARGET_PARAMETERS[role]), role)] = expression
    if not values.keys() <= {parameter.name for parameter in parameters}:
        return None
    parts = [
        values[p.name] if p.default is p.empty or p is parameters[0] else f"{p.name}={values[p.name]}"
        for p in parameters
        if p.name in values
    ]
    return f"{client}.{action.spec.name}({', '.join(parts)})"


def _describe_anchor(anchor: Anchor) -> str:
    """Returns a phrase that tells the element from its duplicates, by its row or else by its ordinal."""
    name = anchor.text or anchor.kind
    if anchor.row and (anchor.duplicate_count > 1 or not anchor.text):
        return f"{name} in the row of {anchor.row[0]}"
    if anchor.duplicate_count == 1:
        return anchor.text or f"the {name}"
    number = anchor.duplicate_index + 1
    return f"the {_ORDINALS[number - 1] if number <= len(_ORDINALS) else f'{number}th'} {name}"
