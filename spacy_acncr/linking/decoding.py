"""From the network's scores to clusters, and to the explanation of one mention."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..lang.base import Lang
from ..lang.constraints import Constraints
from ..lang.traits import Kind
from ..model.network import Detection, Network, Ranking
from ..model.pair_features import MentionTable
from ..model.spans import ENTITY_TYPES
from ..text.clusters import Prediction, drop_crossing
from ..text.entities import Entities
from ..text.text import Bounds, Text
from .actor import decide
from .calibration import calibrated
from .observation import environment, non_crossing


class Scored(NamedTuple):
    bounds: Bounds
    score: float
    salience: float | None
    compatibility: float | None
    linked: bool = False
    rule: str | None = None


class Choices(NamedTuple):
    """How links are made."""

    lang: Lang
    constraints: Constraints
    use_actor: bool
    threshold: float
    parsing: bool = True
    """Whether the syntax heads read a text that has no tree."""


class Resolution(NamedTuple):
    detection: Detection
    prediction: Prediction
    """Its confidences are not calibrated yet."""
    objections: dict[int, dict[int, str]]


def predict(
    network: Network, text: Text, given: Sequence[Bounds] | None, choices: Choices
) -> tuple[Text, Prediction]:
    """The text as it was read, and its clusters, with those of one mention included."""
    detection, found, _ = resolve(network, text, given, choices)
    weights = network.calibration
    return detection.text, calibrated(weights, detection, found) if weights else found


@torch.no_grad()
def resolve(
    network: Network, text: Text, given: Sequence[Bounds] | None, choices: Choices
) -> Resolution:
    """Mentions that are `given` are all kept as they are, and no others are added."""
    network.to_inference()
    options = {"search": given is None, "parsing": choices.parsing}
    detection = network.detect(text, choices.lang, given or (), **options)
    rankings = network.rank(detection, choices.lang, text.genre)
    return link(network, detection, rankings, choices, given=given is not None)


def link(
    network: Network,
    detection: Detection,
    rankings: Iterable[Ranking],
    choices: Choices,
    *,
    given: bool = False,
) -> Resolution:
    lang, constraints, use_actor, threshold, _ = choices
    discourse, allowed = lang.discourse(detection.text, constraints), non_crossing(detection)
    env = environment(network.settings, discourse, detection, rankings, allowed, threshold)
    decide(network.policy if use_actor else None, detection.vectors, env, threshold)
    _keep_mentions(env.entities, detection, allowed, given=given)
    found = discourse.settle(env.entities, threshold, closed=given)
    kinds = zip(env.entities.bounds, detection.types.argmax(1).tolist(), strict=False)
    if network.typed:
        found.types = {span: ENTITY_TYPES[kind] for span, kind in kinds if span in found.scores}
    return Resolution(detection, found, env.objections)


def _keep_mentions(
    entities: Entities, detection: Detection, allowed: NDArray[np.bool_], *, given: bool
) -> None:
    """Discard the spans that are no mentions, and add the singletons that were pruned."""
    linked = entities.links.keys() | {link.antecedent for link in entities.links.values()}
    corefers, is_mention = detection.logits.T.tolist()
    kept: list[int] = []
    for members in list(entities):
        own = [i for i in members if allowed[i] and (i in linked or is_mention[i] >= 0)]
        own = own if given or len(own) < 2 else _without_variants(own, detection.table, corefers)
        for i in set(members).difference(own):
            entities.discard(i)
        if own and own[0] in entities.links:
            entities.links[own[0]] = entities.links[own[0]]._replace(confidence=1.0)
        kept += own
    spans = [entities.bounds[i] for i in kept]
    for span in drop_crossing([*spans, *detection.singletons])[len(spans) :]:
        entities.add(span)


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
    network: Network, text: Text, given: Sequence[Bounds] | None, choices: Choices, span: Bounds
) -> list[Scored]:
    """The candidates of a span, best first, without those that are surely no mentions."""
    detection, prediction, objections = resolve(network, text, given, choices)
    if list(span) not in detection.bounds.tolist():  # scored only because it was asked about
        wanted, objections = [*(given or ()), span], {}
        detection = network.detect(
            detection.text, choices.lang, wanted, search=given is None, parsing=False
        )
    rankings = network.rank(detection, choices.lang, text.genre)
    bounds = [(start, end) for start, end in detection.bounds.tolist()]
    mention, made = bounds.index(span), prediction.links.get(span)
    plausible = non_crossing(detection, span) & (detection.logits.amax(1) > -3).cpu().numpy()
    plausible &= detection.bounds[:, 0] < span[0]  # not a longer phrase that opens with it
    ranking = next(ranking for ranking in rankings if mention <= ranking.rows[-1])
    row, against = mention - ranking.rows[0], objections.get(mention, {})
    columns = (part[row].tolist() for part in (ranking.candidates, ranking.scores, ranking.neutral))
    found = {}
    for j, score, neutral in zip(*columns, strict=True):
        if j >= 0 and (plausible[j] or score > 0 or (made and made.bounds == bounds[j])):
            salience, fit = (None if math.isnan(x) else x for x in neutral)
            found[bounds[j]] = Scored(bounds[j], score, salience, fit, rule=against.get(j))
    if made:
        unscored = Scored(made.bounds, -math.inf, None, None)
        chosen = found.get(made.bounds, unscored)
        found[made.bounds] = chosen._replace(linked=True, rule=made.rule)
    return sorted(found.values(), key=lambda candidate: -candidate.score)
