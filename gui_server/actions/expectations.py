"""The assertions of scripts. They are in no tool set."""

import asyncio
import re
import time
import unicodedata
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from grounding import INPUT_KINDS, Element, quote_text
from gui_protocol.errors import ActionError
from gui_protocol.targets import PhraseTarget, ResolvedTargets
from gui_server.actions.arguments import MAX_WAIT_SECONDS
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.actions.report_options import ReportOptions
from gui_server.actions.waiting import may_contain_text

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_POLL_INTERVAL = 0.1
_WORD_CHARACTER = r"[^\W_\u2e80-\ud7af]"  # CJK text has no word boundaries


class ExpectAction(BaseAction[None]):
    """Polls a condition on `phrase`, and fails with the code "timeout" if it does not hold in time."""

    phrase: str = Field(pattern=r"\S", max_length=1000)
    timeout: float = Field(10, ge=0, le=MAX_WAIT_SECONDS)

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        deadline = time.monotonic() + self.timeout
        context.report_options = ReportOptions("none")
        context.has_unreported_input = True  # the caller expects changes, so they are not staleness
        while problem := await self.find_problem(context):
            if time.monotonic() >= deadline:
                raise ActionError("timeout", f"After {self.timeout:g} s, {quote_text(self.phrase)} {problem}.")
            await asyncio.sleep(_POLL_INTERVAL)

    @abstractmethod
    async def find_problem(self, context: SurfaceContext) -> str | None:
        """Returns a predicate that describes the unmet condition, or None if it holds."""


class ExpectTextAction(ExpectAction):
    """Expect the words of `phrase` on the screen or the scrollable page, or with `gone` their absence."""

    spec: ClassVar = ActionSpec("expect_text", (), is_read_only=True, is_batchable=False)
    gone: bool = False

    async def find_problem(self, context: SurfaceContext) -> str | None:
        screen = await context.observe_screen()
        is_present = contains_words([e for e in screen.elements if not screen.is_label(e)], self.phrase)
        if not is_present and (page_search := context.acquirer.page_search):
            is_present = contains_words(
                [node.element for node in (await page_search.source.read_page()).nodes], self.phrase
            )
        if not self.gone:
            return None if is_present else "is not visible"
        if is_present:
            return "is still visible"
        return (
            "may still be visible, in text that cannot be read exactly"
            if may_contain_text(context, self.phrase)
            else None
        )


class ExpectValueAction(ExpectAction):
    """Expect the field or select `phrase` to have exactly `value`. For a bool, expect that state of a toggle."""

    spec: ClassVar = ActionSpec("expect_value", (), is_read_only=True, is_batchable=False)
    value: bool | str = ""

    async def find_problem(self, context: SurfaceContext) -> str | None:
        try:
            element = (await context.acquirer.acquire_target(PhraseTarget(self.phrase), "hover", None, True)).element
        except ActionError as error:
            if error.failure.code not in ("target_not_found", "ambiguous_target", "stale_target"):
                raise
            return "matches several elements" if error.failure.code == "ambiguous_target" else "matches no element"
        assert element
        element = next((e for e in context.latest_screen.elements if e.label_box == element.box), element)
        if isinstance(self.value, bool):
            if element.checked is None:
                return f"has kind {element.kind}, which has no checked state"
            return None if element.checked == self.value else f"is {'not ' * self.value}checked"
        if element.kind not in (*INPUT_KINDS, "slider") and element.value is None:
            return f"has kind {element.kind}, which has no value"
        access, node_id = context.surface.field_access, context.node_ids.get(element.id)
        field = await access.read_field(node_id) if access and node_id and element.kind == "field" else None
        actual = field.value if field and field.value is not None else element.value or ""
        if actual == self.value:
            return None
        if field and field.is_secret:
            return "has another value"
        return f"has the value {quote_text(actual[:200])}, not {quote_text(self.value[:200])}"


def contains_words(elements: Sequence[Element], phrase: str) -> bool:
    """Ignores case and whitespace, but never matches part of a word or number: "5" is not in "50" or "5.5"."""
    characters = "".join(_fold_text(phrase).split())
    start = rf"(?<!{_WORD_CHARACTER})" * bool(re.match(_WORD_CHARACTER, characters[0]))
    end = rf"(?!{_WORD_CHARACTER})" * bool(re.match(_WORD_CHARACTER, characters[-1]))
    start += r"(?<!\d[.,])(?<!(?<!\w)[-−])" * characters[0].isdigit()
    end += r"(?![.,]\d)" * characters[-1].isdigit()
    text = _fold_text(" ".join(f"{element.text} {element.value or ''}" for element in elements))
    return bool(re.search(start + r"\s*".join(map(re.escape, characters)) + end, text))


def _fold_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
