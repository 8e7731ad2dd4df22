"""The events of a run. Each, except ProgressEvent, is one line of the trajectory."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from gui_protocol.results import StepResult

FORMAT_VERSION = 2


class Anchor(BaseModel):
    """Identifies the target of a step independently of element ids and window size."""

    point: tuple[int, int]
    kind: str = ""
    text: str = ""
    """`kind` and `text` are those of the target element, or for a point those of the nearest element with text."""
    offset: tuple[int, int] = (0, 0)
    row: list[str] = []
    """The text of the other elements in the same row."""
    duplicate_count: int = 1
    duplicate_index: int = 0
    screen: str = ""
    """The surface and its size."""


class ScreenChanges(BaseModel):
    """The difference between the screens before and after a call."""

    appeared: list[str] = []
    """New texts, the largest first."""
    removed: list[str] = []
    values: list[tuple[str, str]] = []
    """The label and the new value of each changed field."""


class StartEvent(BaseModel):
    type: Literal["start"] = "start"
    format: int = FORMAT_VERSION
    model: str
    time: str
    tools: Literal["default", "minimal", "computer", "developer"] | None = None
    """The built-in server's tool set."""


class UserEvent(BaseModel):
    type: Literal["user"] = "user"
    text: str


class ReplyEvent(BaseModel):
    type: Literal["reply"] = "reply"
    text: str
    seconds: float
    tokens_in: int
    tokens_out: int
    final: bool = False


class CallEvent(BaseModel):
    """Written before the call is executed."""

    type: Literal["call"] = "call"
    name: str
    arguments: dict[str, Any]


class ResultEvent(BaseModel):
    type: Literal["result"] = "result"
    text: str
    is_error: bool
    seconds: float
    looked: bool = False
    """The call was read-only."""
    steps: list[StepResult[Any]] = []
    """From a built-in server, without the `output` and the failure's `candidates`, which `text` contains."""
    anchors: dict[str, Anchor] = {}
    """By `get_anchor_key`."""
    changes: ScreenChanges | None = None
    before: str | None = None
    images: list[str] = []
    """File names: the screenshot before the call, and the images that it returned or the screenshot after it."""


class EndEvent(BaseModel):
    type: Literal["end"] = "end"
    reason: str
    text: str


class ProgressEvent(BaseModel):
    type: Literal["progress"] = "progress"
    text: str


type StoredEvent = Annotated[
    StartEvent | UserEvent | ReplyEvent | CallEvent | ResultEvent | EndEvent, Field(discriminator="type")
]
type Event = StoredEvent | ProgressEvent
type EventHandler = Callable[[Event], None]
EVENT_ADAPTER: TypeAdapter[Event] = TypeAdapter(StoredEvent)
