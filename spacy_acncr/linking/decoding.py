"""From the network's scores to clusters, and to the explanation of one mention."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ..lang.en.agreement import Kind
from ..lang.en.knowledge import Knowledge
from ..lang.en.rules.discourse import Discourse
from ..model.network import Detection, Network, Ranking
from ..model.pair_features import MentionTable
from ..model.spans import ENTITY_TYPES
from ..text.clusters import Link, Prediction, drop_crossing
from ..text.text import Bounds
from .actor import decide
from .calibration import calibrated
from .observation import environment, link_rules, non_crossing


class Scored(NamedTuple):
    bounds: Bounds
    score: float
    salience: float | None
    compatibility: float | None
    linked: bool = False
    rule: str | None = None


class Choices(NamedTuple):
    """How links are made."""

    use_actor: bool
    threshold: float
    given: bool = False
    """The mentions were given, and are all kept as they are."""


def predict(
    network: Network,
    knowledge: Knowledge,
    discourse: Discourse,
    given: Sequence[Bounds] | None,
    choices: Choices,
) -> Prediction:
    """The clusters of a text that has words, with those of one mention included."""
    detection, found = uncalibrated(network, knowledge, discourse, given, choices)
    weights = network.calibration
    return calibrated(weights, discourse.text, detection, found) if weights else found


@torch.no_grad()
def uncalibrated(
    network: Network,
    knowledge: Knowledge,
    discourse: Discourse,
    given: Sequence[Bounds] | None,
    choices: Choices,
) -> tuple[Detection, Prediction]:
    network.to_inference()
    detection = network.detect(discourse.text, knowledge, given or (), search=given is None)
    rankings = network.rank(discourse.text, knowledge, detection, discourse.text.genre)
    return detection, link(network, discourse, detection, rankings, choices)[0]


def link(
    network: Network,
    discourse: Discourse,
    detection: Detection,
    rankings: Iterable[Ranking],
    choices: Choices,
) -> tuple[Prediction, dict[int, dict[int, str]]]:
    """Make the links and gather the clusters. Also gives the rules against forbidden links."""
    allowed = non_crossing(detection)
    rules = link_rules(discourse, detection, allowed)
    env = environment(network.settings, rules, detection, rankings, allowed)
    policy = network.policy if choices.use_actor else None
    links = decide(policy, detection.vectors, env, choices.threshold)

    linked = set(links) | {made.antecedent for made in links.values()}
    corefers, is_mention = detection.logits.T.tolist()
    types = detection.types.argmax(1).tolist()
    bounds = [(start, end) for start, end in detection.bounds.tolist()]
    clusters: dict[int, list[int]] = {}
    for i in np.flatnonzero(allowed).tolist():
        if i in linked or is_mention[i] >= 0:
            clusters.setdefault(env.cluster[i], []).append(i)
    groups = list(clusters.values())
    if not choices.given:
        groups = [_without_variants(group, detection.table, corefers) for group in groups]
    scores = {
        bounds[i]: round(links[i].confidence, 3) if position and i in links else 1.0
        for group in groups
        for position, i in enumerate(group)
    }
    singletons = [
        span for span in drop_crossing([*scores, *detection.singletons]) if span not in scores
    ]
    made = {
        bounds[i]: Link(bounds[j], rules.demands[i][1] if i in env.demanded else None)
        for i, (j, _) in links.items()
    }
    prediction = Prediction(
        [[bounds[i] for i in group] for group in groups] + [[span] for span in singletons],
        scores | dict.fromkeys(singletons, 1.0),
        made,
        types={bounds[i]: ENTITY_TYPES[types[i]] for group in groups for i in group},
    )
    return discourse.settle(prediction, choices.threshold, closed=choices.given), env.objections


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
    network: Network,
    knowledge: Knowledge,
    discourse: Discourse,
    given: Sequence[Bounds] | None,
    choices: Choices,
    span: Bounds,
) -> list[Scored]:
    """The candidates of a span, best first, without those that are surely no mentions."""
    network.to_inference()
    text, search = discourse.text, given is None
    detection = network.detect(text, knowledge, given or (), search=search)
    rankings = list(network.rank(text, knowledge, detection, text.genre))
    prediction, objections = link(network, discourse, detection, rankings, choices)
    if list(span) not in detection.bounds.tolist():  # scored only because it was asked about
        detection = network.detect(text, knowledge, [*(given or ()), span], search=search)
        rankings, objections = list(network.rank(text, knowledge, detection, text.genre)), {}
    bounds = [(start, end) for start, end in detection.bounds.tolist()]
    mention, made = bounds.index(span), prediction.links.get(span)
    plausible = non_crossing(detection, span) & (detection.logits.amax(1) > -3).cpu().numpy()
    plausible &= detection.bounds[:, 0] < span[0]  # not a longer phrase that opens with it
    ranking = next(ranking for ranking in rankings if mention <= ranking.rows[-1])
    row, against = mention - ranking.rows[0], objections.get(mention, {})
    columns = (part[row].tolist() for part in (ranking.candidates, ranking.scores, ranking.neutral))
    found = {}
    for j, score, neutral in zip(*columns, strict=True):
        if j >= 0 and (plausible[j] or score > 0 or (made and made.antecedent == bounds[j])):
            salience, fit = (None if math.isnan(x) else x for x in neutral)
            found[bounds[j]] = Scored(bounds[j], score, salience, fit, rule=against.get(j))
    if made:
        unscored = Scored(made.antecedent, -math.inf, None, None)
        chosen = found.get(made.antecedent, unscored)
        found[made.antecedent] = chosen._replace(linked=True, rule=made.rule)
    return sorted(found.values(), key=lambda candidate: -candidate.score)
