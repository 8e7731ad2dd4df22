"""Selects the elements to offer a caller whose target was not resolved, or who called `find`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from grounding import Element, Match
from gui_protocol.errors import Candidate

if TYPE_CHECKING:
    from grounding import Screen

_MAX_RANKED = 8
_MAX_UNRANKED = 60


def select_candidates(screen: Screen, matches: Sequence[Match]) -> list[Candidate]:
    min_score = max(0.002, matches[0].score / 100) if matches else 0
    likely = [m for m in matches if m.score >= min_score and not screen.is_label(m.element)][:_MAX_RANKED]
    texts = [match.element.text for match in likely]
    return [
        Candidate(
            m.element, m.score, m.sure, _get_row_text(screen, m.element) if texts.count(m.element.text) > 1 else ""
        )
        for m in likely
    ]


def list_unranked_candidates(screen: Screen, elements: Iterable[Element]) -> list[Candidate]:
    return [Candidate(element) for element in elements if not screen.is_label(element)][:_MAX_UNRANKED]


def _get_row_text(screen: Screen, element: Element) -> str:
    return " ".join(e.text for e in screen.get_row_elements(element.box) if e.text not in ("", element.text))[:80]
