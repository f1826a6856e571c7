"""The linking environment: Wang and Jin's eq. 3.

An episode is one mention's walk over its candidates. At each, the actor may LINK to it,
go to the NEXT, or stop with NO antecedent. The state also holds what no pair score can
know: the candidate's cluster so far, and what later mentions make of the two.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..lang.base import LinkRules
from ..model.policy import CUES
from ..text.entities import Link

NEGLIGIBLE = 0.002
"""The actor is not shown candidates less probable than this."""
FAINT = 0.04
"""Nor, on a walk by cluster, clusters less probable than this."""
_FOLLOWERS, _RECENT = 3, 8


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


class _Tally:
    """The profiles of an entity's mentions so far."""

    def __init__(self, profile: Profile) -> None:
        self._counts: Counter[tuple[int, int]] = Counter()
        self._known = [0] * len(profile)
        self.add(profile)

    def add(self, profile: Profile) -> None:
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
    """What the actor sees of the entities in `rules.entities`, which it goes on to build.

    `cues` has CUES numbers about each mention. With `by_cluster`, the actor meets each
    entity once, at its first candidate, and not each of its mentions.
    """

    def __init__(
        self,
        walks: Walks,
        profiles: list[Profile],
        rules: LinkRules,
        cues: Sequence[Sequence[float]] | None = None,
        *,
        by_cluster: bool = False,
    ) -> None:
        self.walks, self.entities = walks, rules.entities
        self._profiles, self._rules, self._by_cluster = profiles, rules, by_cluster
        self._cues = cues or [[0.0] * CUES] * len(profiles)
        self.objections: dict[int, dict[int, str]] = {}
        """For each mention, the rule against each of its forbidden candidates."""
        self._tallies: dict[int, _Tally] = {}
        self._doubt = [0.0] * len(profiles)
        self._followers: dict[int, list[int]] = {}
        for mention, candidates in walks.items():
            for candidate in candidates:
                if candidate.score > 0:
                    self._followers.setdefault(candidate.antecedent, []).append(mention)

    def link(self, mention: int, candidate: Candidate, confidence: float) -> None:
        self._rules.join(mention, Link(candidate.antecedent, confidence))
        self._count(mention, candidate.probability)

    def _count(self, mention: int, probability: float) -> None:
        self._tally(mention).add(self._profiles[mention])
        self._doubt[mention] = 1 - probability

    def open_mentions(self) -> Iterator[int]:
        """Those that are the actor's to decide, in order."""
        demands = self._rules.demands
        for mention in sorted({*self.walks, *demands}):
            if mention in demands:
                self._count(mention, demands[mention].confidence)
            else:
                yield mention

    def before(self, mention: int, antecedent: int) -> tuple[int, list[int]]:
        """How many mentions the antecedent's entity has before this one, and the latest of them."""
        members = self.entities.members(antecedent)
        count = bisect_left(members, mention)
        return count, members[max(0, count - _RECENT) : count]

    def _tally(self, mention: int) -> _Tally:
        if (entity := self.entities.of(mention)) not in self._tallies:
            self._tallies[entity] = _Tally(self._profiles[entity])
        return self._tallies[entity]

    def _barred(self, mention: int) -> dict[int, str]:
        """The rule against each forbidden candidate."""
        walk = self.walks[mention]
        found = {c.antecedent: self._rules.objection(mention, c.antecedent) for c in walk}
        found |= dict.fromkeys(self._owners_own(mention), "binding")
        return {antecedent: rule for antecedent, rule in found.items() if rule}

    def _owners_own(self, mention: int) -> list[int]:
        """The candidates of "her sister" that "her", which chooses later, is surer of."""
        owner = self._rules.owners.get(mention, -1)
        earlier = [c for c in self.walks.get(owner, ()) if c[0] < mention]
        best = max(earlier, key=lambda candidate: candidate.score, default=None)
        if best is None or best.score <= 0:
            return []
        shared = [c for c in self.walks[mention] if self.entities.together(c[0], best[0])]
        return [c.antecedent for c in shared] if all(c.score < best.score for c in shared) else []

    def options(self, mention: int, *, merged: bool = True) -> list[Candidate]:
        """The mention's walk: the candidates that are allowed and worth a look."""
        candidates = self.walks[mention]
        if barred := self._barred(mention):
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
                key = self.entities.of(candidate.antecedent) if merged else candidate.antecedent
                firsts.setdefault(key, candidate)
                mass[key] = mass.get(key, 0.0) + weight
        total = math.exp(-top) + sum(mass.values())
        walk = [Candidate(*first[:4], mass[key] / total) for key, first in firsts.items()]
        return [c for c in walk if c.probability > FAINT] if merged else walk

    def cluster_mass(self, walk: list[Candidate], weights: list[float]) -> dict[int, float]:
        """Sum a weight for each candidate over the candidates' clusters."""
        mass: dict[int, float] = {}
        for candidate, weight in zip(walk, weights, strict=True):
            cluster = self.entities.of(candidate.antecedent)
            mass[cluster] = mass.get(cluster, 0.0) + weight
        return mass

    def _later_support(self, mention: int, followers: list[int]) -> Counter[int]:
        """For each cluster, how many of the followers would also take it as antecedent."""
        support: Counter[int] = Counter()
        for follower in followers:
            walk = self.walks[follower]
            support.update(
                {self.entities.of(c[0]) for c in walk if c.score > 0 and c.antecedent < mention}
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
            cluster, (size, members) = (
                self.entities.of(antecedent),
                self.before(mention, antecedent),
            )
            recent = [math.tanh(scores.get(member, -8.0) / 5) for member in members[-4:]]
            states.append(
                [
                    math.tanh(score / 5),
                    probability,
                    mass[cluster],
                    none,
                    salience,
                    compatibility,
                    math.tanh(math.log(size) / 3),
                    math.tanh(math.log(mention - antecedent) / 4),
                    math.tanh(math.log(mention - members[-1]) / 4),
                    float(profile.head == 0),
                    *self._tally(antecedent).evidence(profile),
                    math.tanh(math.log((mass[cluster] + 1e-9) / (none + 1e-9)) / 4),
                    recent[-1],
                    sum(recent) / len(recent),
                    self._doubt[antecedent],
                    len(followers) / _FOLLOWERS,
                    support[cluster] / max(1, len(followers)),
                    float(bool(followers) and not support[cluster]),
                    float(size == 1),
                    *self._cues[mention],
                    *self._cues[antecedent],
                ]
            )
        return states
