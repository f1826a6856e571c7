"""What the actor is shown of a text: each mention's candidates, and facts about both."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..lang.base import Discourse, LinkRules
from ..lang.traits import PRONOUN_CLASSES, Gender, Kind
from ..model.network import FAR_BEHIND, Detection, Ranking
from ..model.settings import Settings
from ..text.clusters import drop_crossing
from ..text.entities import Entities
from ..text.text import Bounds
from .environment import FAINT, NEGLIGIBLE, Candidate, Environment, Profile, Walks

_MAY_COREFER = -2.0
"""Above this logit, a span is likely enough for a rule to link it."""
_CLASS_CUES = (("i",), ("we",), ("you",), ("he", "she"), ("it",), ("they",), ("this", "these"))


def non_crossing(detection: Detection, favourite: Bounds | None = None) -> NDArray[np.bool_]:
    """Which kept spans may be mentions: of two that cross, the likelier."""
    bounds = [(start, end) for start, end in detection.bounds.tolist()]
    order = np.argsort(-detection.logits[:, 0].detach().cpu().numpy(), kind="stable")
    ranked = [favourite] if favourite else []
    allowed = set(drop_crossing(ranked + [bounds[i] for i in order]))
    return np.array([span in allowed for span in bounds], dtype=bool)


def _link_rules(
    discourse: Discourse, detection: Detection, allowed: NDArray[np.bool_], threshold: float
) -> LinkRules:
    table, (corefers, is_mention) = detection.table, detection.logits.detach().cpu().numpy().T
    # A name is surely a mention if it is one at all, but the scheme links no predicate.
    named = (table.kind != Kind.PRONOUN) & (is_mention > 0) & ~table.apart
    likely = allowed & ((corefers > np.where(table.apart, 0, _MAY_COREFER)) | named)
    entities = Entities((start, end) for start, end in detection.bounds.tolist())
    return discourse.link_rules(entities, table.heads.tolist(), likely.tolist(), threshold)


def environment(
    settings: Settings,
    discourse: Discourse,
    detection: Detection,
    rankings: Iterable[Ranking],
    allowed: NDArray[np.bool_],
    threshold: float = 0.0,
) -> Environment:
    """Only the mentions that are `allowed` take part."""
    table = detection.table
    nominal = table.kind != Kind.PRONOUN
    aspects = [
        table.gender * (table.gender != Gender.PERSON),
        table.number,
        table.head_word * (table.kind == Kind.NAME),
        table.head_word * nominal,
        table.speaker * (table.person == 1),
        table.core * nominal,
        detection.types.argmax(1).cpu().numpy() + 1,
    ]
    cues = [
        *(detection.logits.detach() / 4).tanh().cpu().numpy().T,
        *(np.isin(table.phrase_class, list(map(PRONOUN_CLASSES.index, c))) for c in _CLASS_CUES),
        table.phrase_class == len(PRONOUN_CLASSES),  # it opens with the definite article
        table.kind == Kind.NAME,
    ]
    walks: Walks = {}
    for ranking in rankings:
        walks |= _walks(settings, ranking, allowed)
    return Environment(
        walks,
        [Profile(*row) for row in np.stack(aspects, 1).tolist()],
        _link_rules(discourse, detection, allowed, threshold),
        np.stack(cues, 1).tolist(),
        by_cluster=settings.cluster_walk,
    )


def _walks(settings: Settings, ranking: Ranking, allowed: NDArray[np.bool_]) -> Walks:
    candidates, scores = ranking.candidates, ranking.scores.detach().cpu().numpy()
    live = (scores > math.log(NEGLIGIBLE)) & allowed[candidates] & allowed[ranking.rows, None]
    if settings.cluster_walk:
        live &= scores > scores.max(1, keepdims=True) - FAR_BEHIND
        live &= (np.exp(scores.clip(max=0)) * live).sum(1, keepdims=True) > FAINT
    rows, antecedents, scores = ranking.rows[live.nonzero()[0]], candidates[live], scores[live]
    neutral = np.nan_to_num(ranking.neutral[live]) * [settings.salience, settings.compatibility]
    order = np.lexsort((antecedents if settings.text_order else -scores, rows))
    columns = (column[order].tolist() for column in (antecedents, scores, *neutral.T))
    walks: Walks = {}
    for mention, candidate in zip(rows[order].tolist(), map(Candidate, *columns), strict=True):
        walks.setdefault(mention, []).append(candidate)
    return walks
