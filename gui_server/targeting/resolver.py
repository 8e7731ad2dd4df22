"""Resolves a phrase or an id to one element, and raises ActionError if that is uncertain."""

from grounding import INPUT_KINDS, Element, Match, Screen, compute_blueness, quote_text
from gui_protocol.errors import ActionError
from gui_protocol.targets import IdTarget, PhraseTarget
from gui_server.observation.windowed_screen import WindowedScreen
from gui_server.targeting.candidates import list_unranked_candidates, select_candidates

TYPING_KINDS = (*INPUT_KINDS, "slider", "cell")
_TYPING_ADVICE = "If it accepts text, `click` it and then `type` with no target."


def resolve_target(screen: Screen, target: PhraseTarget | IdTarget, is_typing: bool = False) -> Element:
    if isinstance(target, IdTarget):
        element = _resolve_id(screen, target.id)
    else:
        element = _resolve_phrase(screen, target.phrase, is_typing)
    if is_typing:
        element = next((e for e in screen.elements if e.label_box == element.box and e.kind in INPUT_KINDS), element)
        if element.kind not in TYPING_KINDS and not may_be_text(element):  # such as a line in an editor
            raise ActionError("not_editable", f"This is not a field. No input was sent. {_TYPING_ADVICE}", element)
    return element


def select_confident_match(screen: Screen, phrase: str, matches: list[Match]) -> Element | None:
    """Returns the sure match, or a link that shares its text only with a heading; vision may confuse their kinds."""
    if matches and matches[0].sure:
        return matches[0].element
    exact = [m.element for m in matches if m.element.text.casefold() == phrase.strip().casefold()]
    if len(exact) != 2 or exact[0].window != exact[1].window or _has_title_bar_element(screen, exact):
        return None
    if not all(map(may_be_text, exact)):
        return None
    link, heading = sorted(exact, key=lambda element: element.box.width)
    link_blueness, heading_blueness = (compute_blueness(screen.pixels[e.box.slices]) for e in (link, heading))
    is_link = heading.box.width > 1.25 * link.box.width and link_blueness > 0.45 and abs(heading_blueness) < 0.15
    return link if is_link else None


def may_be_text(element: Element) -> bool:
    return element.kind == "text" or (element.is_estimated and element.kind in ("link", "tab", "menuitem"))


def _has_title_bar_element(screen: Screen, elements: list[Element]) -> bool:
    return isinstance(screen, WindowedScreen) and any(map(screen.is_in_title_bar, elements))


def _resolve_id(screen: Screen, element_id: int) -> Element:
    if element := next((e for e in screen.elements if e.id == element_id), None):
        return element
    if isinstance(screen, WindowedScreen) and (cell := screen.find_empty_cell(element_id)):
        return cell
    message = f"id={element_id} matches no element on the current screen. No input was sent. The screen now has:"
    raise ActionError("stale_id", message, candidates=list_unranked_candidates(screen, screen.elements))


def _resolve_phrase(screen: Screen, phrase: str, is_typing: bool) -> Element:
    matches = screen.locate(phrase, TYPING_KINDS if is_typing else ())
    if element := select_confident_match(screen, phrase, matches):
        return element
    exact = [m.element for m in matches if m.element.text.casefold() == phrase.strip().casefold()] if is_typing else []
    if len(exact) > 1 and len(described := [e for e in exact if not e.is_estimated]) == 1:
        return described[0]  # vision takes a column header for a select
    noun = "field" if is_typing else "element"
    is_ambiguous = (
        len(matches) > 1
        and matches[0].score + matches[1].score > 0.1
        and matches[0].element.text == matches[1].element.text
    )
    problem = f"More than one {noun} matches" if is_ambiguous else f"No {noun} on screen is clearly"
    candidates = select_candidates(screen, matches) or list_unranked_candidates(screen, (m.element for m in matches))
    advice = _TYPING_ADVICE if is_typing else "Take a `screenshot`."
    if candidates:
        advice = "Use the `id` of one of these, or `scroll` if it is out of view:"
    if not is_ambiguous and isinstance(screen, WindowedScreen):
        advice = f"{screen.explain_missing_target(phrase)} {advice}".lstrip()
    message = f"{problem} {quote_text(phrase)}. No input was sent. {advice}"
    raise ActionError("ambiguous_target" if is_ambiguous else "target_not_found", message, candidates=candidates)
