"""Exact matching of a phrase against an element's text, placeholder or value."""

import re
from functools import lru_cache

from grounding.element import INPUT_KINDS, TOGGLE_KINDS, Element
from grounding.language.scripts import CYRILLIC, GREEK, convert_homoglyph_words
from grounding.language.tokenization import PhraseInterpretation, Tokens, tokenize_text

_SUFFIX = re.compile(r"\s*[(（][^()（）]*[)）]\W*$")  # "Inbox (3)", "文件(F)"
_I_OR_L = re.compile(r"\bl(?=[^aeiouy\W])|(?<=[A-Z])l\b|(?<=[a-z])I")  # identical glyphs: "lnbox", "OpenAl"
_HOMOGLYPHS = str.maketrans("oil", "011")
# Vision reports links, tabs and menu items as text, and a flat button as text or an icon.
_SIMILAR_KINDS = {
    "button": {"text", "icon", "link", "tab", "menuitem"},
    "link": {"text", "button"},
    "tab": {"text", "button", "link"},
    "menuitem": {"text", "button", "link", "select", "option", "icon"},
    "option": {"text", "menuitem", "button", *TOGGLE_KINDS},
    "select": {"button", "field"},
    "checkbox": set(TOGGLE_KINDS),
    "radio": set(TOGGLE_KINDS),
    "switch": set(TOGGLE_KINDS),
    "icon": {"button", "image", "link"},
}


def score_role(kind: str, kinds: frozenset[str]) -> float:
    if not kinds or kind in kinds:
        return 1
    return 0.5 if any(kind in _SIMILAR_KINDS.get(expected, ()) for expected in kinds) else 0


def score_exact_match(
    element: Element, variants: list[PhraseInterpretation], is_label: bool, is_filtered: bool
) -> float:
    """Return 0 if no variant names `element`, else 1 minus penalties for trimming, role and name source."""
    # A control outranks a heading, label or icon with the same text.
    kind_penalty = 0.01 if element.kind in ("text", "image", "icon") else 0
    penalty = 0.02 if is_label else 0.018 if element.is_icon_image else kind_penalty
    names = _get_name_penalties(element.text, element.placeholder, element.value)
    for trim_count, variant in enumerate(variants):
        if variant.name and _join_name(variant.name) in names and (role := score_role(element.kind, variant.kinds)):
            return 1 - names[_join_name(variant.name)] - penalty - 0.025 * min(trim_count, 4) - 0.05 * (1 - role)

    variant = variants[-1]
    role = score_role(element.kind, variant.kinds)
    is_kind_requested = role == 1 and (is_filtered or bool(variant.kinds))
    if not variant.name:  # "the checkbox"
        is_control = element.kind in (*INPUT_KINDS, *TOGGLE_KINDS, "slider")
        return 0.6 if is_kind_requested and variant.kinds and is_control else 0
    # A partial label matches a form control only: "Delete" never matches the button "Delete all".
    if element.kind in INPUT_KINDS + TOGGLE_KINDS and role and (is_kind_requested or len(variant.name) > 2):
        label, length = tokenize_text(element.text), len(variant.name)
        return 0.7 * any(label[start : start + length] == variant.name for start in range(len(label)))
    return 0


def is_homoglyph_match(element: Element, variants: list[PhraseInterpretation]) -> bool:
    """Return whether a variant differs from `element.text` only by homoglyphs, as "b2O" does from "b20"."""
    name = tokenize_text(element.text)
    return any(
        _fold_homoglyphs(v.name) == _fold_homoglyphs(name) and _join_name(v.name) != _join_name(name) for v in variants
    )


@lru_cache(maxsize=50_000)
def _fold_homoglyphs(name: Tokens) -> str:
    return _join_name(name).replace(" ", "").translate(_HOMOGLYPHS)


@lru_cache(maxsize=20_000)
def _get_name_penalties(text: str, placeholder: str | None, value: str | None) -> dict[str, float]:
    """Map each name that matches an element to its score penalty."""
    swapped = _I_OR_L.sub(lambda match: "I" if match[0] == "l" else "l", text)
    names = ((value, 0.06), (placeholder, 0.03), (_SUFFIX.sub("", text), 0.03), (swapped, 0.03), (text, 0.0))
    # OCR reads a Cyrillic or Greek word as Latin if its glyphs are identical, as in "ОК".
    converted = [(convert_homoglyph_words(text, script), 0.03) for script in (CYRILLIC, GREEK) if len(text) < 30]
    return {_join_name(tokenize_text(name)): penalty for name, penalty in (*converted, *names) if name}


@lru_cache(maxsize=50_000)
def _join_name(name: Tokens) -> str:
    """Join the tokens with spaces only between digits, since OCR inserts and drops spaces."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(name))
