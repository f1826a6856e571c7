"""The bracket notation for mentions that CoNLL-2012 and CorefUD have in common."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..doc.text import Bounds
from .records import FormatError, Record, Report


class Brackets:
    """Pairs the brackets of one document."""

    def __init__(self, source: str, report: Report) -> None:
        self._source = source
        self._report = report
        self._open: dict[str, list[tuple[int, int, str, int | None]]] = defaultdict(list)
        self._clusters: dict[str, list[Bounds]] = {}
        self._types: dict[Bounds, str] = {}
        self._heads: dict[Bounds, int] = {}

    def open(
        self, name: str, start: int, line: int, kind: str = "", head: int | None = None
    ) -> None:
        self._clusters.setdefault(name, [])
        self._open[name].append((start, line, kind, head))

    def close(self, name: str, end: int, line: int) -> None:
        if not self._open[name]:
            self._report(FormatError(self._source, line, f"the bracket {name}) was never opened"))
            return
        start, _, kind, head = self._open[name].pop()
        if start < end:  # else it holds only empty nodes
            self._clusters[name].append((start, end))
            self._types[start, end] = kind
            if head is not None:
                self._heads[start, end] = head

    def finish(self, record: Record) -> Record:
        unclosed = sorted((line, name) for name, rest in self._open.items() for _, line, *_ in rest)
        for line, name in unclosed:
            self._report(FormatError(self._source, line, f"the bracket ({name} is never closed"))
        record.clusters = [cluster for cluster in self._clusters.values() if cluster]
        record.types, record.heads = self._types, self._heads
        return record


class Mark(NamedTuple):
    cluster: int
    mention: Bounds
    opens: bool
    closes: bool


def marks(record: Record) -> dict[int, list[Mark]]:
    """For each word, its brackets in writing order."""
    found: dict[int, list[tuple[tuple[int, ...], Mark]]] = defaultdict(list)
    for number, cluster in enumerate(record.clusters, 1):
        _check_nesting(record.id, cluster)
        for mention in cluster:
            start, end = mention
            if end - start == 1:
                found[start].append(((2, 0, number), Mark(number, mention, True, True)))
            else:
                found[start].append(((1, -end, number), Mark(number, mention, True, False)))
                found[end - 1].append(((0, -start, -number), Mark(number, mention, False, True)))
    return {i: [mark for _, mark in sorted(entries)] for i, entries in found.items()}


def _check_nesting(name: str, cluster: Iterable[Bounds]) -> None:
    ends: list[int] = []
    for start, end in sorted(cluster, key=lambda bounds: (bounds[0], -bounds[1])):
        while ends and ends[-1] <= start + 1:
            ends.pop()
        if ends and end > ends[-1]:
            raise ValueError(
                f"document {name}: two mentions of one cluster cross at word {start + 1}, "
                "which brackets cannot express; write jsonlines or DocBin"
            )
        ends.append(end)
