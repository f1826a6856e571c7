"""The bracket notation for mentions that CoNLL-2012 and CorefUD have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..text.clusters import text_order
from ..text.text import Bounds
from .records import FormatError, Record, Report


class UnpairedBracket(FormatError):
    """It costs one mention, and published corpora have a few."""


class Brackets:
    """Pairs the brackets of one document."""

    def __init__(self, source: str, report: Report) -> None:
        self._source = source
        self._report = report
        self._open: dict[str, list[tuple[int, int, str, int | None]]] = defaultdict(list)
        self._clusters: dict[str, list[Bounds]] = {}
        self._fragments: list[tuple[str, Bounds]] = []
        """Each stands for a discontinuous mention, unless it is another mention too."""
        self._types: dict[Bounds, str] = {}
        self._heads: dict[Bounds, int] = {}

    def open(
        self, name: str, start: int, line: int, kind: str = "", head: int | None = None
    ) -> None:
        self._clusters.setdefault(name, [])
        self._open[name].append((start, line, kind, head))

    def close(self, name: str, end: int, line: int, *, whole: bool = True) -> None:
        if not self._open[name]:
            self._report(
                UnpairedBracket(self._source, line, f"the bracket {name}) was never opened")
            )
            return
        start, _, kind, head = self._open[name].pop()
        if start < end:  # else it holds only empty nodes
            self._clusters[name].append((start, end))
            self._fragments += [(name, (start, end))] * (not whole)
            self._types[start, end] = kind
            if head is not None:
                self._heads[start, end] = head

    def finish(self, record: Record) -> Record:
        unclosed = sorted((line, name) for name, rest in self._open.items() for _, line, *_ in rest)
        for line, name in unclosed:
            self._report(
                UnpairedBracket(self._source, line, f"the bracket ({name} is never closed")
            )
        counts = Counter(mention for cluster in self._clusters.values() for mention in cluster)
        for name, fragment in self._fragments:
            if counts[fragment] > 1:
                counts[fragment] -= 1
                self._clusters[name].remove(fragment)
        record.clusters = [cluster for cluster in self._clusters.values() if cluster]
        record.types, record.heads = self._types, self._heads
        return record


class Mark(NamedTuple):
    cluster: int
    mention: Bounds
    opens: bool
    closes: bool


def marks(record: Record, *, shared_edges: bool) -> dict[int, list[Mark]]:
    """For each word, its brackets in CorefUD's order, in which they nest.

    `shared_edges` allows a mention to start on the last word of another of its cluster.
    """
    closing: dict[int, list[Mark]] = defaultdict(list)
    opening: dict[int, list[Mark]] = defaultdict(list)
    whole: dict[int, list[Mark]] = defaultdict(list)
    for cluster in record.clusters:
        _check_nesting(record.id, cluster, shared_edges)
    mentions = ((n, mention) for n, cluster in enumerate(record.clusters, 1) for mention in cluster)
    for number, (start, end) in sorted(mentions, key=lambda found: text_order(found[1])):
        if end - start == 1:
            whole[start].append(Mark(number, (start, end), True, True))
        else:
            opening[start].append(Mark(number, (start, end), True, False))
            closing[end - 1].insert(0, Mark(number, (start, end), False, True))
    return {
        i: closing[i] + opening[i] + whole[i] if opening[i] else whole[i] + closing[i]
        for i in {*closing, *opening, *whole}
    }


def _check_nesting(name: str, cluster: Iterable[Bounds], shared_edges: bool) -> None:
    ends: list[int] = []
    for start, end in sorted(cluster, key=text_order):
        while ends and ends[-1] <= start + shared_edges:
            ends.pop()
        if ends and end > ends[-1]:
            raise ValueError(
                f"document {name}: two mentions of one cluster cross at word {start + 1}, "
                "which these brackets cannot express; write jsonlines or DocBin"
            )
        ends.append(end)
