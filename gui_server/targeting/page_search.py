"""Searches the content beyond the viewport, and gives ids to the matches that are out of view."""

import asyncio
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import replace
from dataclasses import dataclass, fields
from typing import NamedTuple

import grounding
from grounding import Box, Element, Point, Screen, Word, quote_text
from gui_protocol.errors import Candidate
from gui_server.observation.observer import Observation
from gui_server.surfaces.page_source import PageNode, PageSnapshot, PageSource, TableCell
from gui_server.targeting.candidates import select_candidates
from gui_server.targeting.table_cells import find_cells, split_words

_MAX_RANKED_ELEMENTS = 600  # on a larger page, the locator ranks only the rows that share most with the phrase
_MAX_CELL_CANDIDATES = 8
_MAX_REMEMBERED_IDS = 1000
_MAX_WORD_TEXTS = 20
_WORD_FILLERS = ("click", "the", "word", "words", "text", "link")
_NO_POSITION = Point(-1, -1)


@dataclass(frozen=True, slots=True)
class OutOfViewElement(Element):
    """An element that has no pixel in the screenshot until it is scrolled into view."""

    out_of_view: bool = True

    @property
    def states(self) -> list[str]:
        return ["out_of_view", *super().states]

    def map_coordinates(self, transform: Callable[[Point], Point]) -> Element:
        return self

    def __str__(self) -> str:
        prefix = f"[{self.id}] {self.kind} {quote_text(self.text)}"
        return prefix + super().__str__().removeprefix(f"{prefix} ({self.point.x},{self.point.y})")


class NodeReference(NamedTuple):
    """What an id of a page search stands for."""

    element: Element
    node_id: str
    row_hash: int | None
    """Set if the page has other nodes with this text, so that only its row identifies the node."""


class PageResult(NamedTuple):
    candidates: list[Candidate]
    """Best first. Each is an element of the observation, or an OutOfViewElement."""
    is_cell: bool = False
    """The phrase names a column and a row."""
    is_alternative_name: bool = False

    @property
    def sure_element(self) -> Element | None:
        return self.candidates[0].element if self.candidates and self.candidates[0].sure else None

    @property
    def extends_viewport(self) -> bool:
        """Whether the result has anything that a search of the viewport lacks."""
        return (
            self.is_cell
            or self.is_alternative_name
            or any(isinstance(c.element, OutOfViewElement) for c in self.candidates)
        )


class PageSearch:
    def __init__(self, source: PageSource, element_ids: Iterator[int]) -> None:
        self.source = source
        self.references: dict[int, NodeReference] = {}
        """By the element ids that searches have returned, oldest first."""
        self._element_ids = element_ids

    async def search_page(self, observation: Observation, phrase: str, kinds: Collection[str] = ()) -> PageResult:
        page = await self.source.read_page()
        visible_by_node_id = {observation.node_ids.get(e.id): e for e in observation.screen.elements}
        visible_by_node_id.pop(None, None)
        if not page.cells and all(
            node.node_id in visible_by_node_id and not node.alternative_names for node in page.nodes
        ):
            return PageResult([])
        result = await asyncio.to_thread(_rank_nodes, page, observation, phrase, kinds)
        text_counts = Counter(node.element.text for node in page.nodes)
        candidates = []
        for candidate in result.candidates:
            if (index := candidate.element.id) < len(page.nodes):
                node = page.nodes[index]
                row_hash = node.row_hash if text_counts[node.element.text] > 1 else None
                visible = visible_by_node_id.get(node.node_id)
                element = visible or self._create_element(candidate.element, node.node_id, row_hash)
                self._remember_id(NodeReference(element, node.node_id, row_hash))
            else:
                element = _list_vision_elements(observation)[index - len(page.nodes)]
            candidates.append(replace(candidate, element=element))
        return result._replace(candidates=candidates)

    async def locate_word(self, observation: Observation, phrase: str) -> Element | None:
        """Returns the visible text that alone contains `phrase`, with the point of those words."""
        keyword = max((word for word in split_words(phrase) if word not in _WORD_FILLERS), key=len, default=None)
        screen, node_ids = observation.screen, observation.node_ids
        texts = [e for e in screen.elements if e.kind == "text" and e.id in node_ids and keyword in split_words(e.text)]
        if not 0 < len(texts) <= _MAX_WORD_TEXTS or screen.locator_override:
            return None
        with_words = {}
        for text in texts:
            words = await self.source.read_words(node_ids[text.id])
            boxed = tuple(Word(word.text, word.box.apply_offset(text.box.x1, text.box.y1)) for word in words)
            with_words[text.id] = replace(text, words=boxed)
        matches = replace(screen, elements=[with_words.get(e.id, e) for e in screen.elements]).locate(phrase)
        return matches[0].element if matches[0].sure else None

    def _create_element(self, element: Element, node_id: str, row_hash: int | None) -> OutOfViewElement:
        known_ids = (
            element_id
            for element_id, known in self.references.items()
            if (known.node_id, known.element.text, known.row_hash) == (node_id, element.text, row_hash)
        )
        copy = OutOfViewElement(**{field.name: getattr(element, field.name) for field in fields(element)})
        element_id, box = next(known_ids, None) or next(self._element_ids), Box(*_NO_POSITION, *_NO_POSITION)
        return replace(copy, id=element_id, box=box, point=_NO_POSITION, label_box=None)

    def _remember_id(self, reference: NodeReference) -> None:
        self.references.pop(reference.element.id, None)
        self.references[reference.element.id] = reference
        if len(self.references) > _MAX_REMEMBERED_IDS:
            del self.references[next(iter(self.references))]


