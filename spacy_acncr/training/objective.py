"""The losses of one training document: detection, antecedents, and the linker's."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..lang.base import Lang
from ..lang.constraints import Constraints
from ..linking.observation import environment, non_crossing
from ..model.encoder.embedded import EmbeddedEncoder
from ..model.encoder.int8 import Int8Layers
from ..model.network import Detection, Network, Ranking
from ..model.settings import Objective
from ..model.spans import ENTITY_TYPES
from ..text.text import Bounds, Ints, Text
from .distillation import distillation_loss
from .gold import Gold, look_up
from .losses import antecedent_loss, detection_loss, preference_loss
from .reinforcement import policy_loss

# How often an input is hidden, so that the model also works for users who lack it.
HIDE_PARSE, HIDE_SPEAKERS, HIDE_GENRE = 0.12, 0.1, 0.7
_TYPE_WEIGHT = 0.3


def learn_from_gold(
    network: Network,
    lang: Lang,
    text: Text,
    gold: Gold,
    objective: Objective,
    linker: str,
    constraints: Constraints,
) -> float:
    """Add this document's gradients to the network's, and return its loss."""
    with _training(network, objective):
        return sum(
            _backward(
                _loss(
                    network,
                    lang,
                    part,
                    gold.part(*bounds),
                    objective,
                    linker,
                    constraints,
                )
            )
            for bounds, part in _sections(text, objective.max_tokens)
        )


def learn_from_teacher(
    network: Network, lang: Lang, text: Text, teacher: Network, objective: Objective
) -> float:
    """The same, with whatever the teacher makes of the text in place of gold labels."""
    if objective.cache and isinstance(teacher.encoder, EmbeddedEncoder):
        teacher.encoder.use_cache(Path(objective.cache), tuning=False)
    with _training(network, objective):
        return sum(
            _backward(distillation_loss(network, *_hidden(part), teacher, part, lang))
            for _, part in _sections(text, objective.max_tokens)
        )


def frozen_matrices(network: Network, objective: Objective) -> Int8Layers | None:
    """The encoder's int8 forms, if this objective trains adapters over them."""
    wanted = objective.int8 and objective.tunes_encoder
    return network.encoder.int8 if wanted and isinstance(network.encoder, EmbeddedEncoder) else None


def _training(network: Network, objective: Objective) -> AbstractContextManager:
    if isinstance(network.encoder, EmbeddedEncoder):
        network.encoder.autocast = objective.bfloat16 and not objective.int8
        if objective.cache:
            network.encoder.use_cache(Path(objective.cache), tuning=objective.tunes_encoder)
    network.train()
    network.encoder.train(objective.tunes_encoder)
    set_dropout(network, objective.dropout)
    if not objective.dropout and isinstance(network.encoder, EmbeddedEncoder):
        network.encoder.model.eval()
    int8 = frozen_matrices(network, objective)
    return int8.under_adapters() if int8 else nullcontext()


def _hidden(text: Text) -> tuple[Text, bool]:
    """The text, and whether the syntax heads may read it."""
    parsing = random.random() >= HIDE_PARSE
    text = text if parsing else text.without_parse()
    return text.without_speakers() if random.random() < HIDE_SPEAKERS else text, parsing


def _backward(loss: Tensor) -> float:
    if loss.requires_grad:
        loss.backward()
    return loss.item()


def set_dropout(network: Network, rate: float) -> None:
    for module in (*network.spans.modules(), *network.pairs.modules()):
        if isinstance(module, nn.Dropout):
            module.p = rate


