"""Span vectors and mention scores: Wang and Jin's eq. 1-2 and the first terms of eq. 4."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .layers import FeatureEmbedding, feed_forward, take
from .settings import Settings

ENTITY_TYPES = (
    "person", "place", "organization", "object", "event",
    "time", "substance", "animal", "plant", "abstract",
)  # fmt: skip
_SPARE_SPANS = 8
"""Kept beyond the ratio, since nearly every word of "She lost her keys" is a mention."""
UNLIKELY, NO_MENTION = -4.5, -3.0
"""With `prune`, a span is dropped whose logit for "corefers" is below the first, or whose two
logits are both below the second."""


class Spans(NamedTuple):
    """Every span of one window that could be a mention, in text order."""

    bounds: Tensor  # [spans, 2]; the end is exclusive
    heads: Tensor  # [spans]
    features: Tensor  # [spans, features]


class Mentions(NamedTuple):
    """The spans that were kept. Logit 0 is for "corefers", logit 1 for "is any mention"."""

    kept: Tensor  # [mentions]: rows of the Spans
    vectors: Tensor  # [mentions, span_width]
    logits: Tensor  # [mentions, 2]
    types: Tensor  # [mentions, entity types]
    cheap_logits: Tensor  # [spans, 2]
    singletons: Tensor  # rows of the Spans that were dropped, but are mentions


class SpanScorer(nn.Module):
    """Scores every span cheaply, then builds vectors for the best and scores them again."""

    def __init__(
        self, settings: Settings, width: int, token_sizes: Sequence[int], span_sizes: Sequence[int]
    ) -> None:
        super().__init__()
        self.ratio = settings.spans_per_token
        self.max_width = settings.max_width
        hidden, feature = settings.hidden_width, settings.feature_width
        self.dropout = nn.Dropout()
        self.token_features = FeatureEmbedding(token_sizes, feature, scale=0.5)
        width += len(token_sizes) * feature

        self.cheap_edges = nn.Linear(width, 2 * hidden)
        self.cheap_features = FeatureEmbedding(span_sizes, hidden)
        self.cheap_output = nn.Linear(hidden, 2)
        nn.init.constant_(self.cheap_output.bias, -4.0)

        self.attention = nn.Linear(width, 1)
        self.head_bias = nn.Parameter(torch.full((1,), 2.0))
        self.span_features = FeatureEmbedding(span_sizes, feature, scale=0.5)
        self.project = nn.Linear(3 * width + len(span_sizes) * feature, settings.span_width)
        self.norm = nn.LayerNorm(settings.span_width)
        self.mention = feed_forward(settings.span_width, hidden, 2 + len(ENTITY_TYPES))

    def forward(
        self,
        vectors: Tensor,  # [tokens, width]
        token_features: Tensor,  # [tokens, features]
        spans: Spans,
        required: Tensor,  # [any]: rows of `spans` to keep whatever they score
        *,
        search: bool = True,
        prune: bool = True,
    ) -> Mentions:
        tokens = torch.cat([self.dropout(vectors), self.token_features.apart(token_features)], 1)
        first, last = spans.bounds[:, 0], spans.bounds[:, 1] - 1
        edges = self.cheap_edges(tokens).view(2 * len(tokens), -1)  # as a start, as an end, ...
        hidden = self.cheap_features.plus(
            spans.features, edges, torch.stack([2 * first, 2 * last + 1], 1)
        )
        cheap = self.cheap_output(hidden.relu_())

        count = min(len(cheap), math.ceil(self.ratio * len(tokens)) + _SPARE_SPANS)
        likelihood, best = cheap.detach().logsumexp(1).topk(count * search)
        if prune:
            best = best[likelihood > NO_MENTION]
        kept = torch.cat([best, required]).unique()
        first, last = first[kept], last[kept]

        positions = torch.arange(len(tokens), device=tokens.device)
        attention = self.attention(tokens).T + self.head_bias * (
            positions == spans.heads[kept, None]
        )
        outside = (positions < first[:, None]) | (positions > last[:, None])
        head = attention.masked_fill(outside, -math.inf).softmax(1) @ tokens
        features = self.span_features.apart(spans.features[kept])
        joined = torch.cat([take(tokens, first), take(tokens, last), head, features], 1)
        span_vectors = self.norm(self.project(joined))

        output = self.mention(span_vectors)
        logits = cheap[kept] + output[:, :2]
        likely = (logits[:, 0] > UNLIKELY) & (logits.amax(1) > NO_MENTION)
        stays = likely | torch.isin(kept, required) | (not prune)
        singletons, types = kept[~stays & (logits[:, 1] >= 0)], output[stays, 2:]
        return Mentions(kept[stays], span_vectors[stays], logits[stays], types, cheap, singletons)
