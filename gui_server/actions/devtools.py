"""The actions of the developer tool set."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from grounding import quote_text
from gui_protocol.results import StepResult
from gui_protocol.targets import ResolvedTargets
from gui_server.actions.arguments import MAX_TEXT_LENGTH, Id
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.actions.report_options import ReportOptions
from gui_server.surfaces.devtools import ConsoleEntry, DevTools, DevToolsSurface, RequestDetails, RequestSummary
from gui_server.surfaces.interfaces import Surface

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_MAX_LISTED_COUNT = 50
_LEVELS = {"error": ("error", "exception", "assert"), "warning": ("error", "exception", "assert", "warning")}


@dataclass(frozen=True)
class LogPage[Entry]:
    entries: list[Entry]
    omitted_count: int
    """The number of older entries that also match."""


class ConsoleAction(BaseAction[LogPage[ConsoleEntry]]):
    """List the active tab's latest console messages and uncaught exceptions, of `level` or worse, that contain
    `filter`."""

    spec: ClassVar = ActionSpec("console", ("developer",), True, False, required_surface="browser")
    level: Literal["all", "warning", "error"] = "all"
    filter: str = ""

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> LogPage[ConsoleEntry]:
        entries = await (await _begin_query(context)).list_console_entries()
        entries = [e for e in entries if self.level == "all" or e.level in _LEVELS[self.level]]
        return _select_latest([e for e in entries if _matches_filter(context, e.text, self.filter)])

    def format_summary(self, step: StepResult[LogPage[ConsoleEntry]]) -> str:
        assert step.output
        lines = [
            f"{e.level} {quote_text(e.text)}" + f" at {quote_text(e.source)}" * bool(e.source)
            for e in step.output.entries
        ]
        return _format_lines(lines, step.output.omitted_count, "messages")


class NetworkAction(BaseAction[LogPage[RequestSummary] | RequestDetails]):
    """List the active tab's latest requests whose URL contains `filter`, or only the `failed` ones. With `request`, a
    number from that list, show its headers and bodies. Credentials are masked."""

    spec: ClassVar = ActionSpec("network", ("developer",), True, False, required_surface="browser")
    filter: str = ""
    failed: bool = False
    request: Id = None

    async def execute_step(
        self, context: SurfaceContext, targets: ResolvedTargets
    ) -> LogPage[RequestSummary] | RequestDetails:
        devtools = await _begin_query(context)
        if self.request is not None:
            return await devtools.read_request(self.request)
        requests = [r for r in await devtools.list_requests() if r.is_failed or not self.failed]
        return _select_latest([r for r in requests if _matches_filter(context, r.url, self.filter)])

    def format_summary(self, step: StepResult[LogPage[RequestSummary] | RequestDetails]) -> str:
        output = step.output
        assert output
        if isinstance(output, LogPage):
            return _format_lines(list(map(_format_request, output.entries)), output.omitted_count, "requests")
        lines = [_format_request(output.summary)]
        for side, headers, body in (
            ("Request", output.request_headers, output.request_body),
            ("Response", output.response_headers, output.response_body),
        ):
            lines += [f"{side} headers:", *(quote_text(f"{name}: {value}") for name, value in headers.items())]
            lines += [f"{side} body: {quote_text(body)}"] * bool(body)
        return "\n".join(lines)


class EvaluateAction(BaseAction[str]):
    """Run JavaScript in the active tab, and return the value of `expression` as JSON. A promise is awaited, and a
    function is called."""

    spec: ClassVar = ActionSpec("evaluate", ("developer",), required_surface="browser")
    expression: str = Field(max_length=MAX_TEXT_LENGTH)

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> str:
        await context.stability.wait_until_stable()
        return await _get_devtools(context.begin_input()).evaluate_expression(self.expression)

    def format_summary(self, step: StepResult[str]) -> str:
        value = step.output or ""
        return f"Value: {value if value.isprintable() else quote_text(value)}"


def _get_devtools(surface: Surface) -> DevTools:
    assert isinstance(surface, DevToolsSurface)
    return surface.devtools


async def _begin_query(context: SurfaceContext) -> DevTools:
    await context.stability.wait_until_stable()
    context.report_options = ReportOptions("none")
    return _get_devtools(context.surface)


def _matches_filter(context: SurfaceContext, text: str, substring: str) -> bool:
    """Searches the masked text, so that `substring` cannot probe a secret."""
    return not substring or substring.casefold() in context.secrets.redact_text(text).casefold()


def _select_latest[Entry](entries: list[Entry]) -> LogPage[Entry]:
    return LogPage(entries[-_MAX_LISTED_COUNT:], max(0, len(entries) - _MAX_LISTED_COUNT))


def _format_request(request: RequestSummary) -> str:
    return f"#{request.number} {request.method} {quote_text(request.url)} {request.outcome} {request.resource_type}"


def _format_lines(lines: list[str], omitted_count: int, noun: str) -> str:
    heading = [f"{omitted_count} older {noun} are omitted; `filter` selects them."] * bool(omitted_count)
    return "\n".join(heading + lines) or f"No {noun}."
