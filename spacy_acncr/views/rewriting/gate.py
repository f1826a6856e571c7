"""Whether to make an edit: two logistic regressions, which scripts/fit_gate.py fits."""

import json
import math
from functools import cache
from itertools import islice
from typing import NamedTuple

from ...lang.en.agreement import pronoun_class
from ...lang.en.lexicon import BUNDLED
from ..referent import Referent
from .grammar import SUBJECTS
from .phrases import Naming

LEAST = {"pronoun": 0.65, "noun": 0.8}
"""No edit is made that is less sure. A noun that stays is a smaller loss than a pronoun."""
_CLUMSIEST = 0.3
_NEAR = 10
WEIGHTS = BUNDLED / "gate.json"
Evidence = dict[str, float]


class Verdict(NamedTuple):
    confidence: float
    """The chance that the edit keeps the meaning."""
    objection: str | None
    evidence: Evidence


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS.read_bytes()))


def chance(outcome: str, found: Evidence) -> float:
    weights = _weights()[outcome]
    odds = sum(weights.get(name, 0.0) * value for name, value in found.items())
    return round(1 / (1 + math.exp(-odds)), 3)


def judge(referent: Referent, position: int, own: Naming | None) -> Verdict:
    """`own` is the mention cut down, unless it is a pronoun."""
    found, trust = _evidence(referent, position, own), referent.trust(position)
    if trust is not None:
        return Verdict(trust, None, found)
    confidence = chance("meaning", found)
    if confidence < LEAST["noun" if own else "pronoun"]:
        return Verdict(confidence, "doubtful", found)
    return Verdict(confidence, "clumsy" if chance("clumsy", found) > _CLUMSIEST else None, found)


def _odds(probability: float) -> float:
    probability = min(max(probability, 0.02), 0.99)
    return math.log(probability / (1 - probability))


def _evidence(referent: Referent, position: int, own: Naming | None) -> Evidence:
    naming, scores = referent.naming, referent.scores
    assert naming is not None
    head = own.head if own else referent.mentions[position][0]
    person = pronoun_class(head) or ""
    if own:
        kind = "name" if own.is_name else "noun"
    else:
        kind = person if person in ("it", "they") else "he"
    weakest = min(scores[max(0, position - _NEAR) : position + _NEAR])
    found = {
        kind: 1,
        "link": _odds(scores[position]),
        f"link of {kind}": _odds(scores[position]),
        "chain": _odds(referent.chains[position]),
        "link and chain": _odds(scores[position] * referent.chains[position]),
        f"chain of {kind}": _odds(referent.chains[position]),
        "weakest link near a noun" if own else "weakest link near": _odds(weakest),
        f"{kind} has a name": naming.is_name,
        "called after a subject": naming.head.dep_ in SUBJECTS,
        "several": naming.several,
    }
    if own:
        words = {word.lower_ for word in naming.words}
        modifiers = (t for t in head.lefts if t.dep_ in ("amod", "compound"))
        found["modified"] = any(t.lower_ not in words for t in modifiers)
        found["the"] = own.words[0].lower_ == "the"
    else:
        owner = head.dep_ == "poss"
        clause = (t for verb in islice(head.ancestors, 4) for t in verb.lefts if t != head)
        found |= {
            "speaker": person in ("i", "you"),
            "distance": math.log1p(abs(head.i - naming.head.i)) - 3,
            "plural for it": kind == "it" and naming.plural,
            "long owner": owner and (naming.words[-1] != naming.head or naming.several),
            "owner in its clause": owner and not naming.is_name and naming.head in clause,
        }
    return {name: float(value) for name, value in found.items()}
