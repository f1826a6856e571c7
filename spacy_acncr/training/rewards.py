"""What a link earns. NEXT and NONE earn 0.

`gold` numbers each mention's true cluster from 1, and is 0 for other spans.
"""

import math
from collections import Counter
from collections.abc import Mapping

from ..model.settings import Objective


def goodness(mention: int, antecedent: int, recent: list[int], gold: list[int]) -> float:
    """How right a link is, from 0 to 1: half for the antecedent, half for its entity of late."""
    if not gold[mention]:
        return 0.0
    share = sum(gold[member] == gold[mention] for member in recent) / len(recent)
    return (share + (gold[antecedent] == gold[mention])) / 2


def link_reward(objective: Objective, score: float, distance: int, goodness: float) -> float:
    """Eq. 4's decayed score, bounded, plus a term for being right."""
    shaping = math.exp(-objective.distance_decay * distance) * math.tanh(score / 5)
    return objective.score_reward * shaping + objective.gold_reward * (2 * goodness - 1)


class MetricChange:
    """What one link adds to a finished document's CoNLL score, all other links being kept.

    The mention takes along all that was later linked to it. Each F1 is linearised about
    a typical value, which makes the score a sum over clusters.
    """

    def __init__(self, antecedents: Mapping[int, int], cluster: list[int], gold: list[int]) -> None:
        self._cluster = cluster
        self._sizes = Counter(gold)
        self._below = [Counter([number]) for number in gold]
        for mention in sorted(antecedents, reverse=True):
            self._below[antecedents[mention]].update(self._below[mention])

    def __call__(self, mention: int, antecedent: int) -> float:
        """About 1 for a plain right link; the square root keeps large merges in bounds."""
        moved, rest = self._below[mention], self._below[self._cluster[antecedent]]
        if self._cluster[mention] == self._cluster[antecedent]:
            rest = rest - moved
        change = self._worth([moved + rest]) - self._worth([moved, rest])
        return math.copysign(math.sqrt(abs(change) / 3), change)

    def _worth(self, clusters: list[Counter[int]]) -> float:
        """In units of one over the number of mentions, a quarter of which start a cluster."""
        worth, aligned = 0.0, {0: 0.0}
        for cluster in clusters:
            if (size := cluster.total()) < 2:
                continue
            shared = [(gold, n, self._sizes[gold]) for gold, n in cluster.items() if gold]
            muc = 2 * sum(n - 1 for _, n, _ in shared) - 0.78 * (size - 1)
            b3 = sum(n * n / size + n * n / whole for _, n, whole in shared) - 0.7 * size
            overlap, best = max(((2 * n / (size + w), g) for g, n, w in shared), default=(0.0, 0))
            aligned[best] = max(overlap, aligned.get(best, 0.0))
            worth += muc / 1.5 + b3 / 2 - 0.62 / 0.5
        return worth + 2 * sum(aligned.values()) / 0.5
