"""Keeps the passwords that a model types out of the events of a run."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import replace
from typing import Any

from gui_agent.trajectory.events import CallEvent, Event, ResultEvent, StartEvent
from gui_protocol.redaction import MASK, PASSWORD_LABEL, PLACEHOLDER, Redactor, map_strings
from gui_protocol.results import CallResult, StepResult
from model_clients import Call


class EventRedactor(Redactor):
    def learn_passwords(self, call: Call, result: CallResult) -> bool:
        """Adds each text of `call` that the server replaced with a placeholder. Returns True if any is new."""
        initial_count = len(self.secrets)
        if any(step.call.secret_names for step in result.steps):
            reported = {step.call.arguments.get("text") for step in result.steps}
            for text in list_texts(call.arguments):
                if text not in reported and text.strip():
                    self.add_secret(f"TYPED_TEXT_{len(self.secrets) + 1}", text.rstrip("\n"))
        return len(self.secrets) > initial_count

    def redact_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        texts = set(list_texts(arguments))
        return dict(map_strings(arguments, lambda text: self.redact_text(text, "values" if text in texts else "names")))

    def redact_event(self, event: Event) -> Event:
        if not self.secrets or isinstance(event, StartEvent):
            return event
        if isinstance(event, CallEvent):
            return event.model_copy(update={"arguments": self.redact_arguments(event.arguments)})
        if isinstance(event, ResultEvent):
            steps = [self._redact_step(step) for step in event.steps]
            anchors = {
                key: anchor.model_validate(map_strings(anchor.model_dump(), self._redact_name))
                for key, anchor in event.anchors.items()
            }
            changes = event.changes and event.changes.model_validate(
                map_strings(event.changes.model_dump(), lambda text: self.redact_text(text, "values"))
            )
            text = self.redact_text(event.text)
            return event.model_copy(update={"text": text, "steps": steps, "anchors": anchors, "changes": changes})
        return event.model_copy(update={"text": self.redact_text(event.text, "words")})

    def _redact_step(self, step: StepResult[Any]) -> StepResult[Any]:
        masked_step: StepResult[Any] = map_strings(step, self._redact_name)
        return replace(masked_step, call=self.redact_call(step.call))

    def _redact_name(self, text: str) -> str:
        return self.redact_text(text, "names")


def list_texts(arguments: Any) -> Iterator[str]:
    """Yields every `text` argument, at any depth and also in JSON strings, as the server normalizes it."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            yield from list_texts(json.loads(arguments)) if arguments.lstrip().startswith("[") else ()
    elif isinstance(arguments, list):
        for item in arguments:
            yield from list_texts(item)
    elif isinstance(arguments, dict):
        for name, value in arguments.items():
            if name == "text" and isinstance(value, str | int | float):
                yield str(value).replace("\r\n", "\n").replace("\r", "\n")
            else:
                yield from list_texts(value)


def may_type_text(call: Call) -> bool:
    """`call` is for a built-in server."""
    is_wait = call.name.rpartition("__")[2] == "wait" or call.arguments.get("action") not in (None, "type")
    return not is_wait and any(list_texts(call.arguments))


def mask_untyped_text(step: StepResult[Any]) -> StepResult[Any]:
    """Text that reached no field may have been meant for a password field. A replay does not repeat such a step."""
    if step.status == "completed" or step.call.action != "type":
        return step
    return replace(step, call=replace(step.call, arguments=mask_texts(step.call.arguments)))


def build_safe_arguments(call: Call, result: CallResult | None) -> dict[str, Any]:
    """Returns the arguments of `call`, with the text of each step as the server reported it."""
    if result is None:
        return mask_texts(call.arguments)
    calls = [mask_untyped_text(step).call for step in result.steps]
    if [step_call.arguments["text"] for step_call in calls if "text" in step_call.arguments] == [
        *list_texts(call.arguments)
    ]:
        return call.arguments
    if "steps" in call.arguments:
        return call.arguments | {"steps": [{"tool": step_call.tool} | step_call.arguments for step_call in calls]}
    return call.arguments | {"text": calls[0].arguments.get("text", MASK)}


def mask_texts(arguments: dict[str, Any], only_passwords: bool = False) -> dict[str, Any]:
    """Masks every `text` that is not a placeholder; with `only_passwords`, only if its `target` names a password."""

    def mask_value(name: str, value: Any) -> Any:
        if name == "text":
            is_exempt = only_passwords and not PASSWORD_LABEL.search(str(arguments.get("target")))
            return value if is_exempt or PLACEHOLDER.fullmatch(str(value)) else MASK
        if isinstance(value, str) and any(list_texts(value)):
            value = json.loads(value)
        if isinstance(value, list):
            return [mask_value("", item) for item in value]
        return mask_texts(value, only_passwords) if isinstance(value, dict) else value

    return {name: mask_value(name, value) for name, value in arguments.items()}
