"""Splits text into normalized tokens, and a phrase into an element name and a role."""

import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

type Tokens = tuple[str, ...]

WORDS_DIRECTORY = Path(__file__).parent.parent / "words"
_CJK_RANGES = r"\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters; each is one token
# A sign or decimal point changes a number, and + or # changes a name, so they are part of the token.
_TOKEN = re.compile(rf"[{_CJK_RANGES}]|(?:(?<!\w)[-+](?=\d))?(?:[^\W_{_CJK_RANGES}]|(?<=\d)[.,](?=\d))+[+#]*(?!\d)")
# Greek capitals are written without accents, and Russian ё is often written as е.
_EQUIVALENTS = str.maketrans("×✕✖−–÷άέήίόύώё", "***--/αεηιουωе")
QUOTED = re.compile(r"""["“「『](.+?)["”」』]|(?<!\w)['‘](.+?)['’](?!\w)""")


@lru_cache(maxsize=50_000)
def tokenize_text(text: str) -> Tokens:
    """Return tokens without case, width or punctuation. Text of only symbols, such as "+", keeps them."""
    normalized = unicodedata.normalize("NFKC", text).casefold().translate(_EQUIVALENTS)
    return tuple(_TOKEN.findall(normalized) or normalized.split())


def is_cjk(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u30ff" or "\u3400" <= word[0] <= "\u9fff"


@dataclass(frozen=True)
class Vocabulary:
    verbs: list[Tokens]
    fillers: frozenset[str]
    stop_words: frozenset[str]
    generic: frozenset[str]
    click_verbs: frozenset[str]
    roles: dict[Tokens, frozenset[str]]


@cache
def load_vocabulary() -> Vocabulary:
    lists = json.loads((WORDS_DIRECTORY / "phrases.json").read_bytes())
    roles = {tokenize_text(name): frozenset(kinds.split()) for kinds, names in lists["roles"].items() for name in names}
    return Vocabulary(
        sorted(map(tokenize_text, lists["verbs"]), key=len, reverse=True),
        frozenset(lists["fillers"]),
        frozenset(lists["stop_words"]),
        frozenset(lists["generic"]) | {"".join(role) for role in roles},
        frozenset(lists["click_verbs"]),
        dict(sorted(roles.items(), key=lambda role: -len(role[0]))),
    )


@dataclass(frozen=True)
class PhraseInterpretation:
    """An element name, and the kinds that the element may have (any, if `kinds` is empty)."""

    name: Tokens
    kinds: frozenset[str] = frozenset()


def interpret_phrase(phrase: str) -> list[PhraseInterpretation]:
    """Return interpretations from most literal to most trimmed: "Open file" is a label, or a verb and a label."""
    # Splitting at whitespace first preserves an isolated symbol, as in "the + button".
    tokens = [word for part in phrase.split() for word in tokenize_text(part)]
    variants = [PhraseInterpretation(tokenize_text(phrase)), *_list_trimmed_variants(tuple(tokens))]
    if quoted := QUOTED.search(phrase):
        remainder = _list_trimmed_variants(tokenize_text(f"{phrase[: quoted.start()]} {phrase[quoted.end() :]}"))[-1]
        if not remainder.name:  # any other words qualify the quoted ones, and cannot be dropped
            variants.append(PhraseInterpretation(tokenize_text(quoted[1] or quoted[2]), remainder.kinds))
    return list(dict.fromkeys(variants))


def _list_trimmed_variants(name: Tokens) -> list[PhraseInterpretation]:
    word_lists = load_vocabulary()
    steps = [name]
    while (shorter := _strip_verb_or_filler(steps[-1], word_lists)) is not None:
        steps.append(shorter)
    variants = [PhraseInterpretation(step) for step in steps]
    for step in steps:
        for role, kinds in word_lists.roles.items():
            if step[-len(role) :] == role:
                variants.append(PhraseInterpretation(step[: -len(role)], kinds))
                break
            if step[: len(role)] == role and step is steps[-1]:
                remainder = tuple(w for w in step[len(role) :] if w not in word_lists.fillers)
                variants.append(PhraseInterpretation(remainder, kinds))
                break
    return variants


def _strip_verb_or_filler(name: Tokens, word_lists: Vocabulary) -> Tokens | None:
    for verb in word_lists.verbs:
        if name[: len(verb)] == verb:
            return name[len(verb) :]
        if verb[0] == "を" and name[-len(verb) :] == verb:  # Japanese puts the verb last
            return name[: -len(verb)]
    return name[1:] if name and name[0] in word_lists.fillers else None
