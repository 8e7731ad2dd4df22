"""Actions that wait."""

import asyncio
import time
import unicodedata
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

import grounding
from grounding import quote_text
from gui_protocol.errors import ActionError
from gui_protocol.results import StepResult
from gui_protocol.targets import ResolvedTargets
from gui_server.actions.arguments import MAX_WAIT_SECONDS
from gui_server.actions.base import ActionSpec, BaseAction

if TYPE_CHECKING:
    from grounding import Screen
    from gui_server.actions.context import SurfaceContext

_POLL_INTERVAL, _PAGE_SEARCH_INTERVAL = 0.1, 0.5  # seconds
_MIN_FUZZY_LENGTH, _MIN_SIMILARITY = 6, 83  # one wrong character in six


class WaitAction(BaseAction[float | None]):
    """Wait up to `timeout` seconds until `text` is on screen, or with `gone` until it is not. With no text, until the
    screen changes."""

    spec: ClassVar = ActionSpec("wait", is_read_only=True)
    text: str | None = Field(None, max_length=1000)
    gone: bool = False
    timeout: float = Field(10, ge=0, le=MAX_WAIT_SECONDS)

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> float | None:
        """Returns the elapsed seconds, or None if there is no `text` and the screen did not change."""
        from gui_server.observation.pixel_diff import has_pixel_change

        start = time.monotonic()
        initial = screen = await context.observe_screen()
        was_visible, next_page_search = False, 0.0
        while True:
            elapsed = time.monotonic() - start
            if self.text is None:
                if has_pixel_change(initial.pixels, screen.pixels):
                    context.stability.mark_input_sent()  # the change may be the start of a longer one
                    return elapsed
                if elapsed >= self.timeout:
                    return None
            else:
                is_visible = _contains_text(screen, self.text)
                was_visible |= is_visible
                # Once the text has been read, its absence is evidence.
                is_uncertain = self.gone and not was_visible and may_contain_text(context, self.text)
                if is_visible != self.gone and not is_uncertain:
                    return elapsed
                if not self.gone and elapsed >= min(next_page_search, self.timeout):
                    if await _page_contains_text(context, self.text):
                        return elapsed
                    next_page_search = time.monotonic() - start + _PAGE_SEARCH_INTERVAL
                if elapsed >= self.timeout:
                    state = "may still be" if is_uncertain else "is still" if self.gone else "is not"
                    cause = ", in text that cannot be read exactly" * is_uncertain
                    message = f"After {self.timeout:g} s, {quote_text(self.text)} {state} on screen{cause}."
                    raise ActionError("timeout", f"{message} Take a `screenshot`.")
            context.has_unreported_input = True  # the caller expects changes, so they are not staleness
            await asyncio.sleep(_POLL_INTERVAL)
            screen = await context.observe_screen()

    def format_summary(self, step: StepResult[float | None]) -> str:
        if step.output is None:
            return f"Waited {self.timeout:g} s."
        event = f"{quote_text(self.text)} is {'gone' if self.gone else 'there'}" if self.text else "The screen changed"
        return f"{event} after {step.output:.1f} s."


class SleepAction(BaseAction[None]):
    """Wait for `seconds`."""

    spec: ClassVar = ActionSpec("sleep", (), is_read_only=True, is_batchable=False)
    seconds: float

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        await asyncio.sleep(self.seconds)

    def format_summary(self, step: StepResult[None]) -> str:
        return f"Waited {self.seconds:g} s."


async def _page_contains_text(context: SurfaceContext, text: str) -> bool:
    """Includes the content that scrolling would expose."""
    if not (search := context.acquirer.page_search):
        return False
    nodes = (await search.source.read_page()).nodes
    return _fold_text(text) in _fold_text("".join(node.element.text + (node.element.value or "") for node in nodes))


def _contains_text(screen: Screen, text: str) -> bool:
    """Ignores whitespace, because a phrase may wrap or span several elements."""
    screen_text = "".join(e.text + (e.value or "") for e in screen.elements if not screen.is_label(e))
    query = _fold_text(text)
    return query in _fold_text(screen_text) or any(query in _fold_text(e.text) for e in screen.elements)


def may_contain_text(context: SurfaceContext, text: str) -> bool:
    """Returns whether OCR may have missed `text`: it cannot read the script, or it read something nearly equal."""
    from rapidfuzz import fuzz

    detected = [e.text + (e.value or "") for e in context.latest_screen.elements if e.id not in context.node_ids]
    if detected and not grounding.can_read_text(text):
        return True
    query, digits = _fold_text(text), set(filter(str.isdigit, text))
    return len(query) >= _MIN_FUZZY_LENGTH and any(
        len(line) >= 0.8 * len(query) and digits <= set(line) and fuzz.partial_ratio(query, line) >= _MIN_SIMILARITY
        for line in map(_fold_text, detected)
    )


def _fold_text(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
