"""From places in a Doc to clusters, and the `coref_cluster` getters."""

from operator import attrgetter

from spacy.tokens import Doc, Span, Token

from ..text.clusters import DEFAULT_PREFIX, INDEX, WatchedGroup, cluster_groups
from ..text.text import Bounds
from .cluster import Cluster
from .reading import Reading

_KEPT_FROM = 300
"""In a Doc with more mentions, the getters keep their index even if its groups report no edits."""
_COLUMNS: list[int | str] = ["ENT_TYPE", "ENT_IOB", "ENT_KB_ID", "TAG", "POS", "DEP"]
_ANNOTATION = attrgetter(*(str(name).lower() for name in _COLUMNS))


class Index:
    """From places in a Doc to cluster numbers."""

    def __init__(self, doc: Doc, prefix: str) -> None:
        self.groups = cluster_groups(doc, prefix)
        self.mentions = sorted(
            (span.start, -span.end, number, position)
            for number, group in self.groups.items()
            for position, span in enumerate(group)
        )
        self.exact: dict[Bounds, int] = {}
        self.innermost: dict[int, int] = {}
        for start, negated_end, number, _ in sorted(self.mentions, key=lambda m: m[0] + m[1]):
            self.exact[start, -negated_end] = number
            self.innermost |= dict.fromkeys(range(start, -negated_end), number)

    def number_at(self, item: Token | Span) -> int | None:
        if isinstance(item, Token):
            return self.innermost.get(item.i)
        return self.exact.get((item.start, item.end))


class _KeptIndex(Index):
    """Without it, a pass over a book's tokens would go over all its mentions at each one."""

    def __init__(self, doc: Doc) -> None:
        super().__init__(doc, DEFAULT_PREFIX)
        self._outline, self._reading = _outline(doc), Reading(doc, DEFAULT_PREFIX)
        self._clusters: dict[int, tuple[Cluster, list[Token], list[tuple]]] = {}
        self._annotation = doc.to_array(_COLUMNS)

    def is_current(self, doc: Doc, number: int | None) -> bool:
        """Whether the groups are as they were, and the words that name this cluster."""
        if self._outline != _outline(doc):
            return False
        if number is None:
            return True
        _, words, annotation = self._entry(number)
        return annotation == list(map(_ANNOTATION, words))

    def _entry(self, number: int) -> tuple[Cluster, list[Token], list[tuple]]:
        if number not in self._clusters:
            group = self.groups[number]
            words = [word for span in group for word in span if not word.is_stop]
            annotation = list(map(tuple, self._annotation[[word.i for word in words]].tolist()))
            self._clusters[number] = Cluster(self._reading, number, group), words, annotation
        return self._clusters[number]

    def cluster(self, number: int | None) -> Cluster | None:
        return None if number is None else self._entry(number)[0]


def _outline(doc: Doc) -> tuple:
    groups = list(doc.spans.data.values())
    return len(doc), list(doc.spans.data), groups, list(map(len, groups))


def _cluster_at(item: Token | Span) -> Cluster | None:
    doc, index = item.doc, vars(item.doc.spans).get(INDEX)
    if index is None or not index.is_current(doc, index.number_at(item)):
        index = _KeptIndex(doc)
        watched = all(isinstance(group, WatchedGroup) for group in index.groups.values())
        if watched or len(index.mentions) > _KEPT_FROM:
            vars(doc.spans)[INDEX] = index
    return index.cluster(index.number_at(item))


Token.set_extension("coref_cluster", getter=_cluster_at, force=True)
Span.set_extension("coref_cluster", getter=_cluster_at, force=True)
