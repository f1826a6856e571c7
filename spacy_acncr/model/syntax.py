"""Sentence starts, tags, lemmas, arcs and entities, from the token vectors of one window."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .layers import FeatureEmbedding

_FEATURE_WIDTH, _HEAD_WIDTH, _ARC_WIDTH, _FARTHEST = 24, 48, 96, 24


@dataclass(frozen=True, kw_only=True)
class SyntaxSettings:
    """Saved beside the weights. Each list names the classes of one output."""

    analyses: Sequence[Sequence[str]]
    """Tag, part of speech and morphology. As one class, they cannot disagree."""
    lemma_edits: Sequence[tuple[bool, str, str]]
    """Whether the word keeps its capitals, an ending, and what takes its place."""
    relations: Sequence[str]
    """The first is that of a root."""
    entities: Sequence[str]
    width: int = 192
    blocks: int = 3


class SyntaxScores(NamedTuple):
    starts: Tensor  # [windows, tokens]
    analyses: Tensor  # [windows, tokens, analyses]
    lemma_edits: Tensor  # [windows, tokens, edits]
    entities: (
        Tensor  # [windows, tokens, 1 + 2 * entities]: outside, each as begun, each as going on
    )
    arcs: Tensor  # [windows, tokens, heads]; a root is its own head
    hidden: Tensor  # [windows, tokens, width]


class _Block(nn.Module):
    """A convolution for a word's neighbours, attention for the rest, and a feed-forward layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.neighbours = nn.Parameter(torch.randn(5, width) * 0.2)
        self.attend, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, x: Tensor, turns: Tensor, real: Tensor | None) -> Tensor:
        near = self.norms[0](x) if real is None else self.norms[0](x) * real[..., None]
        near = nn.functional.pad(near, (0, 0, 2, 2))
        for shift, weight in enumerate(self.neighbours):
            x = x.addcmul(near[:, shift : shift + x.shape[1]], weight)
        parts = self.attend(self.norms[1](x)).unflatten(2, (3, -1, _HEAD_WIDTH))
        query, key = _rotated(parts[:, :, :2], turns).permute(2, 0, 3, 1, 4)
        value = parts[:, :, 2].transpose(1, 2)
        if real is None:
            attended = nn.functional.scaled_dot_product_attention(query, key, value)
        else:  # on a CPU, the fused kernel's gradient is slow
            scores = (query * _HEAD_WIDTH**-0.5) @ key.mT
            attended = scores.add_(~real[:, None, None], alpha=-1e4).softmax(3) @ value
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.narrow(self.widen(self.norms[2](x)).relu())


def _rotated(x: Tensor, turns: Tensor) -> Tensor:
    """Rotary positions: each pair of dimensions turns with the token's place."""
    cosine, sine = turns.to(x.dtype)
    return (x * cosine).addcmul(x.roll(_HEAD_WIDTH // 2, -1), sine)


class SyntaxHeads(nn.Module):
    def __init__(self, settings: SyntaxSettings, inputs: int, feature_sizes: Sequence[int]) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.features = FeatureEmbedding(feature_sizes, _FEATURE_WIDTH)
        self.project = nn.Linear(inputs + len(feature_sizes) * _FEATURE_WIDTH, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(settings.blocks))
        self.norm = nn.LayerNorm(width)
        self._sizes = [1, len(settings.analyses), len(settings.lemma_edits)]
        self._sizes += [1 + 2 * len(settings.entities)]
        self.classes = nn.Linear(width, sum(self._sizes))
        self.arc_ends = nn.Linear(width, 2 * _ARC_WIDTH + 1)
        self.distances = nn.Parameter(torch.zeros(2 * _FARTHEST + 1))
        self.relation_ends = nn.Linear(width, 2 * _ARC_WIDTH)
        self.relation = nn.Linear(2 * _ARC_WIDTH, len(settings.relations))

    def forward(
        self, vectors: Tensor, features: Tensor, real: Tensor | None = None
    ) -> SyntaxScores:
        """Both are [windows, tokens, ...]. `real` is false for padding."""
        x = self.project(torch.cat([vectors, self.features.apart(features).to(vectors.dtype)], 2))
        places = torch.arange(x.shape[1], device=x.device)
        speeds = 200.0 ** -torch.linspace(0, 1, _HEAD_WIDTH // 2, device=x.device)
        angles = (places[:, None] * speeds)[:, None, None]
        turns = torch.stack([angles.cos().tile(2), torch.cat([-angles.sin(), angles.sin()], -1)])
        for block in self.blocks:
            x = block(x, turns, real)
        x = self.norm(x)
        starts, *classes = self.classes(x).split(self._sizes, 2)
        dependent, head, root = self.arc_ends(x).split([_ARC_WIDTH, _ARC_WIDTH, 1], 2)
        arcs = (dependent * _ARC_WIDTH**-0.5) @ head.mT
        arcs = (
            arcs
            + self.distances[(places - places[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST]
        )
        arcs.diagonal(0, 1, 2).copy_(root[..., 0])
        return SyntaxScores(starts[..., 0], *classes, arcs, x)  # type: ignore[call-arg]

    def relations(self, hidden: Tensor, heads: Tensor) -> Tensor:
        """[windows, tokens, relations]: for the arc from each token's head."""
        own, above = self.relation_ends(hidden).chunk(2, 2)
        above = above.gather(1, heads[..., None].expand_as(above))
        return self.relation(torch.cat([(own + above).relu(), own * above], 2))
