"""Pair scores: the bracket of Wang and Jin's eq. 4, then a closer look at the best pairs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .layers import FeatureEmbedding, take
from .settings import Settings

NEUTRAL_FEATURES = 6
"""Salience, compatibility, their product, and three flags for which of them apply."""


class PairScorer(nn.Module):
    def __init__(self, settings: Settings, pair_sizes: Sequence[int], genres: int) -> None:
        super().__init__()
        span, hidden, feature = settings.span_width, settings.hidden_width, settings.feature_width
        self.dropout = nn.Dropout()
        self.reduce = nn.Sequential(nn.Linear(span, hidden), nn.GELU())
        self.biaffine = nn.Linear(hidden, hidden, bias=False)
        nn.init.normal_(self.biaffine.weight, std=0.01)
        self.anaphoricity = nn.Sequential(nn.Linear(span, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.coarse_features = FeatureEmbedding(pair_sizes, 1, scale=0.0)

        self.as_anaphor = nn.Linear(span, 2 * hidden)
        self.as_antecedent = nn.Linear(span, 2 * hidden)
        self.fine_features = FeatureEmbedding(pair_sizes, feature, scale=0.5)
        self.genre = FeatureEmbedding([genres], feature, scale=0.1)
        self.mix = nn.Linear(hidden + len(pair_sizes) * feature, hidden, bias=False)
        self.mix_genre = nn.Linear(feature, hidden, bias=False)
        self.mix_neutral = nn.Linear(NEUTRAL_FEATURES, hidden, bias=False)
        self.neutral = nn.Parameter(torch.zeros(NEUTRAL_FEATURES))
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(), nn.Linear(hidden, 1))

    def coarse(
        self, vectors: Tensor, scores: Tensor, rows: Tensor, others: Tensor, features: Tensor
    ) -> Tensor:
        """[rows, others]: both mention scores + biaffine + anaphoricity + feature weights.

        `others` has a list of mentions for each of the mentions `rows`.
        """
        used, column = others.unique(return_inverse=True)
        anaphors = self.dropout(vectors[rows])
        keys = self.reduce(self.dropout(vectors[used]))
        biaffine = (self.biaffine(self.reduce(anaphors)) @ keys.T).gather(1, column)
        mentions = scores[rows, None] + take(scores, others)
        # A lone weight moves by one learning rate per step, too slowly for a few epochs.
        weights = 8 * self.coarse_features(features).squeeze(2)
        return mentions + biaffine + self.anaphoricity(anaphors) + weights

    def fine(
        self,
        vectors: Tensor,
        rows: Tensor,
        others: Tensor,
        features: Tensor,  # [pairs, features]
        neutral: Tensor,  # [pairs, NEUTRAL_FEATURES]
        genre: Tensor,  # [1, 1]
    ) -> Tensor:
        """[pairs]: what to add to the coarse score of each mention in `rows` with its other."""
        sides = []
        for layer, mentions in ((self.as_anaphor, rows), (self.as_antecedent, others)):
            used, position = mentions.unique(return_inverse=True)
            sides.append(take(layer(self.dropout(vectors[used])), position).chunk(2, dim=1))
        (own, query), (other, key) = sides
        pair = self.mix(torch.cat([query * key, self.fine_features.apart(features)], 1))
        hidden = own + other + pair + self.mix_genre(self.genre(genre)) + self.mix_neutral(neutral)
        return self.output(hidden).squeeze(1) + 8 * neutral @ self.neutral
