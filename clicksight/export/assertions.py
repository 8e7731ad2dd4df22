"""Selects assertions from the changes that a recorded action caused."""

import re
from collections.abc import Collection, Sequence

from clicksight.export.literals import format_literal
from gui_agent.trajectory.events import ScreenChanges

_MAX_ASSERTION_COUNT = 3
_MAX_TEXT_LENGTH = 80
_VOLATILE_TEXT = re.compile(
    r"\d:\d\d|\d[-/.]\d+[-/.]\d|\d{5}|\b(?=[a-z-]*\d)[\da-f-]{8,}\b|\b(19|20)\d\d\b"  # times, dates and generated ids
    r"|\bago\b|\d ?m?s\b|(…|\.\.\.)$|[•●]|\{\{",  # durations, progress messages, truncated and masked text
    re.I,
)


def build_assertions(
    client: str,
    changes: Sequence[ScreenChanges],
    row_texts: Collection[str],
    keywords: Collection[str],
    action: str,
) -> list[str]:
    """`changes` are those of an action and of the observations after it, and `row_texts` are beside its targets.

    Among many new texts, those that contain one of `keywords`, or that occur in one, come first.
    """
    appeared: list[str] = []
    for change in changes:
        appeared = [text for text in appeared if text not in change.removed] + change.appeared
    texts = [text for text in dict.fromkeys(appeared) if _is_stable(text)]
    if len(texts) > _MAX_ASSERTION_COUNT or action == "open":  # a responsive layout may omit some of a new page's text
        relevant = [text for text in texts if len(text) > 2 and any(k in text or text in k for k in keywords)]
        texts = relevant[:_MAX_ASSERTION_COUNT] or texts[:1]
    statements = [f"{client}.expect({format_literal(text)}).to_be_visible()" for text in texts]
    # Other removed text may only be covered or scrolled away.
    removed = [text for text in row_texts if any(text in change.removed for change in changes) and _is_stable(text)]
    statements += [f"{client}.expect({format_literal(text)}).to_be_gone()" for text in removed[:1] if not appeared]
    values = (
        {} if action == "type" else {label: value for change in changes for label, value in change.values}
    )  # `type` checks its own
    return (
        statements
        + [
            f"{client}.expect({format_literal(label)}).to_have_value({format_literal(value)})"
            for label, value in values.items()
            if label and _is_stable(value)
        ][:_MAX_ASSERTION_COUNT]
    )


def _is_stable(text: str) -> bool:
    return len(text) <= _MAX_TEXT_LENGTH and any(map(str.isalnum, text)) and not _VOLATILE_TEXT.search(text)
