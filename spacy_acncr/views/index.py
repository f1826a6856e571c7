"""From places in a Doc to clusters, and the `coref_cluster` getters."""

from functools import cache

from spacy.tokens import Doc, Span, Token

from ..doc.clusters import DEFAULT_PREFIX, cluster_groups
from ..doc.text import Bounds
from .cluster import Cluster
from .prose import Prose

_CACHED_FROM = 300
"""In a Doc with more mentions, the getters keep their index for as long as it seems current."""
_KEPT = "_acncr_index"
"""An attribute of `doc.spans`, which dies with the Doc and is neither saved nor copied."""
_ALWAYS_CHECKED = 300
"""With more span groups, going over them all at each token would make a pass quadratic."""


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
    """An index that can tell whether the Doc has changed since it was made."""

    def __init__(self, doc: Doc) -> None:
        super().__init__(doc, DEFAULT_PREFIX)
        self._outline, self._state = self._outline_of(doc), self._state_of(doc)
        self._checked = self._asked = len(doc)
        prose = cache(lambda: Prose(doc))
        self.clusters = {n: Cluster(doc, n, group, prose) for n, group in self.groups.items()}

    @staticmethod
    def _outline_of(doc: Doc) -> tuple:
        return len(doc), len(doc.spans), doc.spans.get(f"{DEFAULT_PREFIX}_mentions")

    @staticmethod
    def _state_of(doc: Doc) -> tuple:
        groups = tuple(doc.spans.data.values())
        return groups, tuple(map(len, groups))

    def is_current(self, doc: Doc, position: int) -> bool:
        """On a pass forwards through a book, the groups are checked every so many tokens."""
        if self._outline != self._outline_of(doc):
            return False
        # Asking twice is usual for a mention. For another token it suggests an edit.
        onwards = position > self._asked - (position in self.innermost)
        self._asked = position
        stride = (len(doc.spans) - _ALWAYS_CHECKED) // 8
        if onwards and self._checked < position < self._checked + stride:
            return True
        self._checked = position
        return self._state == self._state_of(doc)


def _cluster_at(item: Token | Span) -> Cluster | None:
    doc, index = item.doc, vars(item.doc.spans).get(_KEPT)
    if index is None or not index.is_current(
        doc, item.i if isinstance(item, Token) else item.start
    ):
        index = _KeptIndex(doc)
        if len(index.mentions) > _CACHED_FROM:
            vars(doc.spans)[_KEPT] = index
    number = index.number_at(item)
    return None if number is None else index.clusters[number]


Token.set_extension("coref_cluster", getter=_cluster_at, force=True)
Span.set_extension("coref_cluster", getter=_cluster_at, force=True)
