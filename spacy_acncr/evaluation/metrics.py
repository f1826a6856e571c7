"""Coreference metrics, as counts that add up over documents."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..text.alignment import Extent

Mention = TypeVar("Mention", bound=Hashable)
Match = tuple[int, int]
"""A cluster of the key, and one of the response."""
CONLL_METRICS = ("muc", "b3", "ceafe")
NEUTRAL = ("it", "its")
NOT_NOMINAL = ("it", "its", "itself", "this", "that")


@dataclass(frozen=True)
class Counts:
    recalled: float = 0
    key: float = 0
    correct: float = 0
    response: float = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def recall(self) -> float:
        return self.recalled / self.key if self.key else 0.0

    @property
    def precision(self) -> float:
        return self.correct / self.response if self.response else 0.0

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


def distinct(clusters: Iterable[Iterable[Mention]]) -> list[list[Mention]]:
    """As in the reference scorer, a repeated mention counts in its first cluster only."""
    owner: dict[Mention, int] = {}
    members: dict[int, list[Mention]] = {}
    for number, cluster in enumerate(clusters):
        for mention in cluster:
            if mention not in owner:
                owner[mention] = number
                members.setdefault(number, []).append(mention)
    return list(members.values())


def right_links(
    clusters: Iterable[Iterable[Mention]], gold: Mapping[Mention, int]
) -> dict[Mention, bool]:
    """For each mention, whether it and one before it in its cluster are in one gold cluster."""
    judged = {}
    for cluster in clusters:
        seen = set()
        for mention in cluster:
            judged[mention] = mention in gold and gold[mention] in seen
            seen.add(gold.get(mention))
    return judged


def cluster_of(clusters: Iterable[Iterable[Mention]]) -> dict[Mention, int]:
    return {mention: i for i, cluster in enumerate(clusters) for mention in cluster}


def compare(
    key: Iterable[Iterable[Mention]], response: Iterable[Iterable[Mention]]
) -> dict[str, Counts]:
    """MUC, B3, CEAFe, CEAFm, LEA and mention detection for one document."""
    keys, responses = distinct(key), distinct(response)
    recall, precision = _one_way(keys, responses), _one_way(responses, keys)
    counts = {name: Counts(*recall[name], *precision[name]) for name in recall}

    owner = cluster_of(responses)
    shared = Counter((i, owner[m]) for i, cluster in enumerate(keys) for m in cluster if m in owner)
    entities = mentions = 0.0
    for group in _connected(shared, len(keys), len(responses)):
        mentions += _best_alignment({pair: shared[pair] for pair in group})
        sizes = {(i, j): len(keys[i]) + len(responses[j]) for i, j in group}
        entities += _best_alignment({pair: 2 * shared[pair] / sizes[pair] for pair in group})
    counts["ceafe"] = Counts(entities, len(keys), entities, len(responses))
    counts["ceafm"] = Counts(mentions, sum(map(len, keys)), mentions, sum(map(len, responses)))
    return counts


def _connected(pairs: Iterable[Match], keys: int, responses: int) -> Iterable[list[Match]]:
    """Clusters that share no mention, even through others, do not compete in an alignment."""
    from scipy.cluster.hierarchy import DisjointSet  # every spaCy program imports this module

    joined, groups = DisjointSet(range(keys + responses)), defaultdict(list)
    for i, j in pairs:
        joined.merge(i, keys + j)
    for i, j in pairs:
        groups[joined[i]].append((i, j))
    return groups.values()


def _best_alignment(similarity: Mapping[Match, float]) -> float:
    from scipy.optimize import linear_sum_assignment

    rows, columns = (
        np.unique(side, return_inverse=True)[1] for side in zip(*similarity, strict=True)
    )
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    table[rows, columns] = list(similarity.values())
    return float(table[linear_sum_assignment(table, maximize=True)].sum())


def _one_way(
    clusters: Sequence[Sequence[Mention]], others: Sequence[Sequence[Mention]]
) -> dict[str, tuple[float, float]]:
    """The numerator and denominator of recall; of precision with the sides swapped."""
    owner = cluster_of(others)
    muc = b3 = lea = found = 0.0
    for cluster in clusters:
        size = len(cluster)
        parts = Counter(owner[mention] for mention in cluster if mention in owner)
        found += parts.total()
        muc += parts.total() - len(parts)
        b3 += sum(n * n for n in parts.values()) / size
        if size > 1:
            lea += sum(n * (n - 1) for n in parts.values()) / (size - 1)
        else:
            lea += any(len(others[other]) == 1 for other in parts)
    total = sum(map(len, clusters))
    return {
        "muc": (muc, total - len(clusters)),
        "b3": (b3, total),
        "lea": (lea, total),
        "mention": (found, total),
    }


def compare_neutral(
    key: Iterable[Iterable[Extent]],
    response: Iterable[Iterable[Extent]],
    words: Mapping[Extent, str],
) -> dict[str, Counts]:
    """The it/its measure and B3 on neutral links. `words` has each mention's lower-case text."""
    keys, responses = distinct(key), distinct(response)
    gold = cluster_of(keys)
    predicted = nominal_antecedents(responses, words)
    right = sum(m in gold and gold.get(noun) == gold[m] for m, noun in predicted.items())
    return {
        "it": Counts(right, len(nominal_antecedents(keys, words)), right, len(predicted)),
        "neutral_b3": Counts(
            *_neutral_b3(keys, responses, words), *_neutral_b3(responses, keys, words)
        ),
    }


def nominal_antecedents(
    clusters: Iterable[Iterable[Extent]], words: Mapping[Extent, str]
) -> dict[Extent, Extent]:
    """From each "it" and "its" to the nearest earlier nominal mention of its cluster."""
    found = {}
    for cluster in clusters:
        nominal = None
        for mention in sorted(cluster):
            if words[mention] not in NOT_NOMINAL:
                nominal = mention
            elif words[mention] in NEUTRAL and nominal is not None:
                found[mention] = nominal
    return found


def _neutral_b3(
    clusters: list[list[Extent]], others: list[list[Extent]], words: Mapping[Extent, str]
) -> tuple[float, int]:
    """For each mention, the share of its links that are found, counting only those links
    with "it" or "its" at one end or both."""
    owner = cluster_of(others)
    total, count = 0.0, 0
    for cluster in clusters:
        neutral = [mention for mention in cluster if words[mention] in NEUTRAL]
        if not neutral or len(cluster) == 1:
            continue
        everyone, pronouns = (Counter(owner.get(m) for m in ms) for ms in (cluster, neutral))
        count += len(cluster)
        for mention in filter(owner.__contains__, cluster):
            if words[mention] in NEUTRAL:
                total += (everyone[owner[mention]] - 1) / (len(cluster) - 1)
            else:
                total += pronouns[owner[mention]] / len(neutral)
    return total, count


def add_up(documents: Iterable[Mapping[str, Counts]]) -> dict[str, Counts]:
    totals: dict[str, Counts] = {}
    for counts in documents:
        for name, value in counts.items():
            totals[name] = totals.get(name, Counts()) + value
    return totals


def conll(totals: Mapping[str, Counts], measure: str = "f1") -> float:
    """The mean over MUC, B3 and CEAFe."""
    return float(sum(getattr(totals[name], measure) for name in CONLL_METRICS) / 3)
