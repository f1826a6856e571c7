"""From the network's scores to clusters, and to the explanation of one mention."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ..doc.clusters import Prediction, drop_crossing
from ..doc.text import Bounds, Text
from ..english.agreement import Kind
from ..english.knowledge import Knowledge
from ..nn.linking import decide
from .network import Detection, Network, Ranking
from .observation import environment, non_crossing
from .pair_features import MentionTable


class Scored(NamedTuple):
    bounds: Bounds
    score: float
    salience: float | None
    compatibility: float | None


@torch.no_grad()
def predict(
    network: Network,
    knowledge: Knowledge,
    text: Text,
    given: Sequence[Bounds] | None,
    *,
    use_actor: bool,
    threshold: float,
) -> Prediction:
    """The clusters of a text that has words, with those of one mention included."""
    network.to_inference()
    detection = network.detect(text, knowledge, given or (), search=given is None)
    rankings = network.rank(text, knowledge, detection, text.genre)
    return link(
        network,
        detection,
        rankings,
        use_actor=use_actor,
        threshold=threshold,
        given=given is not None,
    )


def link(
    network: Network,
    detection: Detection,
    rankings: Iterable[Ranking],
    *,
    use_actor: bool,
    threshold: float,
    given: bool = False,
) -> Prediction:
    """Make the links and gather the clusters. `given` mentions are all kept as they are."""
    allowed = non_crossing(detection)
    env = environment(network.settings, detection, rankings, allowed)
    links = decide(network.policy if use_actor else None, detection.vectors, env, threshold)

    linked = set(links) | {made.antecedent for made in links.values()}
    corefers, is_mention = detection.logits.T.tolist()
    bounds = [(start, end) for start, end in detection.bounds.tolist()]
    clusters: dict[int, list[int]] = {}
    first: dict[int, int] = {}
    for i in np.flatnonzero(allowed).tolist():
        if i in linked or is_mention[i] >= 0:
            first[i] = first[links[i].antecedent] if i in links else i
            clusters.setdefault(first[i], []).append(i)
    groups = list(clusters.values())
    if not given:
        groups = [_without_variants(group, detection.table, corefers) for group in groups]
    scores = {
        bounds[i]: round(links[i].confidence, 3) if position else 1.0
        for group in groups
        for position, i in enumerate(group)
    }
    loners = [span for span in drop_crossing([*scores, *detection.loners]) if span not in scores]
    return Prediction(
        [[bounds[i] for i in group] for group in groups] + [[span] for span in loners],
        scores | dict.fromkeys(loners, 1.0),
    )


def _without_variants(cluster: list[int], table: MentionTable, logits: list[float]) -> list[int]:
    """Nested spans of one cluster are guesses at one mention, unless the inner is a pronoun."""
    kept: list[int] = []
    covered: set[int] = set()
    for i in sorted(cluster, key=lambda i: -logits[i]):
        tokens = range(table.starts[i], table.ends[i])
        if len(tokens) == 1 and table.kind[i] == Kind.PRONOUN:
            tokens = range(0)
        if covered.isdisjoint(tokens):
            kept.append(i)
            covered.update(tokens)
    return sorted(kept)


@torch.no_grad()
def explain(
    network: Network, knowledge: Knowledge, text: Text, given: Sequence[Bounds] | None, span: Bounds
) -> list[Scored]:
    """The candidates of a span, best first, without those that are surely no mentions."""
    network.to_inference()
    detection = network.detect(text, knowledge, [*(given or ()), span], search=given is None)
    bounds = [(start, end) for start, end in detection.bounds.tolist()]
    mention = bounds.index(span)
    plausible = non_crossing(detection, span) & (detection.logits.amax(1) > -3).cpu().numpy()
    plausible &= detection.bounds[:, 0] < span[0]  # not a longer phrase that opens with it
    rankings = network.rank(text, knowledge, detection, text.genre)
    ranking = next(ranking for ranking in rankings if mention <= ranking.rows[-1])
    row = mention - ranking.rows[0]
    found = [
        Scored(bounds[j], score, *(None if math.isnan(x) else x for x in neutral))
        for j, score, neutral in zip(
            ranking.candidates[row].tolist(),
            ranking.scores[row].tolist(),
            ranking.neutral[row].tolist(),
            strict=True,
        )
        if j >= 0 and (plausible[j] or score > 0)
    ]
    return sorted(found, key=lambda candidate: -candidate.score)
