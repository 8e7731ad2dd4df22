"""Matches a phrase against a run of whole words inside an element's text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grounding.element import Element, Word
from grounding.geometry import Point
from grounding.language.tokenization import QUOTED, Tokens, load_vocabulary, tokenize_text

_WORD_NOUNS = frozenset(("word", "words", "text", "link"))  # "the word several", "the terms link"
_MIN_SENTENCE_WORDS = 4
_MAX_LABEL_WORDS = 6

type _Run = slice[int, int, None]


class WordMatch(NamedTuple):
    row: int
    """The index of the element."""
    point: Point
    is_content: bool
    """Whether the words are in running text. In a control's label, the other words change what a click does."""


def find_word_matches(elements: Sequence[Element], phrase: str) -> list[WordMatch]:
    """Return every occurrence of the most literal form of `phrase` that has one."""
    for name in _list_names(phrase):
        matches = [
            WordMatch(row, _get_run_center(element.words[run]), _is_content(element, run, phrase, elements))
            for row, element in enumerate(elements)
            for run in _find_runs(element.words, name)
        ]
        if matches:
            return matches
    return []


def _list_names(phrase: str) -> Iterator[Tokens]:
    """Only a click verb, an article or a noun such as "word" is dropped: "open settings" does not name a word."""
    vocabulary = load_vocabulary()
    optional = vocabulary.click_verbs | vocabulary.fillers | _WORD_NOUNS
    name = tokenize_text(phrase)
    yield name
    if (quoted := QUOTED.search(phrase)) and optional.issuperset(tokenize_text(phrase.replace(quoted[0], " "))):
        yield tokenize_text(quoted[1] or quoted[2])
        return
    if len(name) > 1 and name[-1] in _WORD_NOUNS:
        yield (name := name[:-1])
    while len(name) > 1 and name[0] in optional:
        yield (name := name[1:])


def _find_runs(words: Sequence[Word], name: Tokens) -> Iterator[_Run]:
    for start in range(len(words)):
        tokens: Tokens = ()
        for end in range(start, len(words)):
            tokens += tokenize_text(words[end].text)
            if tokens != name[: len(tokens)]:
                break
            if tokens == name:
                yield slice(start, end + 1)
                break


def _get_run_center(words: Sequence[Word]) -> Point:
    """For a run that wraps, return the center of its part on the first line."""
    first = words[0].box
    last = [word.box for word in words if first.y1 <= word.box.center.y < first.y2] or [first]
    return first._replace(x1=min(box.x1 for box in last), x2=max(box.x2 for box in last)).center


def _is_content(element: Element, run: _Run, phrase: str, elements: Sequence[Element]) -> bool:
    """Vision gives a menu item or a flat button the kind "text" too, so a line that reads as a label is excluded."""
    texts = [word.text for word in element.words]
    if texts[run.start].islower() and texts[run.start].capitalize() in phrase:
        return False  # "Delete" names a control, not the verb in "Do you want to delete it?"
    if element.kind == "field":
        return True
    if element.kind != "text" or any(e.label_box == element.box for e in elements):
        return False
    if any(e.kind == "field" and element.box.compute_overlap_ratio(e.box) > 0.9 for e in elements):
        return True  # a line in an editor
    if texts[0][0].islower():
        return run.start > 0 or len(texts) > run.stop + 1
    is_sentence = texts[-1].endswith((".", "!", "?", ",")) and not texts[-1].endswith("..")
    if len(texts) > _MAX_LABEL_WORDS or (is_sentence and len(texts) > 2):
        return True
    is_title_case = all(not text[0].islower() for text in texts if len(text) > 3)
    return run.start > 0 and len(texts) >= _MIN_SENTENCE_WORDS and not is_title_case
