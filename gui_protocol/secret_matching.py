"""Finds a secret in text: verbatim, escaped, in base64, truncated, or as OCR misreads it."""

import base64
import html
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import unquote

type Span = tuple[int, int]

_MIN_DISTINCTIVE_LENGTH = 6
_MAX_WORD_LENGTH = 8  # a run of letters up to this length is assumed to be an ordinary word
_MIN_UNBOUNDED_LENGTH = 8  # a shorter secret, or a number or a word, matches only as a whole token
_MIN_PREFIX_LENGTH = 4
_FRAGMENT_LENGTH = 16  # a part of this length matches anywhere
_CONTROL_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


def _decode_backslash(escape: str) -> str:
    if len(escape) > 2:
        return bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be", "replace")
    return _CONTROL_ESCAPES.get(escape[1], escape[1])


_DECODERS: list[tuple[re.Pattern[str], Callable[[str], str]]] = [
    (re.compile(r"\\u[dD][89abAB][\da-fA-F]{2}\\u[\da-fA-F]{4}|\\u[\da-fA-F]{4}|\\.", re.ASCII), _decode_backslash),
    (re.compile(r"%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[\da-f]{2}", re.IGNORECASE), unquote),
    (re.compile(r"&#?\w{2,8};"), html.unescape),
    (re.compile(r"\s{2,}"), lambda whitespace: " "),
]


def is_distinctive(value: str) -> bool:
    """Returns False if `value` could be ordinary screen text: it is short, or a short word."""
    return len(value.strip()) >= _MIN_DISTINCTIVE_LENGTH and not (value.isalpha() and len(value) <= _MAX_WORD_LENGTH)


def find_secret_spans(text: str, secret: str) -> Iterator[Span]:
    """`secret` must be distinctive. Matching ignores case, because CSS can transform it."""
    for view, offsets in _build_views(text):
        for form in _build_forms(secret):
            for start, end in _find_form(view, form):
                yield offsets[start], offsets[end]


def find_misread_span(text: str, secret: str) -> Span | None:
    """Returns the part of the OCR result `text` that resembles `secret`, or a clipped part of it."""
    from rapidfuzz import fuzz

    folded_text, folded_secret = _fold_text(text), _fold_text(secret)
    if not is_distinctive(text) or not (match := fuzz.partial_ratio_alignment(folded_secret, folded_text)):
        return None
    fragment = folded_text[match.dest_start : match.dest_end].strip(" .,:;?!*")
    is_ordinary = fragment.replace(" ", "").isalpha() or fragment.isdigit()
    if not is_distinctive(fragment) or match.score < (90 if is_ordinary else 75):
        return None
    # Extends to whole words, because OCR may have inserted characters.
    end = folded_text.find(" ", match.dest_end - 1)
    return folded_text.rfind(" ", 0, match.dest_start + 1) + 1, end if end >= 0 else len(text)


def _find_form(view: str, form: str) -> Iterator[Span]:
    is_bounded = len(form) < _MIN_UNBOUNDED_LENGTH or form.isdigit() or form.isalpha()
    anchors = {0, len(form) - _MIN_PREFIX_LENGTH, *range(0, len(form) - _MIN_PREFIX_LENGTH, _FRAGMENT_LENGTH // 2)}
    for anchor in anchors:
        position = -1
        while (position := view.find(form[anchor : anchor + _MIN_PREFIX_LENGTH], position + 1)) >= 0:
            before = view[max(0, position - anchor) : position]
            start = position - len(os.path.commonprefix([before[::-1], form[:anchor][::-1]]))  # noqa: RUF071
            end = position + len(os.path.commonprefix([view[position : position + len(form)], form[anchor:]]))  # noqa: RUF071
            fragment, following = view[start:end], view[end : end + 3]
            if len(fragment) >= _FRAGMENT_LENGTH:
                yield start, end
            elif fragment == form:
                if not (is_bounded and (view[start - 1 : start].isalnum() or following[:1].isalnum())):
                    yield start, end
            elif _is_truncation(view[max(0, start - 3) : start], fragment, following, form):
                yield start, end


def _is_truncation(preceding: str, fragment: str, following: str, form: str) -> bool:
    """An ordinary word counts only if it is all that precedes an ellipsis, as "Forgot password" is not truncated."""
    if form.startswith(fragment):
        has_ellipsis = following.startswith(("…", "..."))
        if is_distinctive(fragment):
            return has_ellipsis or following[:1] in ("", '"')
        return has_ellipsis and not re.search(r"\w ?$", preceding)
    return preceding.endswith(("…", "...")) and (form.endswith(fragment) or is_distinctive(fragment))


@lru_cache(maxsize=1024)
def _build_forms(secret: str) -> set[str]:
    """Returns `secret`, and the characters of its base64 form that do not depend on the bytes around it."""
    forms = {secret.strip(), " ".join(secret.split())}
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + secret.encode()).decode()
        stable = encoded[-(-shift * 8 // 6) : (shift + len(secret.encode())) * 8 // 6]
        forms |= {stable, stable.replace("+", "-").replace("/", "_")}
    return set(map(_fold_text, forms))


@lru_cache(maxsize=1)
def _build_views(text: str) -> list[tuple[str, Sequence[int]]]:
    """Returns `text` with up to two layers of escapes decoded, each with the offset in `text` of every character."""
    views: dict[str, Sequence[int]] = {text: range(len(text) + 1)}
    for _ in range(2):
        for view, offsets in list(views.items()):
            for pattern, decode in _DECODERS:
                if pattern.search(view):
                    views.setdefault(*_decode_view(view, offsets, pattern, decode))
    return [(_fold_text(view), offsets) for view, offsets in views.items()]


def _decode_view(
    view: str, offsets: Sequence[int], pattern: re.Pattern[str], decode: Callable[[str], str]
) -> tuple[str, list[int]]:
    parts, decoded_offsets, position = [], list[int](), 0
    for match in pattern.finditer(view):
        parts += [view[position : match.start()], decoded := decode(match[0])]
        decoded_offsets += [*offsets[position : match.start()], *[offsets[match.start()]] * len(decoded)]
        position = match.end()
    return "".join(parts) + view[position:], [*decoded_offsets, *offsets[position:]]


def _fold_text(text: str) -> str:
    """Keeps the length. A form encodes a space as "+", and "İ" is the only letter whose lower case is longer."""
    return re.sub(r"[\s+]", " ", text.replace("İ", "i").lower())
