"""`DevTools`: the console, the requests and the JavaScript of a browser's active tab."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable


@dataclass(frozen=True)
class ConsoleEntry:
    level: str
    """As in `console`'s method names, or "exception" for an uncaught one."""
    text: str
    source: str = ""
    """The script's URL and line."""


@dataclass(frozen=True)
class RequestSummary:
    number: int
    method: str
    url: str
    resource_type: str
    outcome: str
    """The status code, the network error, or "pending"."""
    is_failed: bool = False


@dataclass(frozen=True)
class RequestDetails:
    summary: RequestSummary
    request_headers: dict[str, str]
    request_body: str
    response_headers: dict[str, str] = field(default_factory=dict)
    response_body: str = ""


class DevTools(Protocol):
    """Every method returns its data with credentials masked."""

    async def list_console_entries(self) -> list[ConsoleEntry]:
        """Returns the retained entries, oldest first."""

    async def list_requests(self) -> list[RequestSummary]:
        """Returns the retained requests, oldest first."""

    async def read_request(self, number: int) -> RequestDetails: ...

    async def evaluate_expression(self, expression: str) -> str:
        """Returns the value as JSON, or its description if it has no JSON form."""


@runtime_checkable
class DevToolsSurface(Protocol):
    @property
    def devtools(self) -> DevTools: ...
