"""A text encoder over the phrase and the candidates, then a transformer over the candidates and their geometry."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from grounding.locator.ranker.inputs import KINDS, STATIC_COLUMN_COUNT

MASKED_LOGIT = -1e4
_MAX_POSITION_COUNT = 64
_CONTEXT_WIDTH, _CONTEXT_HEAD_COUNT, _CONTEXT_LAYER_COUNT = 128, 8, 3
_PAIR_COLUMN_COUNT = 15
_FEATURE_DROPOUT = 0.05  # of examples, which must then be ranked by their texts alone


@dataclass(frozen=True)
class RankerConfig:
    token_count: int
    feature_count: int
    width: int
    head_count: int
    layer_count: int
    first_joint_layer: int
    """From this layer on, a candidate's text attends to the phrase. With `layer_count`, it never does."""


class _Layer(nn.Module):
    """A post-normalization transformer layer, as in BERT."""

    def __init__(self, width: int, head_count: int) -> None:
        super().__init__()
        self.head_count = head_count
        self.projection, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expansion, self.contraction = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.attention_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.projection(states).unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
        attended = (
            attended.transpose(1, 2).clone(memory_format=torch.contiguous_format).flatten(2)
        )  # a view fails to export
        states = self.attention_norm(states + self.output(attended))
        expanded = functional.gelu(self.expansion(states))
        return self.output_norm(states + self.contraction(expanded))  # type: ignore[no-any-return]


class TextEncoder(nn.Module):
    """The token embeddings are frozen, in 8-bit integers."""

    token_embeddings: Tensor
    token_scales: Tensor

    def __init__(self, config: RankerConfig) -> None:
        super().__init__()
        self.first_joint_layer = config.first_joint_layer
        self.register_buffer("token_embeddings", torch.zeros(config.token_count, config.width, dtype=torch.int8))
        self.register_buffer("token_scales", torch.zeros(config.token_count, 1))
        self.positions = nn.Embedding(_MAX_POSITION_COUNT, config.width)
        self.kinds = nn.Embedding.from_pretrained(torch.zeros(len(KINDS), config.width), freeze=False)  # type: ignore[no-untyped-call]
        self.norm = nn.LayerNorm(config.width)
        self.layers = nn.ModuleList(_Layer(config.width, config.head_count) for _ in range(config.layer_count))

    def forward(self, tokens: Tensor) -> Tensor:
        ids, positions, texts, kinds = tokens.unbind(2)
        embeddings = functional.embedding(ids, self.token_embeddings).float() * functional.embedding(
            ids, self.token_scales
        )
        states = self.norm(embeddings + self.positions(positions) + self.kinds(kinds))
        is_same_text = texts[:, None, :, None] == texts[:, None, None, :]
        separate = torch.where(is_same_text, 0, MASKED_LOGIT)
        joint = torch.where(is_same_text | (texts == 0)[:, None, None, :], 0, MASKED_LOGIT)
        for index, layer in enumerate(self.layers):
            states = layer(states, joint if index >= self.first_joint_layer else separate)
        return states  # type: ignore[no-any-return]