def _sections(text: Text, max_tokens: int) -> Iterator[tuple[Bounds, Text]]:
    """A long document in equal parts, each cut at a sentence's start if one is near."""
    count = math.ceil(len(text) / max_tokens)
    if count == 1:
        yield (0, len(text)), text
        return
    cuts = [len(text) * i // count for i in range(1, count)]
    starts = np.searchsorted(text.segments, text.segments[cuts]).tolist()
    near = max_tokens // 4
    cuts = [start if cut - start < near else cut for cut, start in zip(cuts, starts, strict=True)]
    for start, end in pairwise([0, *cuts, len(text)]):
        yield (start, end), text.part(start, end)


def _loss(
    network: Network,
    lang: Lang,
    text: Text,
    gold: Gold,
    objective: Objective,
    linker: str,
    constraints: Constraints,
) -> Tensor:
    text, parsing = _hidden(text)
    genre = gold.genre if gold.partial or random.random() > HIDE_GENRE else None
    learning = objective.train_scorer
    with torch.set_grad_enabled(learning):
        required = list(gold.clusters) if gold.partial else ()
        detection = network.detect(text, lang, required, learning=learning, parsing=parsing)
        rankings = list(network.rank(detection, lang, genre))
    unmarked = -1 if gold.partial else 0
    labels = dict.fromkeys(gold.masked, -1) | gold.clusters
    clusters = look_up(detection.bounds, labels, unmarked)
    if gold.decided and learning:
        return _decision_loss(network, lang, detection, rankings, clusters, gold)
    if gold.partial:
        _use_own_boundaries(lang, detection, clusters)

    loss = detection.vectors.new_zeros(())
    if objective.train_scorer:
        preferences = gold.partial and objective.partial_preferences
        ranking_loss = _preference_loss if preferences else _ranking_loss
        for ranking in rankings:
            loss = loss + ranking_loss(network, ranking, clusters)
        if objective.detection_weight and not gold.partial:
            loss = loss + objective.detection_weight * _detection_loss(network, detection, gold)
    if linker != "best" and not gold.partial:
        allowed = non_crossing(detection) & (clusters >= 0)
        discourse = lang.discourse(detection.text, constraints)
        loss = loss + policy_loss(
            network.policy,
            detection.vectors.detach(),
            environment(network.settings, discourse, detection, rankings, allowed),
            clusters.tolist(),
            objective,
            supervised=linker == "supervised",
        )
    return loss


def _joined(lang: Lang, detection: Detection) -> NDArray[np.bool_]:
    """Whether each span has a conjunction, which makes it another entity than its head."""
    conjunctions = np.cumsum([0, *(word in lang.conjunctions for word in detection.text.lower)])
    return conjunctions[detection.bounds[:, 1]] > conjunctions[detection.bounds[:, 0]]


def _decision_loss(
    network: Network,
    lang: Lang,
    detection: Detection,
    rankings: list[Ranking],
    clusters: Ints,
    gold: Gold,
) -> Tensor:
    """Any span with the head of a marked antecedent is right, and any other noun phrase wrong."""
    text, heads = detection.text, detection.table.heads
    phrases = (2 * heads + _joined(lang, detection)).tolist()
    marked = {phrase: n for phrase, n in zip(phrases, clusters.tolist(), strict=True) if n > 0}
    entities = np.array([marked.get(phrase, 0) for phrase in phrases])
    nouns = np.array([not text.doc[head].tag_.startswith("VB") for head in heads.tolist()])
    decided = look_up(detection.bounds, dict.fromkeys(gold.decided, 1), 0) > 0
    loss = detection.vectors.new_zeros(())
    for ranking in rankings:
        rows, has_antecedent = ranking.rows, None
        for candidates, scores in ranking.stages():
            others = (candidates >= 0) & (heads[candidates] != heads[rows, None])
            right = others & (entities[candidates] == clusters[rows, None])
            wrong = others & ~right & nouns[candidates]
            has_antecedent = right.any(1) if has_antecedent is None else has_antecedent
            masks = (network.tensor(m[decided[rows]]) for m in (right, wrong, has_antecedent))
            loss = loss + antecedent_loss(scores[network.tensor(decided[rows])], *masks)
    return loss


def _use_own_boundaries(lang: Lang, detection: Detection, clusters: Ints) -> None:
    """Move each label from an unlikely span to the likeliest one with the same head.

    Corpora differ in what a phrase takes in, and one that marks only some mentions is not
    the one to teach that.
    """
    heads, logits = detection.table.heads, detection.logits[:, 1].detach().cpu().numpy()
    joined = _joined(lang, detection)
    for row in np.flatnonzero((clusters > 0) & (logits < 0)):
        free = (heads == heads[row]) & (joined == joined[row]) & (clusters < 0)
        best = np.where(free, logits, -np.inf).argmax()
        if free[best] and logits[best] > logits[row]:
            clusters[best], clusters[row] = clusters[row], -1


def _ranking_loss(network: Network, ranking: Ranking, clusters: Ints) -> Tensor:
    """`clusters` has each kept span's gold cluster: 0 for none, and -1 where that is unknown."""
    own = clusters[ranking.rows, None]
    known = network.tensor(own[:, 0] >= 0)
    loss, has_antecedent = ranking.scores.new_zeros(()), None
    for candidates, scores in ranking.stages():
        theirs = np.where(candidates >= 0, clusters[candidates], 0)
        right = (own > 0) & (theirs == own)
        wrong = ~right & ((theirs >= 0) | (own == 0))
        if has_antecedent is None:
            has_antecedent = right.any(1)
        masks = (network.tensor(mask)[known] for mask in (right, wrong, has_antecedent))
        loss = loss + antecedent_loss(scores[known], *masks)
    return loss


def _preference_loss(network: Network, ranking: Ranking, clusters: Ints) -> Tensor:
    """Only which of the marked mentions is meant. Whether to link at all differs by corpus."""
    own = clusters[ranking.rows, None]
    loss = ranking.scores.new_zeros(())
    for candidates, scores in ranking.stages():
        theirs = np.where(candidates >= 0, clusters[candidates], -1)
        right = (own > 0) & (theirs == own)
        loss = loss + preference_loss(scores, network.tensor(right), network.tensor(theirs > 0))
    return loss


def _detection_loss(network: Network, detection: Detection, gold: Gold) -> Tensor:
    masked = dict.fromkeys(gold.masked, -1)
    sizes = Counter(gold.clusters.values())
    corefers = masked | {span: int(sizes[number] > 1) for span, number in gold.clusters.items()}
    if gold.singletons_unknown:
        exists, unmarked = {}, -1  # with no negatives, the positives would only teach "yes"
    else:
        # Where the corpus has no singletons, the second output learns the same as the first.
        exists, unmarked = masked | dict.fromkeys(gold.all_mentions or gold.clusters, 1), 0
    loss = detection.logits.new_zeros(())
    for spans, logits in [*detection.all_spans, (detection.bounds, detection.logits)]:
        labels = np.stack([look_up(spans, corefers, 0), look_up(spans, exists, unmarked)], 1)
        loss = loss + detection_loss(logits, network.tensor(labels))
    types = {
        span: ENTITY_TYPES.index(label)
        for span, label in (gold.all_mentions or {}).items()
        if label in ENTITY_TYPES
    }
    targets = network.tensor(look_up(detection.bounds, types, -1))
    return loss + _TYPE_WEIGHT * nn.functional.cross_entropy(
        detection.types, targets, ignore_index=-1, reduction="sum"
    )
