"""Matches a phrase that names a column and a row, such as "the Price cell in the row Widget", to table cells."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from gui_server.surfaces.page_source import TableCell

type Words = tuple[str, ...]

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_POSSESSIVE = re.compile(r"['’]s\b")
_CONNECTIVES = frozenset(
    [
        *("the", "in", "of", "for", "on", "at", "and", "with", "under", "named"),
        *("cell", "row", "column", "col", "field", "value", "input", "checkbox", "button", "link"),
        *"的行列欄栏单單元格那一中",
    ]
)
_ROW_NUMBER = re.compile(r"\brow (\d{1,6})\b", re.IGNORECASE)
_COLUMN_NUMBER = re.compile(r"\bcol(?:umn)? (\d{1,6})\b", re.IGNORECASE)
_MAX_JOINED_TEXTS = 3  # a row's name may span several texts, such as a first and a last name


def split_words(text: str) -> Words:
    """Separates letters from digits, so that "B3" is a column and a row."""
    return tuple(_WORD.findall(_POSSESSIVE.sub("", text.casefold())))


def find_cells(cells: Sequence[TableCell], phrase: str) -> list[TableCell]:
    """Returns the cells whose header and one complete text of whose row account for all of `phrase`."""
    words = split_words(phrase)
    row_match, column_match = _ROW_NUMBER.search(phrase), _COLUMN_NUMBER.search(phrase)

    @cache
    def list_row_names(headers: tuple[str, ...], column_number: int) -> set[Words]:
        """Returns what remains of the phrase after each possible name of the column."""
        names = {split_words(" ".join(headers[start:])) for start in range(len(headers))}
        if column_match and int(column_match[1]) == column_number:
            names.add(split_words(column_match[0]))
        return {_trim_connectives(rest) for name in names if name for rest in _remove_run(words, name)} - {()}

    texts_by_row: dict[str, list[str]] = defaultdict(list)
    for cell in cells:
        texts_by_row[cell.row_id] += cell.texts
    by_text, by_number = [], []
    for cell in cells:
        if row_names := list_row_names(tuple(cell.headers), cell.column_number):
            if not row_names.isdisjoint(_list_joined_texts(texts_by_row[cell.row_id])):
                by_text.append(cell)
            elif row_match and int(row_match[1]) == cell.row_number and (row_match[1],) in row_names:
                by_number.append(cell)
    return by_text + by_number


def _remove_run(words: Words, run: Words) -> Iterator[Words]:
    for start in range(len(words) - len(run) + 1):
        if words[start : start + len(run)] == run:
            yield words[:start] + words[start + len(run) :]


def _trim_connectives(words: Words) -> Words:
    indices = [index for index, word in enumerate(words) if word not in _CONNECTIVES]
    return words[indices[0] : indices[-1] + 1] if indices else ()


def _list_joined_texts(texts: Sequence[str]) -> Iterator[Words]:
    words = [split_words(text) for text in texts]
    for start in range(len(words)):
        joined: Words = ()
        for text_words in words[start : start + _MAX_JOINED_TEXTS]:
            joined += text_words
            yield _trim_connectives(joined)
