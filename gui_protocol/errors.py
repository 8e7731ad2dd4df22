"""Why an action failed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from grounding import Element, GroundingError

type FailureCode = Literal[
    "invalid_argument",
    "target_not_found",
    "ambiguous_target",
    "stale_id",
    "stale_target",  # the element changed or was covered, and received no input
    "disabled_target",
    "not_editable",
    "option_not_found",
    "postcondition_failed",
    "timeout",
    "denied",  # by a security policy, the operating system or the user
    "busy",  # another client or a dialog has the surface
    "surface_unavailable",
    "surface_error",
    "grounding_error",
]


@dataclass(frozen=True)
class Candidate:
    """An element that a caller may have meant. `score` is None for one that was not ranked."""

    element: Element
    score: float | None = None
    sure: bool = False
    row_text: str = ""
    """The other text in the element's row, if another candidate has the same text."""


@dataclass(frozen=True)
class Failure:
    code: FailureCode
    message: str
    """Names parameters and values, but never typed text, a secret or a URL's credentials."""
    element: Element | None = None
    candidates: Sequence[Candidate] = ()


class ActionError(Exception):
    """A call that could not be carried out. The message gives the cause and the next step."""

    def __init__(
        self, code: FailureCode, message: str, element: Element | None = None, candidates: Sequence[Candidate] = ()
    ) -> None:
        super().__init__(code, message)
        self.failure = Failure(code, message, element, candidates)

    def __str__(self) -> str:
        return self.failure.message


def convert_error(error: ActionError | GroundingError) -> Failure:
    return error.failure if isinstance(error, ActionError) else Failure("grounding_error", str(error))
