"""A Network's own layers, applied to a whole batch in a few large operations."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..english.lexicon import PRONOUN_CLASSES
from ..neural.encoder.embedded import EmbeddedEncoder
from ..neural.network import Network
from ..nn.layers import Features, take
from ..nn.pairs import NEUTRAL_FEATURES
from ..nn.policy import IMPOSSIBLE
from ..nn.spans import Mentions, Spans
from .batches import Batch
from .records import reading
from .table import BatchTable

_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]
"""cuDNN's is left out, since it compiles itself anew for each number of rows."""


class DenseFeatures(Features):
    """The same values by matrix products. On a GPU, the gradient of a look-up waits in line."""

    def _hot(self, ids: Tensor) -> Tensor:
        hot = self.table.new_zeros(len(ids), len(self.table))
        return hot.scatter_(1, ids + self.offsets, 1.0)

    def forward(self, ids: Tensor) -> Tensor:
        if self.table.shape[1] > 1:
            return self._hot(ids) @ self.table
        copies = self.table.T.expand(len(ids), -1)
        return copies.gather(1, (ids + self.offsets).flatten(1)).view_as(ids).sum(-1, keepdim=True)

    def plus(self, ids: Tensor, table: Tensor, rows: Tensor) -> Tensor:
        return self(ids) + take(table, rows).sum(1)

    def apart(self, ids: Tensor) -> Tensor:
        reached = torch.arange(len(self.table), device=ids.device)[:, None] >= self.offsets
        feature = reached & (reached.cumsum(1) == reached.sum(1, keepdim=True))
        return self._hot(ids) @ (feature[:, :, None] * self.table[:, None]).flatten(1)


def densify(network: Network) -> None:
    for module in network.modules():
        if isinstance(module, Features):
            module.__class__ = DenseFeatures


def encode(network: Network, batch: Batch) -> Tensor:
    """[tokens, width], not yet standardised."""
    assert isinstance(network.encoder, EmbeddedEncoder)
    model, name = network.encoder.model, reading(network.settings)
    ids, positions, windows = batch[f"{name}.rows"]
    first = getattr(model.embeddings, "padding_idx", -1) + 1  # where RoBERTa's positions start
    mask = (windows[:, :, None] == windows[:, None])[:, None]
    with torch.autocast("cuda", torch.bfloat16, enabled=ids.is_cuda), sdpa_kernel(_KERNELS):
        hidden = model.embeddings(ids, position_ids=positions + first)
        bias = torch.where(mask, 0.0, IMPOSSIBLE).to(
            torch.bfloat16 if ids.is_cuda else hidden.dtype
        )
        for layer in model.encoder.layer:
            hidden = layer(hidden, bias)
    pieces = hidden.flatten(0, 1).float()
    return nn.functional.embedding_bag(batch[f"{name}.members"], pieces, batch[f"{name}.offsets"])


def token_vectors(network: Network, batch: Batch) -> Tensor:
    centre, scale = network.encoder.standard.detach()
    return (encode(network, batch) - centre) * scale


def detect(network: Network, batch: Batch, required: Tensor) -> Mentions:
    """The likeliest spans of the whole batch, and those of the rows `required`."""
    spans = Spans(batch["spans"][:, :2], batch["spans"][:, 2], batch["described"])
    vectors = token_vectors(network, batch)
    return network.spans(vectors, batch["tokens"], spans, required, prune=False)


class Pairs(NamedTuple):
    """Each mention with those before it. Any network can score them."""

    table: BatchTable
    pool: Tensor  # [mentions, antecedents]
    present: Tensor  # whether that candidate is in the mention's document
    features: Tensor


def pair_up(network: Network, batch: Batch, kept: Tensor) -> Pairs:
    spans, settings = batch["spans"][kept], network.settings
    table = BatchTable(batch["attributes"], spans[:, :2], spans[:, 2], settings.max_width)
    rows = torch.arange(len(kept), device=kept.device)
    pool = rows[:, None] - 1 - torch.arange(settings.antecedents, device=kept.device)
    document = batch["document"][table.heads]
    present = (pool >= 0) & (document[pool.clamp(min=0)] == document[:, None])
    pool = pool.where(present, rows[:, None])
    return Pairs(table, pool, present, table.features(rows, pool))


class Scores(NamedTuple):
    coarse: Tensor  # [mentions, antecedents]
    columns: Tensor  # [mentions, candidates]: those of the pool that were scored again
    fine: Tensor


def rank(network: Network, batch: Batch, pairs: Pairs, vectors: Tensor, logits: Tensor) -> Scores:
    rows = torch.arange(len(vectors), device=vectors.device)
    coarse = network.pairs.coarse(vectors, logits[:, 0], rows, pairs.pool, pairs.features)
    coarse = coarse.masked_fill(~pairs.present, IMPOSSIBLE)
    best, columns = coarse.topk(network.settings.candidates, dim=1)
    own, others = rows[:, None].expand_as(columns), pairs.pool.gather(1, columns)
    features = pairs.features[own, columns].flatten(0, 1)
    neutral = _neutral(network, batch, pairs.table, others).flatten(0, 1)
    unknown_genre = rows.new_zeros(1, 1)
    added = network.pairs.fine(
        vectors, own.flatten(), others.flatten(), features, neutral, unknown_genre
    )
    return Scores(coarse, columns, best + added.view_as(best))


def _neutral(network: Network, batch: Batch, table: BatchTable, others: Tensor) -> Tensor:
    """[mentions, candidates, NEUTRAL_FEATURES]"""
    values, size = batch[f"{reading(network.settings)}.neutral"], len(batch["tokens"])
    if not len(values):
        return values.new_zeros(*others.shape, NEUTRAL_FEATURES)
    keys = batch["pairs"][:, 0] * size + batch["pairs"][:, 1]

    def find(heads: Tensor) -> tuple[Tensor, Tensor]:
        wanted = table.heads[:, None] * size + heads
        places = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
        return places, keys[places] == wanted

    (default, applies), (places, listed) = find(table.heads[:, None]), find(table.heads[others])
    alone = (table.ends - table.starts == 1) & (table.phrase_class == PRONOUN_CLASSES.index("it"))
    return values[places.where(listed, default)] * (applies & alone[:, None])[..., None]