class Network(nn.Module):
    """Maps batches of `RankerInputs`, padded with text index -1, to the logits of no match and of each candidate."""

    def __init__(self, config: RankerConfig) -> None:
        super().__init__()
        width = _CONTEXT_WIDTH
        self.encoder = TextEncoder(config)
        self.phrase = nn.Linear(config.width, width)
        self.text = nn.Linear(2 * config.width, width)
        self.kinds = nn.Linear(len(KINDS), width)
        column_count = STATIC_COLUMN_COUNT + config.feature_count + 4
        self.columns = nn.Sequential(nn.Linear(column_count, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        bias_count = _CONTEXT_LAYER_COUNT * _CONTEXT_HEAD_COUNT
        self.pairs = nn.Sequential(nn.Linear(_PAIR_COLUMN_COUNT, 48), nn.ReLU(), nn.Linear(48, bias_count))
        self.layers = nn.ModuleList(_Layer(width, _CONTEXT_HEAD_COUNT) for _ in range(_CONTEXT_LAYER_COUNT))
        self.output = nn.Linear(width, 1)
        nn.init.zeros_(self.output.weight)  # training starts from the ranking of `skip`
        self.skip = nn.Parameter(torch.tensor([0.6, 4.0]))  # the weights of the linear logit and of the cosine

    def forward(self, tokens: Tensor, candidates: Tensor) -> Tensor:
        states = self.encoder(tokens).float()
        with torch.autocast(states.device.type, enabled=False):
            membership = (functional.pad(candidates[..., 0], (1, 0))[:, :, None] == tokens[:, None, :, 2]).float()
            means = membership @ states / membership.sum(2, keepdim=True).clamp(min=1)
            is_start = membership[:, 1:] * ((tokens[..., 1] == 0) & (tokens[..., 2] > 0))[:, None]
            kinds = is_start @ (tokens[..., 3:] == torch.arange(len(KINDS), device=tokens.device)).float()
            return self.score_candidates(means, kinds, candidates)

    def score_candidates(self, means: Tensor, kinds: Tensor, candidates: Tensor) -> Tensor:
        """`means` has the mean state of the phrase, then of each candidate. `kinds` is one-hot."""
        texts, logits, boxes, static = candidates[..., 0], candidates[..., 1], candidates[..., 2:6], candidates[..., 6:]
        static, features = static[..., :STATIC_COLUMN_COUNT], static[..., STATIC_COLUMN_COUNT:]
        is_padding = functional.pad(texts, (1, 0)) < 0
        units = functional.normalize(means, dim=2)
        products = units[:, 1:] * units[:, :1]
        cosines = products.sum(2)
        is_kept = torch.ones_like(logits[:, :1])
        if self.training:
            is_kept = (torch.rand_like(is_kept) > _FEATURE_DROPOUT).float()
        logits = logits * is_kept
        scalars = torch.stack([logits / 4, (logits - logits[:, :1]) / 4, 2 * cosines, is_kept.expand_as(logits)], 2)
        nodes = self.text(torch.cat([means[:, 1:], products * 100], 2)) + self.kinds(kinds)
        nodes = nodes + self.columns(torch.cat([static, 2 * features * is_kept[:, :, None], scalars], 2))
        nodes = torch.cat([self.phrase(means[:, :1]), nodes], 1)
        biases = functional.pad(4 * self.pairs(_compute_pair_columns(boxes, texts)).permute(0, 3, 1, 2), (1, 0, 1, 0))
        biases = biases + torch.where(is_padding, MASKED_LOGIT, 0)[:, None, None, :]
        for layer, bias in zip(self.layers, biases.chunk(_CONTEXT_LAYER_COUNT, 1), strict=True):
            nodes = layer(nodes, bias)
        skip = self.skip[0] * logits + self.skip[1] * (cosines - 0.5)
        return (self.output(nodes)[..., 0] + functional.pad(skip, (1, 0))).masked_fill(is_padding, MASKED_LOGIT)  # type: ignore[no-any-return]


def _compute_pair_columns(boxes: Tensor, texts: Tensor) -> Tensor:
    """Return (batch, candidates, candidates, `_PAIR_COLUMN_COUNT`): the position of each box relative to each other."""
    first, second = boxes[:, :, None], boxes[:, None]
    edges = second - first
    offsets = (edges[..., :2] + edges[..., 2:]) / 2
    gaps = torch.maximum(second[..., :2] - first[..., 2:], first[..., :2] - second[..., 2:])
    distances = torch.cat([offsets.abs(), edges[..., :1].abs(), gaps.clamp(min=0)], 3)
    signs = torch.tanh(2 * offsets)
    is_same_text = (texts[:, :, None] == texts[:, None])[..., None]
    is_same_box = edges.abs().sum(3, keepdim=True) == 0
    flags = torch.cat([gaps < 0, is_same_text, is_same_box], 3).float()
    return torch.cat(
        [torch.log(1 + distances) / 2, signs, flags, signs * flags[..., :2].flip(3), torch.exp(-distances[..., 1:3])], 3
    )
