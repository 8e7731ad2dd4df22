"""Loads a pretrained multilingual encoder, with its vocabulary reduced to what screens and instructions need."""

import json
from collections import Counter
from collections.abc import Iterable

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from grounding.errors import GroundingError
from grounding.language.embeddings import list_english_words
from grounding.locator.ranker.network import Network, RankerConfig

_TOKEN_COUNT = 36_000
_SPECIAL_TOKEN_COUNT, _UNKNOWN_TOKEN = 4, 3
_LAYER_PARTS = {
    "output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expansion": "intermediate.dense",
    "contraction": "output.dense",
    "output_norm": "output.LayerNorm",
}


def _create_tokenizer(vocabulary: list[tuple[str, float]]) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(vocabulary, _UNKNOWN_TOKEN, byte_fallback=False))
    steps = [normalizers.NFKC(), normalizers.Lowercase(), normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def _select_tokens(vocabulary: list[tuple[str, float]], texts: Iterable[str]) -> list[int]:
    """Prefer the tokens of `texts` and of English words, then those that were frequent in pretraining."""
    encodings = _create_tokenizer(vocabulary).encode_batch([*texts, *list_english_words()])
    counts = Counter(token for encoding in encodings for token in encoding.ids)
    tokens = [token for token, (piece, _) in enumerate(vocabulary) if piece == piece.lower()]
    tokens.sort(key=lambda token: (token >= _SPECIAL_TOKEN_COUNT, token not in counts, -vocabulary[token][1]))
    return sorted(tokens[:_TOKEN_COUNT])


def load_pretrained(
    model_name: str, texts: Iterable[str], feature_count: int, is_joint: bool
) -> tuple[Network, Tokenizer]:
    """`model_name` is a BERT model with a Unigram tokenizer. Unless `is_joint`, the encoder is frozen."""
    from transformers import AutoModel, AutoTokenizer

    source = AutoModel.from_pretrained(model_name)
    serialized = json.loads(AutoTokenizer.from_pretrained(model_name).backend_tokenizer.to_str())
    if source.config.model_type != "bert" or serialized["model"]["type"] != "Unigram":
        raise GroundingError(f"encoder={model_name!r} must be a BERT model with a Unigram tokenizer.")
    vocabulary = [(piece, score) for piece, score in serialized["model"]["vocab"]]
    tokens = _select_tokens(vocabulary, texts)
    sizes = source.config.hidden_size, source.config.num_attention_heads, source.config.num_hidden_layers
    first_joint_layer = sizes[-1] // 4 if is_joint else sizes[-1]
    network = Network(RankerConfig(len(tokens), feature_count, *sizes, first_joint_layer))
    network.encoder.requires_grad_(is_joint)
    weights = source.state_dict()
    embeddings = weights["embeddings.word_embeddings.weight"][tokens]
    scales = embeddings.abs().amax(1, keepdim=True).clamp(min=1e-6) / 127
    positions = weights["embeddings.position_embeddings.weight"]
    state = network.encoder.state_dict() | {
        "token_embeddings": (embeddings / scales).round().to(torch.int8),
        "token_scales": scales,
        "positions.weight": positions[: network.encoder.positions.num_embeddings]
        + weights["embeddings.token_type_embeddings.weight"][0],
    }
    for suffix in ("weight", "bias"):
        state[f"norm.{suffix}"] = weights[f"embeddings.LayerNorm.{suffix}"]
        for index in range(len(network.encoder.layers)):
            prefix = f"encoder.layer.{index}"
            parts = [weights[f"{prefix}.attention.self.{part}.{suffix}"] for part in ("query", "key", "value")]
            state[f"layers.{index}.projection.{suffix}"] = torch.cat(parts)
            for name, source_name in _LAYER_PARTS.items():
                state[f"layers.{index}.{name}.{suffix}"] = weights[f"{prefix}.{source_name}.{suffix}"]
    network.encoder.load_state_dict(state)
    return network, _create_tokenizer([vocabulary[token] for token in tokens])
