"""A desktop screen, whose phrases are resolved in the open menu or the active window first."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import fuzz

from grounding import Element, Match, Point, Screen, quote_text
from gui_server.surfaces.interfaces import SourceNode, SourceWindow

_CELL_PHRASE = re.compile(
    r"(?:the )?(?:cell )?([a-z]{1,3}\d+|column [a-z]{1,3}|row \d+)(?: cell| header)?", re.IGNORECASE
)
_MIN_SIMILARITY = 70
_MIN_RIVAL_SCORE = 0.5  # a match in the active window that is this likely prevents a sure match elsewhere


def find_window(windows: Sequence[SourceWindow], point: Point) -> SourceWindow | None:
    """Returns the topmost window at `point`."""
    return next((window for window in windows if window.box.contains_point(point)), None)


@dataclass(frozen=True, eq=False)
class WindowedScreen(Screen):
    windows: Sequence[SourceWindow] = ()
    """Topmost first."""
    empty_cells: Sequence[SourceNode] = field(default=(), repr=False)
    cell_ids: Mapping[str, int] = field(default_factory=dict, repr=False)
    """Element ids by node id. Indexing it assigns an id, so an empty cell gets one when a phrase first names it."""
    covered_names: Mapping[str, str] = field(default_factory=dict, repr=False)

    def locate(self, phrase: str, kinds: Collection[str] = ()) -> list[Match]:
        """Outside the menu and the active window's content, only an element with exactly this name can be `sure`."""
        if (not kinds or "cell" in kinds) and (cell := self._find_cell(phrase)):
            return [Match(cell, 1.0, True)]
        matches = self._locate_by_scope(phrase, kinds)
        if not kinds and matches and not matches[0].sure:
            matches = self._locate_editor_line(phrase, matches) or matches
        return self.locator_override(self, phrase, kinds, matches) if self.locator_override else matches

    def find_empty_cell(self, element_id: int) -> Element | None:
        nodes = (node for node in self.empty_cells if self.cell_ids.get(node.node_id) == element_id)
        return next((replace(node.element, id=element_id) for node in nodes), None)

    def get_window(self, element: Element) -> SourceWindow | None:
        windows = [window for window in self.windows if window.title == element.window]
        return find_window(windows, element.point)

    def is_in_title_bar(self, element: Element) -> bool:
        window = self.get_window(element)
        return window is not None and not window.client_box.contains_point(element.point)

    def is_in_scope(self, element: Element) -> bool:
        """Returns whether `element` is in an open menu or in the content of the active window."""
        window = self.get_window(element)
        return window is not None and (window.is_active or window.is_menu) and not self.is_in_title_bar(element)

    def explain_missing_target(self, phrase: str) -> str:
        """Returns why the control that `phrase` names may be invisible, or ""."""
        if (title := self.covered_names.get(phrase.casefold().strip().rstrip(" .…:"))) is not None:
            return f"The window {quote_text(title[:200])} covers a control of that name."
        width, height = self.size  # a window's box is clipped to the screen
        is_clipped = any(w.is_active and w.client_box.y2 >= height and w.box.width < width for w in self.windows)
        return "The window may continue below the screen; maximize it to see its buttons." if is_clipped else ""

    def _find_cell(self, phrase: str) -> Element | None:
        if not (match := _CELL_PHRASE.fullmatch(" ".join(phrase.split()))):
            return None
        address = match[1].casefold()
        listed = [e for e in self.elements if e.text.casefold() == address and e.kind not in ("text", "field")]
        empty = [
            replace(node.element, id=self.cell_ids[node.node_id])
            for node in self.empty_cells
            if node.element.text.casefold() == address
        ]
        candidates = listed + empty
        candidates = [e for e in candidates if self.is_in_scope(e)] or candidates
        return candidates[0] if len(candidates) == 1 and candidates[0].kind == "cell" else None

    def _locate_editor_line(self, phrase: str, matches: list[Match]) -> list[Match] | None:
        """A text area's value repeats the lines that vision reads in it, so the two split the score of a word."""
        best = {match.element.kind: match.element for match in matches[:2]}
        editor, line = best.get("field"), best.get("text")
        if not (editor and line and editor.value and editor.box.contains_point(line.point)):
            return None
        others = replace(self, elements=[e for e in self.elements if e.id != editor.id])
        rescored = others._locate_by_scope(phrase, ())
        is_resolved = rescored[0].sure and rescored[0].element.id == line.id
        return [*rescored, Match(editor, 0.0, False)] if is_resolved else None

    def _locate_by_scope(self, phrase: str, kinds: Collection[str]) -> list[Match]:
        menus, active, everything = self._scopes
        menu_matches = menus.locate(phrase, kinds)
        if menu_matches and menu_matches[0].sure and _is_exact_name(menu_matches[0].element, phrase):
            return self._append_other_elements(menu_matches, kinds)
        if not active.elements:
            return self._demote_title_bars(everything.locate(phrase, kinds), phrase)
        active_matches = active.locate(phrase, kinds)
        if len(active.elements) == len(self.elements):
            return active_matches
        if active_matches and (active_matches[0].sure or _is_exact_name(active_matches[0].element, phrase)):
            return self._append_other_elements(active_matches, kinds)
        matches = self._demote_title_bars(everything.locate(phrase, kinds), phrase)
        has_rival = any(m.score >= _MIN_RIVAL_SCORE and _may_have_name(m.element, phrase) for m in active_matches)
        if matches and matches[0].sure and (has_rival or not _is_exact_name(matches[0].element, phrase)):
            matches[0] = replace(matches[0], sure=False)
        return matches

    def _demote_title_bars(self, matches: list[Match], phrase: str) -> list[Match]:
        """A title that only resembles the phrase is no candidate, and the active window's own title is never sure.

        A dialog is often titled as the button that the caller expects in it.
        """

        def demote_match(match: Match) -> Match:
            if not (window := self.get_window(match.element)) or not self.is_in_title_bar(match.element):
                return match
            if not _is_exact_name(match.element, phrase):
                return Match(match.element, 0.0, False)
            return replace(match, sure=False) if window.is_active and match.element.kind != "icon" else match

        return sorted(map(demote_match, matches), key=lambda match: -match.score)

    def _append_other_elements(self, matches: list[Match], kinds: Collection[str]) -> list[Match]:
        ids = {match.element.id for match in matches}
        others = (e for e in self.elements if e.id not in ids and (not kinds or e.kind in kinds))
        return matches + [Match(element, 0.0, False) for element in others]

    @cached_property
    def _scopes(self) -> tuple[Screen, Screen, Screen]:
        """The open menus; those and the active window's content; and everything."""
        active = [e for e in self.elements if self.is_in_scope(e)]
        menus = [e for e in active if (window := self.get_window(e)) and window.is_menu]
        return (
            Screen(self.pixels, menus, self.weights),
            Screen(self.pixels, active, self.weights),
            Screen(self.pixels, self.elements, self.weights),
        )


def _may_have_name(element: Element, phrase: str) -> bool:
    """Among few elements, an unrelated one can have a high score."""
    is_similar = fuzz.partial_ratio(element.text.casefold(), phrase.casefold()) >= _MIN_SIMILARITY
    return bool(element.text) and (element.is_icon_image or is_similar)


def _is_exact_name(element: Element, phrase: str) -> bool:
    return element.text.rstrip(" .…:").casefold() == phrase.strip().rstrip(" .…:").casefold()
