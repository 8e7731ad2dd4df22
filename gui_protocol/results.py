"""The typed result of a call. Every point and box is in screenshot pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from grounding import Element
from gui_protocol.errors import Failure
from gui_protocol.targets import ResolvedTargets

RESULT_META_KEY = "clicksight/result"
"""If a request's `_meta` has this key, the response's `_meta` has the CallResult or ScreenState under it, as JSON."""
USER_HOSTS_META_KEY = "clicksight/user_hosts"
"""In a call's `_meta`: the hosts in the user's messages, which are the private addresses that `open` may be given."""
_STATEFUL_READ_ONLY_ACTIONS = ("wait", "sleep", "windows")  # listing windows assigns their numbers


@dataclass(frozen=True)
class StepCall:
    """A tool call that repeats exactly this step."""

    action: str
    tool: str
    arguments: dict[str, Any]
    """Validated and flat, without defaults and without `surface`."""
    surface: str
    is_read_only: bool = False
    secret_names: Sequence[str] = ()
    """The placeholders in the `text` argument that stand for a secret or a typed password."""

    @property
    def affects_later_steps(self) -> bool:
        return not self.is_read_only or self.action in _STATEFUL_READ_ONLY_ACTIONS


@dataclass(frozen=True)
class Postcondition:
    """Whether an action had its intended effect."""

    outcome: Literal["confirmed", "failed", "not_checkable"]
    detail: str = ""
    """A sentence fragment that says what was verified, what went wrong, or why nothing could be verified."""
    expected: str | None = None
    actual: str | None = None


@dataclass(frozen=True)
class StepResult[Output]:
    call: StepCall
    status: Literal["completed", "partial", "refused", "skipped"]
    """All input was sent; some was; none was; or the step was not attempted because an earlier one failed."""
    targets: ResolvedTargets = field(default_factory=dict)
    output: Output | None = None
    failure: Failure | None = None
    postcondition: Postcondition | None = None
    """None for a step that sends no input. If it failed, so has the step."""


@dataclass(frozen=True)
class ScrollPosition:
    """The offset and the total size of the main scrollable area's content, in CSS pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class EncodedImage:
    data: bytes
    mime_type: str


@dataclass(frozen=True)
class ElementDiff:
    appeared: Sequence[Element]
    changed: Sequence[Element]
    removed: Sequence[Element]
    moved_count: int
    has_pixel_change: bool
    focused: Element | None = None
    """The element that gained the focus, if that is its only change."""
    closed_windows: Sequence[str] = ()
    """The titles of windows that are no longer visible. `removed` omits their elements."""
    unnamed_count: int = 0
    """Unnamed icons and fragments that appeared, which `appeared` omits."""
    covered_count: int = 0
    """Elements that another window now covers, which `removed` omits."""
    uncovered_count: int = 0
    """Elements that are visible again under their previous ids, which `appeared` omits."""
    windows: Sequence[str] = ()
    """The titles of the visible desktop windows: open menus, the active window, and then the others."""
    active_window: str | None = None


@dataclass(frozen=True)
class ScreenState:
    """At most one of `elements` and `diff` is set."""

    surface: str
    size: tuple[int, int]
    title: str = ""
    elements: Sequence[Element] | None = None
    diff: ElementDiff | None = None
    is_zoomed: bool = False
    scroll_position: ScrollPosition | None = None
    image: EncodedImage | None = field(default=None, repr=False)


@dataclass(frozen=True)
class CallResult:
    steps: Sequence[StepResult[Any]]
    """One for a single action, and one for each step of a batch."""
    screen: ScreenState | None = None
    observation_failure: Failure | None = None
    """Why the screen could not be observed after the steps. It never changes the status of a step."""
    notices: Sequence[str] = ()

    @property
    def failure(self) -> Failure | None:
        return next((step.failure for step in self.steps if step.failure), self.observation_failure)

    @property
    def surface(self) -> str:
        """The surface of the last step that was attempted."""
        return [step for step in self.steps if step.status != "skipped"][-1].call.surface


def serialize_result(value: Any) -> Any:
    """Converts a result to JSON values, without fields that have `repr=False`. `pydantic.TypeAdapter` reads it back."""
    if is_dataclass(value):
        return {f.name: serialize_result(getattr(value, f.name)) for f in fields(value) if f.repr}
    if isinstance(value, dict):
        return {key: serialize_result(item) for key, item in value.items()}
    return [serialize_result(item) for item in value] if isinstance(value, list | tuple) else value
