"""Actions that read the screen."""

import asyncio
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

import grounding
from grounding import Box, Match, quote_text
from gui_protocol.errors import ActionError, Candidate
from gui_protocol.results import StepResult
from gui_protocol.targets import ResolvedTargets
from gui_server.actions.arguments import Id, Region
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.actions.report_options import ImageMode, ReportOptions
from gui_server.element_formatting import format_candidate
from gui_server.observation.coordinates import CoordinateMapper
from gui_server.targeting.candidates import select_candidates

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_PAGE_LENGTH = 12_000  # characters


class ScreenshotAction(BaseAction[None]):
    """See the screen: an image, and a line for each element: [id] kind "text" (x,y). `marked` draws the ids on the
    image. `region` [x1,y1,x2,y2] zooms in."""

    spec: ClassVar = ActionSpec("screenshot", ("default", "minimal"), is_read_only=True, is_batchable=False)
    image: ImageMode = "plain"
    region: Region = None
    monitor: Id = None

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        screen = await context.observe_screen()
        region = CoordinateMapper(screen.size).unmap_region(self.region) if self.region else None
        if self.monitor is not None and not region:
            monitors = await context.surface.list_monitors() or [Box(0, 0, *screen.size)]
            if not 1 <= self.monitor <= len(monitors):
                message = f"There is no monitor {self.monitor}; they are numbered from 1 to {len(monitors)}."
                raise ActionError("invalid_argument", message)
            region = monitors[self.monitor - 1]
        context.report_options = ReportOptions("elements", self.image, region)


@dataclass(frozen=True)
class MatchList:
    candidates: list[Candidate]
    all_matches: list[Match] = field(repr=False)


class FindAction(BaseAction[MatchList]):
    """List the elements most like `target`, best first, also those out of view. Sends no input."""

    spec: ClassVar = ActionSpec("find", is_read_only=True, is_batchable=False)
    target: str

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> MatchList:
        screen = await context.observe_screen()
        matches = await asyncio.to_thread(screen.locate, self.target)
        candidates = select_candidates(screen, matches)
        if search := context.acquirer.page_search:
            from gui_server.targeting.page_resolver import merge_candidates

            observation = context.observer.latest
            assert observation
            result = await search.search_page(observation, self.target)
            if result.extends_viewport:
                candidates = merge_candidates(observation, self.target, candidates, result)
                listed_ids = {candidate.element.id for candidate in candidates}
                others = [replace(match, sure=False) for match in matches if match.element.id not in listed_ids]
                matches = [Match(c.element, c.score or 0, c.sure) for c in candidates] + others
        map_element = CoordinateMapper(screen.size).map_element
        context.report_options = ReportOptions("heading")
        return MatchList(
            [replace(candidate, element=map_element(candidate.element)) for candidate in candidates],
            [Match(map_element(match.element), match.score, match.sure) for match in matches],
        )

    def format_summary(self, step: StepResult[MatchList]) -> str:
        assert step.output
        lines = "\n".join(map(format_candidate, step.output.candidates))
        return lines or f"Nothing on screen is like {quote_text(self.target)}."


@dataclass(frozen=True)
class TextPage:
    lines: list[str]
    page_count: int
    all_lines: list[str] = field(repr=False)


class ReadAction(BaseAction[TextPage]):
    """Read the whole web page or PDF as Markdown, or the screen's text. Long text comes in pages."""

    spec: ClassVar = ActionSpec("read", is_read_only=True, is_batchable=False)
    page: int = Field(1, ge=1)

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> TextPage:
        """Returns the element source's text, followed by the text that only vision detects."""
        screen = await context.observe_screen()
        lines = await source.read_text() if (source := context.surface.element_source) else []
        source_text = "\n".join(lines)
        exact_ids = context.node_ids if context.surface.navigator else ()  # a page's text has all of its DOM
        remaining = [e for e in screen.elements if not source or not (e.id in exact_ids or e.text in source_text)]
        label_boxes = {e.label_box for e in remaining}  # a control's text already includes its label
        rows = grounding.group_lines(e for e in remaining if e.box not in label_boxes)
        lines = lines + [" ".join(text for e in row for text in (e.text, e.value) if text) for row in rows]
        pages = split_pages(lines)
        if self.page > len(pages):
            raise ActionError("invalid_argument", f"There is no page {self.page}; the last is {len(pages)}.")
        context.report_options = ReportOptions("heading")
        return TextPage(pages[self.page - 1], len(pages), lines)

    def format_summary(self, step: StepResult[TextPage]) -> str:
        """Quotes each line, so that screen text cannot imitate a line of the result."""
        assert step.output
        body = "\n".join(map(quote_text, step.output.lines)) or "No text."
        return f"Page {self.page} of {step.output.page_count}\n{body}"


def split_pages(lines: Sequence[str]) -> list[list[str]]:
    pages: list[list[str]] = [[]]
    page_length = 0
    for chunk in (
        line[start : start + _PAGE_LENGTH] for line in lines for start in range(0, len(line) or 1, _PAGE_LENGTH)
    ):
        length = len(quote_text(chunk))
        if page_length and page_length + length > _PAGE_LENGTH:
            pages.append([])
            page_length = 0
        pages[-1].append(chunk)
        page_length += length + 1
    return pages
