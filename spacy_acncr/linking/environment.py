"""The linking environment: Wang and Jin's eq. 3.

An episode is one mention's walk over its candidates. At each, the actor may LINK to it,
go to the NEXT, or stop with NO antecedent. The state also holds what no pair score can
know: the candidate's cluster so far, and what later mentions make of the two.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

LINK, NEXT, NONE = range(3)
CUES = 11
STATE_FEATURES = 32 + 2 * CUES
NEGLIGIBLE = 0.002
"""The actor is not shown candidates less probable than this."""
FAINT = 0.04
"""Nor, on a walk by cluster, clusters less probable than this."""
_FOLLOWERS = 3


class Profile(NamedTuple):
    """What a mention tells about its entity. 0 means unknown throughout."""

    gender: int = 0
    number: int = 0
    name: int = 0
    head: int = 0
    speaker: int = 0
    """For "I" and its forms: who says it."""
    text: int = 0
    entity_type: int = 0


class Candidate(NamedTuple):
    antecedent: int
    score: float
    salience: float = 0.0
    compatibility: float = 0.0
    probability: float = 0.0
    """Set by the environment: the softmax of the scores, in which "no antecedent" scores 0."""


Walks = dict[int, list[Candidate]]
"""The candidates of each mention that has any, in the order in which the actor meets them."""


class LinkRules(Protocol):
    """Knows which links are forbidden, and which are demanded."""

    demands: dict[int, tuple[int, str]]
    """A mention's antecedent, and the rule that says so."""
    owners: dict[int, int]
    """A mention's possessive pronoun, which is never the same as it."""
    confidence: float

    def objection(self, mention: int, antecedent: int) -> str | None: ...

    def join(self, mention: int, antecedent: int) -> None: ...


class _Tally:
    def __init__(self, first: int, profile: Profile) -> None:
        self.members: list[int] = []
        self._counts: Counter[tuple[int, int]] = Counter()
        self._known = [0] * len(profile)
        self.add(first, profile)

    def add(self, mention: int, profile: Profile) -> None:
        self.members.append(mention)
        for aspect, value in enumerate(profile):
            if value:
                self._counts[aspect, value] += 1
                self._known[aspect] += 1

    def evidence(self, profile: Profile) -> list[float]:
        """For each aspect, the shares of members that have the profile's value, and another."""
        shares: list[float] = []
        for aspect, value in enumerate(profile):
            same, known = self._counts.get((aspect, value), 0), self._known[aspect]
            shares += (same / (known + 1), (known - same) / (known + 1)) if value else (0.0, 0.0)
        return shares


