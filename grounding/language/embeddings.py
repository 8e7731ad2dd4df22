"""Word embeddings in one space for English, Chinese and Japanese, distilled from a sentence encoder."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from grounding.language.tokenization import Tokens, is_cjk, load_vocabulary
from grounding.weights import find_weights_file

type Vectors = NDArray[np.float32]
_MAX_CJK_LENGTH = 8  # characters
_SUFFIX_RULES = (("ies", "y"), ("s", ""), ("es", ""), ("ing", "e"), ("ing", ""), ("ed", "e"), ("ed", ""))


@cache
def _load_table() -> tuple[dict[str, int], NDArray[np.int8]]:
    with np.load(find_weights_file("words.npz")) as archive:
        tokens = archive["words"].tobytes().decode().split("\n")
        return {token: row for row, token in enumerate(tokens)}, archive["vectors"]


def list_english_words() -> list[str]:
    """Return the ASCII words. The encoder's single-token words, which are the most frequent, come first."""
    return [word for word in _load_table()[0] if word.isascii()]


def get_embedding_size() -> int:
    return int(_load_table()[1].shape[1])


@lru_cache(maxsize=50_000)
def segment_terms(tokens: Tokens) -> Tokens:
    """Return `tokens` with runs of CJK characters joined into the longest words of the embedding table."""
    rows, joined, start = _load_table()[0], [], 0
    while start < len(tokens):
        length = 1
        if is_cjk(tokens[start]):
            length = next((n for n in range(_MAX_CJK_LENGTH, 1, -1) if "".join(tokens[start : start + n]) in rows), 1)
        joined.append("".join(tokens[start : start + length]))
        start += length
    return tuple(joined)


@lru_cache(maxsize=50_000)
def stem_term(term: str) -> str:
    """Remove an inflection suffix if the result is in the embedding table: "sharing" becomes "share"."""
    rows = _load_table()[0]
    for suffix, replacement in _SUFFIX_RULES:
        base = term.removesuffix(suffix) + replacement
        if term.endswith(suffix) and not term.endswith("ss") and len(base) > 2 and base in rows and term != "news":
            return stem_term(base) if suffix == "s" else base
    return term


def embed_terms(tokens: Sequence[str]) -> Vectors:
    """Return a unit vector for each token, or a zero vector for an unknown one."""
    rows, table = _load_table()
    indices = np.array([rows.get(word, rows.get(stem_term(word), -1)) for word in tokens], int)
    return normalize_vectors(table[indices].astype(np.float32) * (indices >= 0)[:, None])


def get_term_weight(term: str) -> float:
    word_lists = load_vocabulary()
    if term in word_lists.fillers or term in word_lists.stop_words:
        return 0.1
    return 0.4 if stem_term(term) in word_lists.generic else 1.0


def embed_phrase(tokens: Tokens) -> Vectors:
    phrase_terms = segment_terms(tokens)
    return normalize_vectors(
        np.array([get_term_weight(term) for term in phrase_terms], np.float32) @ embed_terms(phrase_terms)
    )


def normalize_vectors(vectors: NDArray[np.floating]) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6), np.float32)
