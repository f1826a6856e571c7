"""`doc._.coref` and `coref_cluster`: views of the clusters in `doc.spans`, which store nothing."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

from spacy.tokens import Doc, Span, SpanGroup, Token

from ..doc.clusters import DEFAULT_PREFIX, cluster_groups
from ..doc.text import Bounds
from . import html
from .rewriting.edits import Edit, Referent, Rewriter, apply

_CACHED_FROM = 300
"""In a Doc with more mentions, the getters keep their index for as long as it seems current."""
_ALWAYS_CHECKED = 300
"""With more span groups, going over them all at each token would make a pass quadratic."""


_Mains = dict[int, tuple[int, int, int, int, int]]
"""The start, end, label, kb_id and id of each main mention that has been asked for."""


class Cluster:
    """The mentions of one entity."""

    def __init__(
        self, doc: Doc, number: int, group: SpanGroup, mains: _Mains | None = None
    ) -> None:
        self.number = number
        self._mains = {} if mains is None else mains
        self._doc = doc  # a SpanGroup does not keep its Doc alive
        self._group = group

    @cached_property
    def _entity(self) -> Referent:
        return Referent(self.number, list(self._group), self._group.attrs.get("scores"))

    @property
    def mentions(self) -> list[Span]:
        return list(self._entity.mentions)

    @property
    def scores(self) -> list[float]:
        """The confidence of each mention's link; 1 for the first, and where none is stored."""
        return list(self._entity.scores)

    @property
    def main(self) -> Span:
        """A name, or else the best noun phrase, or else the first mention."""
        if self.number not in self._mains:
            naming = self._entity.naming
            span = self._group[0] if naming is None else naming.span
            self._mains[self.number] = span.start, span.end, span.label, span.kb_id, span.id
        start, end, label, kb_id, span_id = self._mains[self.number]
        return Span(self._doc, start, end, label, kb_id=kb_id, span_id=span_id)

    def __len__(self) -> int:
        return len(self._group)

    def __iter__(self) -> Iterator[Span]:
        return iter(self._entity.mentions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cluster) and self._group is other._group

    def __hash__(self) -> int:
        return id(self._group)

    def __repr__(self) -> str:
        return f"{self.main.text}: {self.mentions}"


class _Index:
    """From places in a Doc to cluster numbers. It holds no reference to the Doc."""

    def __init__(self, doc: Doc, prefix: str) -> None:
        self.groups = cluster_groups(doc, prefix)
        self.mentions = sorted(
            (span.start, -span.end, number, position)
            for number, group in self.groups.items()
            for position, span in enumerate(group)
        )
        self.mains: _Mains = {}
        self.exact: dict[Bounds, int] = {}
        self.innermost: dict[int, int] = {}
        for start, negated_end, number, _ in sorted(self.mentions, key=lambda m: m[0] + m[1]):
            self.exact[start, -negated_end] = number
            self.innermost |= dict.fromkeys(range(start, -negated_end), number)

    def number_at(self, item: Token | Span) -> int | None:
        if isinstance(item, Token):
            return self.innermost.get(item.i)
        return self.exact.get((item.start, item.end))


class Coref:
    """The clusters of a Doc under one prefix. Make a new view after changing `doc.spans`."""

    def __init__(self, doc: Doc, prefix: str = DEFAULT_PREFIX) -> None:
        self.doc = doc
        self.prefix = prefix

    @cached_property
    def _clusters(self) -> dict[int, Cluster]:
        groups = cluster_groups(self.doc, self.prefix)
        return {n: Cluster(self.doc, n, group) for n, group in groups.items() if len(group)}

    @cached_property
    def _index(self) -> _Index:
        return _Index(self.doc, self.prefix)

    @cached_property
    def _text(self) -> str:
        return self.doc.text

    @cached_property
    def _apostrophe(self) -> str:
        return "’" if self._text.count("’") > self._text.count("'") else "'"

    @property
    def clusters(self) -> list[Cluster]:
        return list(self._clusters.values())

    def cluster_of(self, item: Token | Span) -> Cluster | None:
        """That of the innermost mention around a Token, or of the mention that a Span is."""
        number = self._index.number_at(item)
        return None if number is None else self._clusters[number]

    def _within(self, start: int, end: int) -> Iterator[tuple[Referent, int]]:
        mentions = self._index.mentions
        low, high = (
            bisect_left(mentions, (start, -len(self.doc))),
            bisect_left(mentions, (end, -len(self.doc))),
        )
        for _, negated_end, number, position in mentions[low:high]:
            if -negated_end <= end:
                yield self._clusters[number]._entity, position

    def edits(
        self,
        span: Span | None = None,
        *,
        nouns: bool = False,
        min_confidence: float = 0.0,
        protect: Iterable[Span] = (),
    ) -> list[Edit]:
        """The changes that `resolve` makes, with their offsets in both texts."""
        protect = [protect] if isinstance(protect, Span) else list(protect)
        if any(other is not None and other.doc is not self.doc for other in (span, *protect)):
            raise ValueError("The span to resolve and those to protect must be of this Doc.")
        if not 0 <= min_confidence <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1, not {min_confidence}.")
        rewriter = Rewriter(
            self.doc, self._within, self._apostrophe, nouns=nouns, min_confidence=min_confidence
        )
        return rewriter.edits(self.doc[:] if span is None else span, protect)

    def resolve(
        self,
        span: Span | None = None,
        *,
        nouns: bool = False,
        min_confidence: float = 0.0,
        protect: Iterable[Span] = (),
    ) -> str:
        """The text of the Doc or of `span`, with third-person pronouns replaced.

        `nouns` replaces noun mentions too. Links less sure than `min_confidence` and the
        spans in `protect` are left as they are.
        """
        edits = self.edits(span, nouns=nouns, min_confidence=min_confidence, protect=protect)
        if span is None:
            return apply(self._text, 0, edits)
        return apply(span.text, span.start_char, edits)

    def _html(self, title: str = "") -> str:
        entities = [
            html.Highlight(c.number, c.main.text, [(m.start_char, m.end_char) for m in c])
            for c in self.clusters
        ]
        return html.section(self._text, entities, title)

    def to_html(self) -> str:
        """A self-contained page that shows the clusters in colour."""
        return "".join(html.page([self._html()]))

    def _repr_html_(self) -> str:
        return html.STYLE + self._html()

    def __repr__(self) -> str:
        return f"Coref({self.clusters})"


class _KeptIndex(_Index):
    """An index that can tell whether the Doc has changed since it was made."""

    def __init__(self, doc: Doc) -> None:
        super().__init__(doc, DEFAULT_PREFIX)
        self._outline, self._state = self._outline_of(doc), self._state_of(doc)
        self._checked = self._asked = len(doc)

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


_indexes: "WeakKeyDictionary[Doc, _KeptIndex]" = WeakKeyDictionary()


def _cluster_at(item: Token | Span) -> Cluster | None:
    doc, index = item.doc, _indexes.get(item.doc)
    if index is None or not index.is_current(
        doc, item.i if isinstance(item, Token) else item.start
    ):
        index = _KeptIndex(doc)
        if len(index.mentions) > _CACHED_FROM:
            _indexes[doc] = index
    number = index.number_at(item)
    return None if number is None else Cluster(doc, number, index.groups[number], index.mains)


Doc.set_extension("coref", getter=Coref, force=True)
Token.set_extension("coref_cluster", getter=_cluster_at, force=True)
Span.set_extension("coref_cluster", getter=_cluster_at, force=True)