class Environment:
    """The clusters built so far. A cluster is named by its first mention.

    `cues` has CUES numbers about each mention. With `by_cluster`, the actor meets each
    cluster once, at its first candidate, and not each of its mentions.
    """

    def __init__(
        self,
        walks: Walks,
        profiles: list[Profile],
        cues: Sequence[Sequence[float]] | None = None,
        rules: LinkRules | None = None,
        *,
        by_cluster: bool = False,
    ) -> None:
        self.walks = walks
        self.cluster = list(range(len(profiles)))
        self._profiles = profiles
        self._cues = cues or [[0.0] * CUES] * len(profiles)
        self._rules = rules
        self.demanded: dict[int, Candidate] = {}
        self.objections: dict[int, dict[int, str]] = {}
        """For each mention, the rule against each of its forbidden candidates."""
        self._by_cluster = by_cluster
        self._entities: dict[int, _Tally] = {}
        self._doubt = [0.0] * len(profiles)
        self._followers: dict[int, list[int]] = {}
        for mention, candidates in walks.items():
            for candidate in candidates:
                if candidate.score > 0:
                    self._followers.setdefault(candidate.antecedent, []).append(mention)

    def link(self, mention: int, candidate: Candidate) -> None:
        self.cluster[mention] = self.cluster[candidate.antecedent]
        self._entity(mention).add(mention, self._profiles[mention])
        self._doubt[mention] = 1 - candidate.probability
        if self._rules is not None:
            self._rules.join(mention, candidate.antecedent)

    def open_mentions(self, threshold: float = 0.0) -> Iterator[int]:
        """Those that are the actor's to decide, in order. Demanded links are made on the way."""
        rules = self._rules
        demands = rules.demands if rules and rules.confidence > threshold else {}
        for mention in sorted({*self.walks, *demands}):
            if rules and mention in demands:
                self.demanded[mention] = Candidate(demands[mention][0], 0.0, 0, 0, rules.confidence)
                self.link(mention, self.demanded[mention])
            else:
                yield mention

    def members(self, mention: int) -> list[int]:
        return self._entity(mention).members

    def _entity(self, mention: int) -> _Tally:
        first = self.cluster[mention]
        if first not in self._entities:
            self._entities[first] = _Tally(first, self._profiles[first])
        return self._entities[first]

    def _barred(self, mention: int, rules: LinkRules) -> dict[int, str]:
        """The rule against each forbidden candidate."""
        walk = self.walks[mention]
        found = {c.antecedent: rules.objection(mention, c.antecedent) for c in walk}
        found |= dict.fromkeys(self._owners_own(mention, rules), "binding")
        return {antecedent: rule for antecedent, rule in found.items() if rule}

    def _owners_own(self, mention: int, rules: LinkRules) -> list[int]:
        """The candidates of "her sister" that "her", which chooses later, is surer of."""
        earlier = [c for c in self.walks.get(rules.owners.get(mention, -1), ()) if c[0] < mention]
        best = max(earlier, key=lambda candidate: candidate.score, default=None)
        if best is None or best.score <= 0:
            return []
        shared = [c for c in self.walks[mention] if self.cluster[c[0]] == self.cluster[best[0]]]
        return [c.antecedent for c in shared] if all(c.score < best.score for c in shared) else []

    def options(self, mention: int, *, merged: bool = True) -> list[Candidate]:
        """The mention's walk: the candidates that are allowed and worth a look."""
        candidates, cluster = self.walks[mention], self.cluster
        if self._rules is not None and (barred := self._barred(mention, self._rules)):
            self.objections[mention] = barred
            candidates = [c for c in candidates if c.antecedent not in barred]
        top = max([0.0, *(candidate.score for candidate in candidates)])
        weights = [math.exp(candidate.score - top) for candidate in candidates]
        least = NEGLIGIBLE * (math.exp(-top) + sum(weights))
        merged &= self._by_cluster
        firsts: dict[int, Candidate] = {}
        mass: dict[int, float] = {}
        for candidate, weight in zip(candidates, weights, strict=True):
            if weight > least:
                key = cluster[candidate.antecedent] if merged else candidate.antecedent
                firsts.setdefault(key, candidate)
                mass[key] = mass.get(key, 0.0) + weight
        total = math.exp(-top) + sum(mass.values())
        walk = [Candidate(*first[:4], mass[key] / total) for key, first in firsts.items()]
        return [c for c in walk if c.probability > FAINT] if merged else walk

    def cluster_mass(self, walk: list[Candidate], weights: list[float]) -> dict[int, float]:
        """Sum a weight for each candidate over the candidates' clusters."""
        mass: dict[int, float] = {}
        for candidate, weight in zip(walk, weights, strict=True):
            cluster = self.cluster[candidate.antecedent]
            mass[cluster] = mass.get(cluster, 0.0) + weight
        return mass

    def _later_support(self, mention: int, followers: list[int]) -> Counter[int]:
        """For each cluster, how many of the followers would also take it as antecedent."""
        support: Counter[int] = Counter()
        for follower in followers:
            walk = self.walks[follower]
            support.update(
                {self.cluster[c.antecedent] for c in walk if c.score > 0 and c.antecedent < mention}
            )
        return support

    def states(self, mention: int, walk: list[Candidate]) -> list[list[float]]:
        """[steps, STATE_FEATURES] for the whole walk: NEXT changes no cluster."""
        profile = self._profiles[mention]
        mass = self.cluster_mass(walk, [c.probability for c in walk])
        none = max(0.0, 1 - sum(mass.values()))
        scores = {c.antecedent: c.score for c in self.walks[mention]}
        followers = self._followers.get(mention, [])[:_FOLLOWERS]
        support = self._later_support(mention, followers)
        states = []
        for antecedent, score, salience, compatibility, probability in walk:
            entity, cluster = self._entity(antecedent), self.cluster[antecedent]
            recent = [math.tanh(scores.get(member, -8.0) / 5) for member in entity.members[-4:]]
            states.append(
                [
                    math.tanh(score / 5),
                    probability,
                    mass[cluster],
                    none,
                    salience,
                    compatibility,
                    math.tanh(math.log(len(entity.members)) / 3),
                    math.tanh(math.log(mention - antecedent) / 4),
                    math.tanh(math.log(mention - entity.members[-1]) / 4),
                    float(profile.head == 0),
                    *entity.evidence(profile),
                    math.tanh(math.log((mass[cluster] + 1e-9) / (none + 1e-9)) / 4),
                    recent[-1],
                    sum(recent) / len(recent),
                    self._doubt[antecedent],
                    len(followers) / _FOLLOWERS,
                    support[cluster] / max(1, len(followers)),
                    float(bool(followers) and not support[cluster]),
                    float(len(entity.members) == 1),
                    *self._cues[mention],
                    *self._cues[antecedent],
                ]
            )
        return states
