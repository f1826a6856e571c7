"""The losses of one training document: detection, antecedents, and the linker's."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..decoding import non_crossing
from ..knowledge import Knowledge
from ..network import Detection, Network, Ranking, environment
from ..nn.linking import Walks, policy_loss
from ..nn.losses import antecedent_loss, detection_loss
from ..nn.spans import ENTITY_TYPES
from ..settings import Objective
from ..text import Bounds, Ints, Text
from .gold import Gold

# How often an input is hidden, so that the model also works for users who lack it.
HIDE_PARSE, HIDE_SPEAKERS, HIDE_GENRE = 0.12, 0.1, 0.7
_TYPE_WEIGHT = 0.3


def backpropagate(
    network: Network,
    knowledge: Knowledge,
    text: Text,
    gold: Gold,
    objective: Objective,
    linker: str,
) -> float:
    """Add this document's gradients to the network's, and return its loss."""
    tuning = objective.train_encoder and objective.train_scorer
    if objective.cache and not network.encoder.caches:
        network.encoder.use_cache(Path(objective.cache), tuning=tuning)
    network.train()
    network.encoder.train(tuning)
    for module in (*network.spans.modules(), *network.pairs.modules()):
        if isinstance(module, nn.Dropout):
            module.p = objective.dropout
    total = 0.0
    for part, labels in _parts(text, gold, objective.max_tokens):
        if random.random() < HIDE_PARSE:
            part = part.without_parse()
        if random.random() < HIDE_SPEAKERS:
            part = part.without_speakers()
        loss = _loss(network, knowledge, part, labels, objective, linker)
        if loss.requires_grad:
            loss.backward()
        total += loss.item()
    return total


def _parts(text: Text, gold: Gold, max_tokens: int) -> Iterator[tuple[Text, Gold]]:
    """A long document in equal parts, each cut at a sentence's start if one is near."""
    count = math.ceil(len(text) / max_tokens)
    if count == 1:
        yield text, gold
        return
    cuts = [len(text) * i // count for i in range(1, count)]
    starts = np.searchsorted(text.segments, text.segments[cuts]).tolist()
    near = max_tokens // 4
    cuts = [start if cut - start < near else cut for cut, start in zip(cuts, starts, strict=True)]
    for start, end in pairwise([0, *cuts, len(text)]):
        yield text.part(start, end), gold.part(start, end)


def _loss(
    network: Network,
    knowledge: Knowledge,
    text: Text,
    gold: Gold,
    objective: Objective,
    linker: str,
) -> Tensor:
    genre = gold.genre if gold.partial or random.random() > HIDE_GENRE else None
    with torch.set_grad_enabled(objective.train_scorer):
        detection = network.detect(text, knowledge, list(gold.clusters) if gold.partial else ())
        rankings = list(network.rank(text, knowledge, detection, genre))
    unmarked = -1 if gold.partial else 0
    labels = dict.fromkeys(gold.masked, -1) | gold.clusters
    clusters = _look_up(detection.bounds, labels, unmarked)

    loss = detection.vectors.new_zeros(())
    if objective.train_scorer:
        for ranking in rankings:
            loss = loss + _ranking_loss(network, ranking, clusters)
        if objective.detection_weight and not gold.partial:
            loss = loss + objective.detection_weight * _detection_loss(network, detection, gold)
    if linker != "best" and not gold.partial:
        allowed = non_crossing(detection) & (clusters >= 0)
        walks: Walks = {}
        for ranking in rankings:
            walks |= network.walks(ranking, allowed)
        loss = loss + policy_loss(
            network.policy,
            detection.vectors.detach(),
            walks,
            environment(detection.table),
            clusters.tolist(),
            objective,
            supervised=linker == "supervised",
        )
    return loss


def _look_up(spans: Ints, labels: dict[Bounds, int], default: int) -> Ints:
    return np.array([labels.get((a, b), default) for a, b in spans.tolist()], dtype=np.int64)


def _ranking_loss(network: Network, ranking: Ranking, clusters: Ints) -> Tensor:
    """`clusters` has each kept span's gold cluster: 0 for none, and -1 where that is unknown."""
    own = clusters[ranking.rows, None]
    known = network.tensor(own[:, 0] >= 0)
    loss, has_antecedent = ranking.scores.new_zeros(()), None
    for candidates, scores in (
        (ranking.coarse_candidates, ranking.coarse),
        (ranking.candidates, ranking.scores),
    ):
        theirs = np.where(candidates >= 0, clusters[candidates], 0)
        right = (own > 0) & (theirs == own)
        wrong = ~right & ((theirs >= 0) | (own == 0))
        if has_antecedent is None:
            has_antecedent = right.any(1)
        masks = (network.tensor(mask)[known] for mask in (right, wrong, has_antecedent))
        loss = loss + antecedent_loss(scores[known], *masks)
    return loss


def _detection_loss(network: Network, detection: Detection, gold: Gold) -> Tensor:
    masked = dict.fromkeys(gold.masked, -1)
    sizes = Counter(gold.clusters.values())
    corefers = masked | {span: int(sizes[number] > 1) for span, number in gold.clusters.items()}
    # Where the corpus has no singletons, the second output learns the same as the first.
    exists = masked | dict.fromkeys(gold.all_mentions or gold.clusters, 1)
    loss = detection.logits.new_zeros(())
    for spans, logits in [*detection.all_spans, (detection.bounds, detection.logits)]:
        labels = np.stack([_look_up(spans, corefers, 0), _look_up(spans, exists, 0)], 1)
        loss = loss + detection_loss(logits, network.tensor(labels))
    types = {
        span: ENTITY_TYPES.index(label)
        for span, label in (gold.all_mentions or {}).items()
        if label in ENTITY_TYPES
    }
    targets = network.tensor(_look_up(detection.bounds, types, -1))
    return loss + _TYPE_WEIGHT * nn.functional.cross_entropy(
        detection.types, targets, ignore_index=-1, reduction="sum"
    )
