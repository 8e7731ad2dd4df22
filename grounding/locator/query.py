"""Parses a phrase into a name and an optional position: an ordinal, a screen side or a relation to an anchor."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grounding.language.embeddings import get_term_weight, segment_terms
from grounding.language.tokenization import (
    QUOTED,
    PhraseInterpretation,
    Tokens,
    interpret_phrase,
    is_cjk,
    load_vocabulary,
    tokenize_text,
)

_PATTERNS: dict[str, Any] = json.loads((Path(__file__).parent.parent / "words" / "spatial_patterns.json").read_bytes())


@dataclass(frozen=True)
class Query:
    variants: list[PhraseInterpretation]
    """Interpretations of the name, the most literal first."""
    terms: Tokens
    """The terms of the name, without a leading click verb."""
    term_weights: tuple[float, ...]
    action: str | None
    """Either "type" or "toggle" if the verb implies a kind of control."""
    ordinal: int | None = None
    """A zero-based index; -1 is the last match."""
    side: tuple[int, int] = (0, 0)
    """(x, y): -1 for left or top, and 1 for right or bottom."""
    relation: str | None = None
    anchor: Tokens = ()
    """The terms of the element that `relation` refers to."""

    @property
    def kinds(self) -> frozenset[str]:
        return next((variant.kinds for variant in reversed(self.variants) if variant.kinds), frozenset())

    @property
    def has_position(self) -> bool:
        return self.ordinal is not None or any(self.side) or self.relation is not None


def parse_literal_query(phrase: str, **position: Any) -> Query:
    """Parse `phrase` with every token as part of the name."""
    variants = interpret_phrase(phrase)
    name = variants[-1].name
    query_terms = segment_terms(name if len(name) == 1 and not name[0].isalnum() else tokenize_text(phrase))
    if len(query_terms) > 1 and query_terms[0] in load_vocabulary().click_verbs:
        query_terms = query_terms[1:]
    action = next((name for name, verb in _PATTERNS["actions"].items() if re.match(verb, phrase, re.I)), None)
    return Query(variants, query_terms, _compute_term_weights(phrase, query_terms), action, **position)


def _compute_term_weights(phrase: str, query_terms: Tokens) -> tuple[float, ...]:
    """Weight up quoted terms and Latin terms in CJK text (the name), and weight down later clauses (the purpose)."""
    quoted = {term for match in QUOTED.finditer(phrase) for term in segment_terms(tokenize_text(match[1] or match[2]))}
    prefix = re.match(_PATTERNS["location_prefix"], phrase)
    main_clause = re.split(_PATTERNS["clause_separator"], phrase[prefix.end() if prefix else 0 :])[0]
    leading = set(segment_terms(tokenize_text(main_clause))) or set(query_terms)
    has_cjk = any(map(is_cjk, query_terms))

    def compute_weight(term: str) -> float:
        script_weight = 0.5 if is_cjk(term) and len(term) == 1 else 1.5 if has_cjk and not is_cjk(term) else 1
        return (3 if term in quoted else get_term_weight(term) * script_weight) * (1 if term in leading else 0.25)

    return tuple(map(compute_weight, query_terms))


def parse_spatial_query(phrase: str) -> Query | None:
    """Parse the position in `phrase`, or return None without one. False positives include "Last name"."""
    remainder, position = phrase, dict[str, Any]()
    for relation, patterns in _PATTERNS["relations"].items():
        match = next(filter(None, (re.fullmatch(pattern, remainder, re.IGNORECASE) for pattern in patterns)), None)
        if match:
            position = {"relation": relation, "anchor": parse_literal_query(match["anchor"]).terms}
            remainder = match["name"]
            break
    if match := re.search(_PATTERNS["ordinal"], remainder, re.IGNORECASE):
        word = next(filter(None, match.groups())).lower()
        position["ordinal"] = int(word) - 1 if word.isdecimal() else _PATTERNS["ordinal_indices"][word]
        remainder = remainder.replace(match[0], " ", 1)
    if match := next(filter(None, (re.search(pattern, remainder, re.I) for pattern in _PATTERNS["regions"])), None):
        directions = [direction for word, direction in _PATTERNS["sides"].items() if word in match["side"].lower()]
        position["side"] = tuple(sum(direction[axis] for direction in directions) for axis in (0, 1))
        remainder = remainder.replace(match[0], " ", 1)
    return parse_literal_query(remainder, **position) if position and remainder.strip() else None
