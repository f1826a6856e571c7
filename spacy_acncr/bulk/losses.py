"""What a batch costs a network: against labels, or against a teacher."""

from collections import Counter
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..english.agreement import Kind
from ..neural.network import Network
from ..neural.objective import TYPE_WEIGHT
from ..nn.layers import take
from ..nn.losses import antecedent_loss, detection_loss, preference_loss
from ..nn.policy import IMPOSSIBLE
from ..nn.spans import Mentions
from .batches import Batch
from .forward import Pairs, Scores, detect, pair_up, rank
from .records import DECIDED, MARKED, VERB, WHOLE

_WARMTH = 2.0
"""Divides both models' scores, so that the student learns how wrong the wrong candidates are."""
_PRONOUN_WEIGHT = 2.0
_VECTOR_WEIGHT, _VECTORS_UNTIL = 0.01, 0.4
"""The teacher's span vectors are a guide for the first part of a run, and a burden after it."""


def _run(network: Network, batch: Batch, required: Tensor) -> tuple[Mentions, Pairs, Scores]:
    mentions = detect(network, batch, required)
    pairs = pair_up(network, batch, mentions.kept)
    return mentions, pairs, rank(network, batch, pairs, mentions.vectors, mentions.logits)


def _with_none(scores: Tensor) -> Tensor:
    return nn.functional.pad(scores, (1, 0))


def gold_loss(network: Network, batch: Batch) -> Tensor:
    labels = batch["labels"]
    mentions, pairs, scores = _run(network, batch, (labels[:, 4] >= MARKED).nonzero()[:, 0])
    kept = labels[mentions.kept]
    loss = detection_loss(mentions.cheap_logits, labels[:, :2])
    loss = loss + detection_loss(mentions.logits, kept[:, :2])
    loss = loss + TYPE_WEIGHT * nn.functional.cross_entropy(
        mentions.types, kept[:, 2], ignore_index=-1, reduction="sum"
    )
    entity, role, heads = kept[:, 3], kept[:, 4], pairs.table.heads
    own, theirs, whole = entity[:, None], entity[pairs.pool], (role == WHOLE)[:, None]
    others = pairs.present & (whole | (heads[pairs.pool] != heads[:, None]))
    right = others & (own > 0) & (theirs == own)
    denied = (theirs >= 0) | (own == 0) | ~pairs.present
    wrong = ~right & denied.where(whole, others & (theirs != VERB))
    marked, has_antecedent = others & (theirs > 0), right.any(1)
    settled = (((role == WHOLE) & (entity >= 0)) | (role == DECIDED)).nonzero()[:, 0]
    preferring = (role == MARKED).nonzero()[:, 0]
    coarse = scores.coarse, right, wrong, marked
    fine = scores.fine, *(mask.gather(1, scores.columns) for mask in coarse[1:])
    for values, yes, no, among in (coarse, fine):
        loss = loss + antecedent_loss(*(x[settled] for x in (values, yes, no, has_antecedent)))
        loss = loss + preference_loss(*(x[preferring] for x in (values, yes, among)))
    return loss


class Lesson(NamedTuple):
    """What the teacher makes of a batch."""

    mentions: Mentions
    pairs: Pairs
    odds: Tensor  # [spans, 2]: of each span's two logits
    links: Tensor  # [mentions, 1 + antecedents]: scores, "no antecedent" first
    clusters: Tensor  # [mentions]: the first mention that its best links lead to


@torch.no_grad()
def teach(teacher: Network, batch: Batch) -> Lesson:
    mentions, pairs, scores = _run(teacher, batch, batch["document"][:0])
    odds = mentions.cheap_logits.index_copy(0, mentions.kept, mentions.logits).sigmoid()
    links = torch.full_like(scores.coarse, IMPOSSIBLE).scatter(1, scores.columns, scores.fine)
    links = _with_none(links)
    rows = torch.arange(len(links), device=links.device)[:, None]
    clusters = torch.cat([rows, pairs.pool], 1).gather(1, links.argmax(1, keepdim=True))[:, 0]
    for _ in range(len(links).bit_length()):
        clusters = clusters[clusters]
    return Lesson(mentions, pairs, odds, links, clusters)


def lesson_loss(student: Network, batch: Batch, lesson: Lesson, progress: float) -> Tensor:
    """The student finds its own spans too, but links only the teacher's."""
    theirs, pairs = lesson.mentions, lesson.pairs
    own = detect(student, batch, theirs.kept)
    shared = torch.searchsorted(own.kept, theirs.kept)
    vectors, logits, types = (take(part, shared) for part in (own.vectors, own.logits, own.types))
    soft = nn.functional.binary_cross_entropy_with_logits
    loss = soft(own.cheap_logits, lesson.odds, reduction="sum")
    loss = loss + soft(own.logits, lesson.odds[own.kept], reduction="sum")
    typed = theirs.types.softmax(1) * lesson.odds[theirs.kept].amax(1, keepdim=True)
    loss = loss - TYPE_WEIGHT * (typed * types.log_softmax(1)).sum()
    guidance = _VECTOR_WEIGHT * max(0.0, 1 - progress / _VECTORS_UNTIL)
    loss = loss + guidance * (vectors - theirs.vectors).square().sum()

    scores = rank(student, batch, pairs, vectors, logits)
    columns, fine = _with_none(scores.columns + 1), _with_none(scores.fine)
    warm = (lesson.links / _WARMTH).softmax(1)
    cost = (warm * (_with_none(scores.coarse) / _WARMTH).log_softmax(1)).sum(1)
    cost = cost + (warm.gather(1, columns) * (fine / _WARMTH).log_softmax(1)).sum(1)
    # Any member of the teacher's cluster will do, whichever of them it chose.
    clusters = _with_none(1 + lesson.clusters[pairs.pool.gather(1, scores.columns)])
    apart = clusters[:, :, None] != clusters[:, None]
    by_cluster = fine.log_softmax(1)[:, None].masked_fill(apart, IMPOSSIBLE).logsumexp(2)
    cost = cost + (lesson.links.softmax(1).gather(1, columns) * by_cluster).sum(1)
    return loss - (cost * torch.where(pairs.table.kind == Kind.PRONOUN, _PRONOUN_WEIGHT, 1.0)).sum()


@torch.no_grad()
def count_links(network: Network, batch: Batch) -> Counter[str]:
    """For wholly labelled documents: how many best-scored links are made, right and wanted."""
    mentions, pairs, scores = _run(network, batch, batch["document"][:0])
    entities, spans = batch["labels"][:, 3], batch["spans"]
    best, column = scores.fine.max(1, keepdim=True)
    own, made = entities[mentions.kept], best[:, 0] > 0
    right = (
        made
        & (own > 0)
        & (own == own[pairs.pool.gather(1, scores.columns.gather(1, column))[:, 0]])
    )
    gold = torch.stack([batch["document"][spans[:, 0]], entities], 1)[entities > 0]
    pronoun = pairs.table.kind == Kind.PRONOUN
    masks = {"made": made, "right": right, "made_pronouns": made & pronoun}
    counts = {name: int(mask.sum()) for name, mask in masks.items()}
    counts["right_pronouns"] = int((right & pronoun).sum())
    return Counter(counts | {"wanted": len(gold) - len(set(map(tuple, gold.tolist())))})
