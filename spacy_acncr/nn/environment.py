"""The linking environment (Wang and Jin's eq. 3) and its reward (eq. 4, grounded in gold).

An episode is one mention's walk over its candidates. At each, the actor may LINK to it,
go to the NEXT, or stop with NO antecedent. The state also describes the candidate's cluster.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from ..settings import Objective

LINK, NEXT, NONE = range(3)
STATE_FEATURES = 20
NEGLIGIBLE = 0.002
"""The actor is not shown candidates less probable than this."""


class Profile(NamedTuple):
    """What a mention tells about its entity. 0 means unknown throughout."""

    gender: int = 0
    number: int = 0
    name: int = 0
    head: int = 0
    speaker: int = 0
    """For "I" and its forms: who says it."""


class Candidate(NamedTuple):
    antecedent: int
    score: float
    salience: float = 0.0
    compatibility: float = 0.0
    probability: float = 0.0
    """Set by the environment: the softmax of the scores, in which "no antecedent" scores 0."""


class Constraints(Protocol):
    """Knows which clusters a mention cannot join."""

    def add(self, mention: int, cluster: int) -> None: ...

    def forbids(self, mention: int, cluster: int) -> bool: ...


@dataclass
class _Entity:
    members: list[int] = field(default_factory=list)
    counts: Counter[tuple[str, int]] = field(default_factory=Counter)
    """How many members have each value of each Profile field; value -1 counts all known."""

    def add(self, mention: int, profile: Profile) -> None:
        self.members.append(mention)
        for name, value in zip(Profile._fields, profile, strict=True):
            if value:
                self.counts[name, value] += 1
                self.counts[name, -1] += 1

    def evidence(self, name: str, value: int) -> tuple[float, float]:
        """The shares of members that have this value, and another one."""
        if not value:
            return 0.0, 0.0
        same, known = self.counts[name, value], self.counts[name, -1]
        return same / (known + 1), (known - same) / (known + 1)


class Environment:
    """The clusters built so far. A cluster is named by its first mention."""

    def __init__(self, profiles: list[Profile], constraints: Constraints | None = None) -> None:
        self.profiles = profiles
        self._constraints = constraints
        self.cluster = list(range(len(profiles)))
        self._entities: dict[int, _Entity] = {}

    def link(self, mention: int, antecedent: int) -> None:
        self.cluster[mention] = self.cluster[antecedent]
        self._entity(antecedent).add(mention, self.profiles[mention])
        if self._constraints is not None:
            self._constraints.add(mention, self.cluster[mention])

    def options(self, mention: int, candidates: list[Candidate]) -> list[Candidate]:
        """The mention's walk: the candidates that are allowed and worth a look."""
        if (rules := self._constraints) is not None:
            clusters = {self.cluster[candidate.antecedent] for candidate in candidates}
            allowed = {cluster for cluster in clusters if not rules.forbids(mention, cluster)}
            candidates = [c for c in candidates if self.cluster[c.antecedent] in allowed]
        top = max([0.0, *(candidate.score for candidate in candidates)])
        weights = [math.exp(candidate.score - top) for candidate in candidates]
        total = math.exp(-top) + sum(weights)
        kept = [(c, w) for c, w in zip(candidates, weights, strict=True) if w > NEGLIGIBLE * total]
        total = math.exp(-top) + sum(weight for _, weight in kept)
        return [candidate._replace(probability=weight / total) for candidate, weight in kept]

    def _entity(self, mention: int) -> _Entity:
        first = self.cluster[mention]
        if first not in self._entities:
            self._entities[first] = _Entity()
            self._entities[first].add(first, self.profiles[first])
        return self._entities[first]

    def cluster_mass(self, walk: list[Candidate], weights: list[float]) -> dict[int, float]:
        """Sum a weight for each candidate over the candidates' clusters."""
        mass: dict[int, float] = {}
        for candidate, weight in zip(walk, weights, strict=True):
            cluster = self.cluster[candidate.antecedent]
            mass[cluster] = mass.get(cluster, 0.0) + weight
        return mass

    def states(self, mention: int, walk: list[Candidate]) -> list[list[float]]:
        """[steps, STATE_FEATURES] for the whole walk: NEXT changes no cluster."""
        profile = self.profiles[mention]
        mass = self.cluster_mass(walk, [c.probability for c in walk])
        none = max(0.0, 1 - sum(mass.values()))
        states = []
        for candidate in walk:
            entity = self._entity(candidate.antecedent)
            state = [
                math.tanh(candidate.score / 5),
                candidate.probability,
                mass[self.cluster[candidate.antecedent]],
                none,
                candidate.salience,
                candidate.compatibility,
                math.tanh(math.log(len(entity.members)) / 3),
                math.tanh(math.log(mention - candidate.antecedent) / 4),
                math.tanh(math.log(mention - entity.members[-1]) / 4),
                float(profile.head == 0),
            ]
            for name, value in zip(Profile._fields, profile, strict=True):
                state.extend(entity.evidence(name, value))
            states.append(state)
        return states

    def goodness(self, mention: int, antecedent: int, gold: list[int]) -> float:
        """How right a link is, from 0 to 1: half for the antecedent, half for its cluster.

        `gold` numbers each mention's true cluster from 1, and is 0 for other spans.
        """
        if not gold[mention]:
            return 0.0
        recent = self._entity(antecedent).members[-8:]
        share = sum(gold[member] == gold[mention] for member in recent) / len(recent)
        return (share + (gold[antecedent] == gold[mention])) / 2


def link_reward(objective: Objective, score: float, distance: int, goodness: float) -> float:
    """Eq. 4's decayed score, bounded, plus a term for being right. NEXT and NONE earn 0."""
    shaping = math.exp(-objective.distance_decay * distance) * math.tanh(score / 5)
    return objective.score_reward * shaping + objective.gold_reward * (2 * goodness - 1)
