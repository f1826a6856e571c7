"""Bunescu's greedy clustering (Algorithm 1) and its averaged perceptron (Algorithms 2-3)."""

import heapq
import random
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

import numpy as np
from scipy.special import expit

from ..lang.base import LinkRules
from ..text.entities import Entities, Link

Features = Mapping[str, float]
Pair = tuple[int, int]
"""Two clusters, each named by its first mention; the earlier comes first."""

THRESHOLD = "threshold"
"""The one feature of the empty pair. Its weight is the score that a merge must exceed."""
EMPTY_GOODNESS = 0.5


class Clusters(Protocol):
    """A clustering under way, which knows the pairs that may be joined."""

    entities: Entities

    def pairs(self) -> Iterable[Pair]: ...

    def __contains__(self, pair: Pair) -> bool: ...

    def features(self, pair: Pair) -> Features: ...

    def join(self, pair: Pair) -> Iterable[Pair]:
        """Join two clusters, and return the pairs whose features that changes."""


def score(weights: Mapping[str, float], features: Features) -> float:
    return sum([weights.get(name, 0.0) * value for name, value in features.items()])


def cluster(
    clusters: Clusters,
    measure: Callable[[Pair], float],
    threshold: float,
    rules: LinkRules,
    confidence: Callable[[float], float] = expit,
) -> None:
    """Algorithm 1. `confidence` is that of a link with a score."""
    current: dict[Pair, float] = {}
    heap: list[tuple[float, Pair]] = []

    def rescore(pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            current[pair] = value = measure(pair)
            if value > threshold:
                heapq.heappush(heap, (-value, pair))

    for mention in sorted(rules.demands):
        clusters.join((rules.entities.of(mention), mention))
    rescore(clusters.pairs())
    while heap:
        negated, pair = heapq.heappop(heap)
        if pair in clusters and current[pair] == -negated and not rules.objection(pair[1], pair[0]):
            rules.join(pair[1], Link(pair[0], float(confidence(-negated))))
            rescore(clusters.join(pair))


def goodness(clusters: Clusters, pair: Pair, gold: list[int]) -> float:
    """Eq. 1: the share of the new mention pairs that are right. In `gold`, 0 is no cluster."""
    earlier, later = ([gold[m] for m in clusters.entities.members(first)] for first in pair)
    return sum(earlier.count(label) for label in later if label) / (len(earlier) * len(later))


class Perceptron:
    """The weights, and their average over all steps so far."""

    def __init__(
        self, weights: Features | None = None, *, margin: float = 0.0, seed: int = 0
    ) -> None:
        self.margin = margin
        self._index = {name: i for i, name in enumerate({THRESHOLD: 0, **(weights or {})})}
        self._weights = np.array([(weights or {}).get(name, 0.0) for name in self._index])
        self._corrections = np.zeros_like(self._weights)
        self._steps = 1
        self._random = random.Random(seed)

    def averaged(self) -> dict[str, float]:
        mean = (self._weights - self._corrections / self._steps).round(4).tolist()
        return {name: mean[i] for name, i in self._index.items() if mean[i]}

    def _vector(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        ids = [self._index.setdefault(name, len(self._index)) for name in features]
        if len(self._index) > len(self._weights):
            spare = np.zeros(len(self._index))
            self._weights = np.concatenate([self._weights, spare])
            self._corrections = np.concatenate([self._corrections, spare])
        return np.array(ids), np.array(list(features.values()))

    def update(self, clusters: Clusters, gold: list[int]) -> int:
        """Algorithm 3 on one document. Returns the number of mistakes."""
        table = _Table()
        table.put(None, self._vector({THRESHOLD: 1.0}), EMPTY_GOODNESS)
        changed, mistakes = list(clusters.pairs()), 0
        while True:
            for pair in changed:
                table.put(
                    pair, self._vector(clusters.features(pair)), goodness(clusters, pair, gold)
                )
            scores, good = table.scores(self._weights), table.goodness()
            chosen = self._best(scores - self.margin * good)
            better = good > good[chosen]
            if (better & np.isfinite(scores)).any():
                mistakes += 1
                promoted = self._best(np.where(better, scores, -np.inf))
                for row, sign in ((promoted, 1), (chosen, -1)):
                    ids, values = table.vector(row)
                    np.add.at(self._weights, ids, sign * values)
                    np.add.at(self._corrections, ids, sign * values * self._steps)
                if table.pairs[chosen] is None:
                    # The paper stops here too. Then a missed link is corrected once in a
                    # document and a wrong one every time, and the threshold ends up too high.
                    chosen = promoted
            self._steps += 1
            best = table.pairs[chosen]
            if best is None:
                return mistakes
            changed = list(clusters.join(best))
            for pair in table.touching(best):
                if pair in clusters:
                    table.set_goodness(pair, goodness(clusters, pair, gold))
                else:
                    table.remove(pair)

    def _best(self, scores: np.ndarray) -> int:
        return int(self._random.choice(np.flatnonzero(scores == scores.max())))


class _Table:
    """The feature vectors of the open pairs, as arrays: one update changes every score."""

    def __init__(self) -> None:
        self.pairs: list[Pair | None] = []
        self._rows: dict[Pair | None, int] = {}
        self._by_cluster: dict[int, set[Pair]] = {}
        self._ids = np.zeros((0, 0), dtype=np.int64)
        self._values = np.zeros((0, 0))
        self._goodness = np.zeros(0)

    def put(self, pair: Pair | None, vector: tuple[np.ndarray, np.ndarray], good: float) -> None:
        row = self._rows.setdefault(pair, len(self.pairs))
        if row == len(self.pairs):
            self.pairs.append(pair)
        if pair is not None:
            for first in pair:
                self._by_cluster.setdefault(first, set()).add(pair)
        ids, values = vector
        rows, width = self._ids.shape
        if row >= rows or len(ids) > width:
            growth = (0, (row >= rows) * 512), (0, max(0, len(ids) - width))
            self._ids, self._values = np.pad(self._ids, growth), np.pad(self._values, growth)
            self._goodness = np.pad(self._goodness, growth[0], constant_values=-1)
        self._values[row] = 0
        self._ids[row, : len(ids)], self._values[row, : len(ids)] = ids, values
        self._goodness[row] = good

    def set_goodness(self, pair: Pair, good: float) -> None:
        self._goodness[self._rows[pair]] = good

    def remove(self, pair: Pair) -> None:
        self._goodness[self._rows.pop(pair)] = -1
        for first in pair:
            self._by_cluster[first].discard(pair)

    def touching(self, pair: Pair) -> set[Pair]:
        return self._by_cluster[pair[0]] | self._by_cluster[pair[1]]

    def vector(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        return self._ids[row], self._values[row]

    def goodness(self) -> np.ndarray:
        return self._goodness

    def scores(self, weights: np.ndarray) -> np.ndarray:
        scores = np.einsum("ij,ij->i", weights.take(self._ids), self._values)
        return np.where(self._goodness >= 0, scores, -np.inf)