def _list_vision_elements(observation: Observation) -> list[Element]:
    return [element for element in observation.screen.elements if element.id not in observation.node_ids]


def _rank_nodes(page: PageSnapshot, observation: Observation, phrase: str, kinds: Collection[str]) -> PageResult:
    """Each returned element's id is its index in `page.nodes`, which `_list_vision_elements` continues."""
    elements = _arrange_elements(page.nodes, observation)
    if not any(element.text.casefold() == phrase.strip().casefold() for element in elements):
        index_by_node_id = {node.node_id: index for index, node in enumerate(page.nodes)}
        if cells := [cell for cell in find_cells(page.cells, phrase) if cell.node_id in index_by_node_id]:
            candidates = [
                Candidate(
                    elements[index_by_node_id[c.node_id]], 1 / len(cells), len(cells) == 1, _get_row_text(page, c)
                )
                for c in cells[:_MAX_CELL_CANDIDATES]
            ]
            return PageResult(candidates, is_cell=True)
    result = PageResult(_locate_elements(elements, observation.screen, phrase, kinds))
    if result.sure_element or not (renamed := _apply_alternative_names(page.nodes, elements, phrase)):
        return result
    candidates = _locate_elements([renamed.get(e.id, e) for e in elements], observation.screen, phrase, kinds)
    if not (candidates and candidates[0].sure and candidates[0].element.id in renamed):
        return result
    return PageResult([replace(c, element=elements[c.element.id]) for c in candidates], is_alternative_name=True)


def _locate_elements(
    elements: Sequence[Element], viewport: Screen, phrase: str, kinds: Collection[str]
) -> list[Candidate]:
    rows = grounding.group_lines(element for element in elements if element.kind != "cell")
    screen = Screen(viewport.pixels, _select_relevant_elements(rows, phrase), viewport.weights)
    return select_candidates(screen, screen.locate(phrase, kinds))


def _apply_alternative_names(nodes: Sequence[PageNode], elements: Sequence[Element], phrase: str) -> dict[int, Element]:
    """Returns by index each element whose text is not in `phrase`, with its longest other name or value that is."""
    phrase, renamed = phrase.casefold(), {}
    for index, node in enumerate(nodes):
        names = [name for name in (*node.alternative_names, node.element.value) if name and name.casefold() in phrase]
        if names and not (node.element.text and node.element.text.casefold() in phrase):
            renamed[index] = replace(elements[index], text=max(names, key=len))
    return renamed


def _get_row_text(page: PageSnapshot, cell: TableCell) -> str:
    return " ".join(text for other in page.cells if other.row_id == cell.row_id for text in other.texts)[:80]


def _arrange_elements(nodes: Sequence[PageNode], observation: Observation) -> list[Element]:
    """Moves each scroll container's content below the rest, so that unrelated elements never share a row."""
    span = 2 * max((abs(edge) for node in nodes for edge in node.element.box), default=0) + observation.screen.size[1]
    offsets: dict[str | None, int] = {None: 0}
    icons = {observation.node_ids.get(e.id): e for e in observation.screen.elements if e.is_icon_image}
    elements = []
    for index, node in enumerate(nodes):
        element, offset = node.element, offsets.setdefault(node.scroller_id, len(offsets) * span)
        if icon := icons.get(node.node_id):  # vision has named it
            element = replace(element, text=icon.text, icon_prediction=icon.icon_prediction)
        point = Point(element.point.x, element.point.y + offset)
        box, label_box = (
            element.box.apply_offset(0, offset),
            element.label_box and element.label_box.apply_offset(0, offset),
        )
        elements.append(replace(element, id=index, box=box, point=point, label_box=label_box))
    elements = grounding.attach_labels(elements, {index for index, node in enumerate(nodes) if node.has_label})
    return elements + [replace(e, id=index) for index, e in enumerate(_list_vision_elements(observation), len(nodes))]


def _select_relevant_elements(rows: Sequence[Sequence[Element]], phrase: str) -> list[Element]:
    """Returns whole rows in reading order. Among equal rows it keeps the first and the last, for ordinals."""
    if sum(map(len, rows)) <= _MAX_RANKED_ELEMENTS:
        return [element for row in rows for element in row]
    query = set(split_words(phrase)) or {phrase.strip()}
    names = [
        [set(split_words(name)) or {name} for e in row for name in (e.text, e.placeholder, e.value) if name]
        for row in rows
    ]
    shared_words = [query.intersection(set().union(*row_names)) for row_names in names]
    row_counts = Counter(word for words in shared_words for word in words)

    def compute_rank(index: int) -> tuple[float, float, int]:
        rarity = math.fsum(math.log(1 + len(rows) / row_counts[word]) for word in shared_words[index])
        precision = max((len(name & query) / len(name) for name in names[index]), default=0)
        return -rarity, -precision, min(index, len(rows) - index)

    selected: list[int] = []
    element_count = 0
    for index in sorted(range(len(rows)), key=compute_rank):
        selected.append(index)
        if (element_count := element_count + len(rows[index])) >= _MAX_RANKED_ELEMENTS and len(selected) > 2:
            break
    return [element for index in sorted(selected) for element in rows[index]]
