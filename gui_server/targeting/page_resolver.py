"""Decides between a match in the viewport and a match in the rest of the page."""

from collections.abc import Sequence
from copy import replace

from grounding import Element, quote_text
from gui_protocol.errors import ActionError, Candidate
from gui_server.observation.observer import Observation
from gui_server.targeting.page_search import OutOfViewElement, PageResult


def is_conclusive_match(observation: Observation, element: Element, phrase: str, is_typing: bool) -> bool:
    """Returns False for a visible match that the page may have a better one for.

    That is a partial name, or a text that may only announce the control: a heading, a column header or a label.
    """
    text, phrase = element.text.casefold(), phrase.strip().casefold()
    if observation.screen.locator_override:
        return True
    if text not in phrase and (element.placeholder or "").casefold() != phrase:
        return False
    if (role := _get_role(observation, element)) == "columnheader" and text != phrase:
        return False
    return element.kind != "text" or not (is_typing or role == "heading")


def select_page_match(visible: Element | None, result: PageResult) -> Element | None:
    """`visible` is the inconclusive match in the viewport, if there is one."""
    element = result.sure_element
    if result.is_cell or visible is None:
        return element if result.extends_viewport else None
    if not isinstance(element, OutOfViewElement):
        return visible
    # A table of contents repeats each heading as a link.
    is_better = element.text.casefold() != visible.text.casefold() or element.kind not in ("text", "link")
    return element if is_better else visible


def merge_candidates(
    observation: Observation, phrase: str, visible: Sequence[Candidate], result: PageResult
) -> list[Candidate]:
    """Returns the candidates of the viewport and the page, of which only the one that a click would choose is sure."""
    match = visible[0].element if visible and visible[0].sure else None
    if match and (is_conclusive_match(observation, match, phrase, False) or select_page_match(match, result) is match):
        others = [replace(c, sure=False) for c in result.candidates if isinstance(c.element, OutOfViewElement)]
        return [*visible, *others]
    return result.candidates


def create_page_error(phrase: str, result: PageResult, is_typing: bool) -> ActionError:
    first, *others = result.candidates
    noun = "cell" if result.is_cell else "field" if is_typing else "element"
    is_ambiguous = result.is_cell or (
        bool(others)
        and first.element.text == others[0].element.text
        and sum(c.score or 0 for c in result.candidates) > 0.01
    )
    problem = f"More than one {noun} matches" if is_ambiguous else f"No {noun} on the page is clearly"
    message = f"{problem} {quote_text(phrase)}. No input was sent. Use the `id` of one of these:"
    return ActionError(
        "ambiguous_target" if is_ambiguous else "target_not_found", message, candidates=result.candidates
    )


def _get_role(observation: Observation, element: Element) -> str:
    node_id = observation.node_ids.get(element.id)
    nodes = observation.snapshot.nodes if observation.snapshot else []
    return next((node.role for node in nodes if node.node_id == node_id), "")
