"""Summarizes what a call changed, for the assertions of an exported test."""

from gui_agent.trajectory.events import ScreenChanges
from gui_protocol.results import ScreenState

_MAX_TEXT_COUNT = 20


def compare_screens(previous: ScreenState | None, current: ScreenState | None) -> ScreenChanges | None:
    """Compares text, not ids, so that a page that is rendered again is unchanged."""
    if not current:
        return None
    before, after = (previous.elements or ()) if previous else (), current.elements or ()
    previous_texts, current_texts = {e.text for e in before}, " ".join(e.text for e in after)
    appeared = [e for e in after if e.kind in ("text", "cell") and e.text not in previous_texts]
    appeared.sort(key=lambda element: -min(element.box.height, 40))
    labels = [e.text for e in after if e.kind == "field"]
    previous_values = {e.text: e.value for e in before if e.kind == "field"}
    return ScreenChanges(
        appeared=list(dict.fromkeys(e.text for e in appeared))[:_MAX_TEXT_COUNT],
        removed=[e.text for e in before if e.kind in ("text", "cell") and e.text not in current_texts][
            :_MAX_TEXT_COUNT
        ],
        values=[
            (e.text, e.value)
            for e in after
            if e.kind == "field"
            and e.value
            and labels.count(e.text) == 1
            and previous_values.get(e.text, e.value) != e.value
        ],
    )
