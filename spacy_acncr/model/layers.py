"""Small layers that the steps of the model share."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn


class FeatureEmbedding(nn.Module):
    """Embeds a row of categorical features as the sum of one vector for each."""

    offsets: Tensor

    def __init__(self, sizes: Sequence[int], width: int, scale: float = 0.1) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(sum(sizes), width) * scale)
        offsets = torch.tensor([0, *accumulate(sizes[:-1])])
        self.register_buffer("offsets", offsets, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        """[..., features] -> [..., width]"""
        rows = (ids + self.offsets).flatten(0, -2)
        summed = nn.functional.embedding_bag(rows, self.table, mode="sum")
        return summed.view(*ids.shape[:-1], self.table.shape[1])

    def plus(self, ids: Tensor, table: Tensor, rows: Tensor) -> Tensor:
        """`forward(ids) + table[rows].sum(1)` in one pass, with no large array in between."""
        everything = torch.cat([self.table, table])
        index = torch.cat([ids + self.offsets, rows + len(self.table)], 1)
        return nn.functional.embedding_bag(index, everything, mode="sum")

    def apart(self, ids: Tensor) -> Tensor:
        """[..., features] -> [..., features * width]: concatenated, not summed."""
        return take(self.table, ids + self.offsets).flatten(-2)


def take(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]`, with a faster gradient."""
    return rows.index_select(0, index.flatten()).view(*index.shape, *rows.shape[1:])


def feed_forward(n_in: int, hidden: int, n_out: int) -> nn.Sequential:
    """Two hidden layers with ReLU and dropout."""
    return nn.Sequential(
        nn.Linear(n_in, hidden),
        nn.ReLU(),
        nn.Dropout(),
        nn.Linear(hidden, hidden),
        nn.ReLU(),
        nn.Linear(hidden, n_out),
    )
