"""Distills a multilingual sentence encoder into a table of word embeddings."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from grounding.language.concepts import load_concepts
from grounding.language.tokenization import is_cjk, load_vocabulary, tokenize_text
from grounding.optional_dependencies import require_package

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"  # used only for its vocabulary of whole English words
_DIMENSIONS = 128
_BATCH_SIZE = 256


def distill_embeddings(output_directory: Path, on_progress: Callable[[float], None] = lambda fraction: None) -> int:
    """Write words.npz to `output_directory` and return its word count."""
    require_package("transformers", "Distilling word vectors", "torch")
    from transformers import AutoModel, AutoTokenizer

    tokenizer, teacher = AutoTokenizer.from_pretrained(TEACHER), AutoModel.from_pretrained(TEACHER).eval()
    terms = {w for w in AutoTokenizer.from_pretrained(_ENGLISH_MODEL).get_vocab() if re.fullmatch("[a-z]{2,}", w)}
    terms |= {p for piece in tokenizer.get_vocab() if (p := piece.lstrip("▁")) and all(map(is_cjk, p)) and len(p) < 7}
    for concept in load_concepts().values():
        terms |= {
            word
            for phrase in (*concept.english, *concept.icon_names)
            for word in tokenize_text(phrase)
            if word.isalpha()
        }
        terms |= {phrase for phrase in concept.chinese if len(phrase) < 4 and all(map(is_cjk, phrase))}
    word_list = sorted(terms | load_vocabulary().generic, key=lambda word: (len(tokenizer.tokenize(word)), word))

    parts = []
    with torch.inference_mode():
        for start in range(0, len(word_list), _BATCH_SIZE):
            batch = tokenizer(word_list[start : start + _BATCH_SIZE], padding=True, return_tensors="pt")
            parts.append((teacher(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
            on_progress(start / len(word_list))
    vectors = torch.nn.functional.normalize(torch.cat(parts)).numpy()
    # Subtract each script's mean vector, which encodes the script and no semantics.
    is_latin = np.array([word.isascii() for word in word_list])
    for script_mask in (is_latin, ~is_latin):
        vectors[script_mask] -= vectors[script_mask].mean(0)
    eigenvalues, eigenvectors = np.linalg.eigh(vectors.T @ vectors)
    # Partial whitening keeps the largest components from dominating the similarity.
    reduced = vectors @ eigenvectors[:, -_DIMENSIONS:] / eigenvalues[-_DIMENSIONS:] ** 0.25
    table = np.rint(reduced / np.abs(reduced).max(1, keepdims=True) * 31).astype(np.int8)
    output_directory.mkdir(parents=True, exist_ok=True)
    encoded_words = np.frombuffer("\n".join(word_list).encode(), np.uint8)
    np.savez_compressed(output_directory / "words.npz", words=encoded_words, vectors=table)
    return len(word_list)
