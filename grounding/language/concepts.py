"""The icon concepts and their synonyms, from words/concepts.txt."""

import re
from dataclasses import dataclass
from functools import cache

from grounding.language.tokenization import WORDS_DIRECTORY

# Prefixes and suffixes of an icon's name that identify its style, size or toolkit, and not its picture.
_STYLE_AFFIX = re.compile(
    r"^(baseline|round|sharp|twotone|outline|bxs?|gtk|stock|gnome|gimp|xfce|xfsm|kdenlive|brand|logo|file-type|ios|md"
    r"|circle|square)-"
    r"|-(outlined?|filled|fill|regular|bold|thin|light|duotone|rounded|sharp|twotone|line|solid|alt|variant|icon|color"
    r"|dark|o|f|lg|sm|md|small|large|logo|symbolic|ltr|original|plain|one|two|simple|circle|square"
    r"|[1-9]|0[1-9]|[1-4][0-9])$"
)


@dataclass(frozen=True)
class Concept:
    name: str
    icon_names: tuple[str, ...]
    english: tuple[str, ...]
    """The English phrases, starting with `name`."""
    chinese: tuple[str, ...]


@cache
def load_concepts() -> dict[str, Concept]:
    table = {}
    for line in (WORDS_DIRECTORY / "concepts.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            name, icons, english, chinese = (part.strip() for part in line.split("|"))
            table[name] = Concept(name, tuple(icons.split()), (name, *_split_phrases(english)), _split_phrases(chinese))
    return table


def resolve_icon_name(icon_name: str, set_name: str = "") -> tuple[str, str]:
    """Return `icon_name` without its style affixes, and the name of the concept that it depicts, or ""."""
    concept_names = _index_icon_names()
    name = re.sub(r"[_ ]+", "-", icon_name.lower())
    while True:
        keys = (f"{set_name}:{name}".replace("-", ""), name.replace("-", ""), _sort_words(name))
        concept_name = next(filter(None, map(concept_names.get, keys)), "")
        if concept_name or (stripped := _STYLE_AFFIX.sub("", name, count=1)) == name:
            return name, concept_name
        name = stripped


@cache
def _index_icon_names() -> dict[str, str]:
    """Index each icon name without hyphens ("zoomin") and with sorted words ("in zoom"), as icon sets vary in both."""
    concepts = [concept for concept in load_concepts().values() if concept.icon_names]
    pairs = [(concept.name.replace(" ", "-"), concept.name) for concept in concepts]
    pairs += [(icon_name, concept.name) for concept in concepts for icon_name in concept.icon_names]
    return {key: concept for name, concept in pairs for key in (_sort_words(name), name.replace("-", ""))}


def _sort_words(icon_name: str) -> str:
    return " ".join(sorted(icon_name.split("-")))


def _split_phrases(phrases: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in phrases.split(",") if phrase.strip())
