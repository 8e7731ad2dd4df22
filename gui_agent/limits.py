"""The conditions that stop a task before the model finishes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gui_agent.servers.content import ToolOutcome
from gui_protocol.results import serialize_result
from model_clients import Reply

_WARN_REPEAT_COUNT, _STOP_REPEAT_COUNT = 3, 5  # consecutive steps that repeat an earlier one
_MAX_EMPTY_REPLY_COUNT = 2  # consecutive


@dataclass(frozen=True)
class Limits:
    """The limits of each task or chat turn."""

    steps: int = 200
    seconds: float = 3600
    tokens: int = 5_000_000
    context: int | None = None
    """The maximum tokens per request. None uses `Model.context`."""


class UsageTracker:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._fingerprints: set[int] = set()
        self._repeat_count = self._empty_reply_count = 0
        self.steps = self.tokens = 0

    def record_reply(self, reply: Reply) -> None:
        self.tokens += reply.tokens_in + reply.tokens_out

    def record_main_reply(self, reply: Reply) -> None:
        """Counts a reply that is not the answer to a side question."""
        self.steps += 1
        self._empty_reply_count = self._empty_reply_count + 1 if is_empty_reply(reply) else 0

    def record_step(self, outcomes: Sequence[ToolOutcome]) -> str | None:
        """Returns a warning for the model when the repeat count reaches `_WARN_REPEAT_COUNT`."""
        fingerprint = hash(tuple(map(_compute_fingerprint, outcomes)))
        self._repeat_count = self._repeat_count + 1 if fingerprint in self._fingerprints else 0
        self._fingerprints.add(fingerprint)
        if self._repeat_count == _WARN_REPEAT_COUNT:
            return "You are repeating calls and getting the same results. Try another way, or say what stops you."
        return None

    def get_stop_reason(self) -> tuple[str, str] | None:
        """Returns `RunResult.reason` and `RunResult.text` if a limit is reached."""
        if self._empty_reply_count >= _MAX_EMPTY_REPLY_COUNT:
            return "empty", f"Stopped, because the model sent {self._empty_reply_count} empty replies."
        if self._repeat_count >= _STOP_REPEAT_COUNT:
            return "repeating", "Stopped, because the model kept repeating itself."
        if self.steps >= self._limits.steps:
            return "steps", f"Stopped at the limit of {self._limits.steps} steps."
        if self.tokens >= self._limits.tokens:
            return "tokens", f"Stopped at the limit of {self._limits.tokens:,} tokens."
        return None


def is_empty_reply(reply: Reply) -> bool:
    return not (reply.calls or reply.text.strip() or reply.cut_off or reply.refused)


def _compute_fingerprint(outcome: ToolOutcome) -> int:
    content = _remove_volatile_values(serialize_result(outcome.result)) if outcome.result else outcome.text
    return hash((outcome.call.name, str(outcome.call.arguments), str(content), *outcome.pictures))


def _remove_volatile_values(value: Any) -> Any:
    """Removes element ids and floats (durations and scores), which differ between otherwise equal results."""
    if isinstance(value, dict):
        return {k: _remove_volatile_values(v) for k, v in value.items() if k != "id" and not isinstance(v, float)}
    return list(map(_remove_volatile_values, value)) if isinstance(value, list) else value
