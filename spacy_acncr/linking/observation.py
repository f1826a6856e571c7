"""What the actor is shown of a text: each mention's candidates, and facts about both."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..lang.en.agreement import Kind
from ..lang.en.lexicon import PRONOUN_CLASSES, Gender
from ..lang.en.rules.discourse import Discourse
from ..lang.en.rules.links import LinkRules
from ..model.network import FAR_BEHIND, Detection, Ranking
from ..model.settings import Settings
from ..text.clusters import drop_crossing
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


def link_rules(discourse: Discourse, detection: Detection, allowed: NDArray[np.bool_]) -> LinkRules:
    corefers, is_mention = detection.logits.detach().cpu().numpy().T
    # A name is surely a mention if it is one at all, but the scheme links no predicate.
    roles = [discourse.text.doc[head].dep_ for head in detection.table.heads.tolist()]
    apart = np.isin(roles, ("attr", "oprd", "appos", "compound", "nmod"))
    named = (detection.table.kind != Kind.PRONOUN) & (is_mention > 0) & ~apart
    likely = allowed & ((corefers > np.where(apart, 0, _MAY_COREFER)) | named)
    bounds = [(start, end) for start, end in detection.bounds.tolist()]
    return LinkRules(discourse, bounds, detection.table.heads.tolist(), likely.tolist())


def environment(
    settings: Settings,
    rules: LinkRules,
    detection: Detection,
    rankings: Iterable[Ranking],
    allowed: NDArray[np.bool_],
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
        table.phrase_class == len(PRONOUN_CLASSES),  # it opens with "the"
        table.kind == Kind.NAME,
    ]
    walks: Walks = {}
    for ranking in rankings:
        walks |= _walks(settings, ranking, allowed)
    return Environment(
        walks,
        [Profile(*row) for row in np.stack(aspects, 1).tolist()],
        np.stack(cues, 1).tolist(),
        rules,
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
