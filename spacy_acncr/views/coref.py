"""`doc._.coref`: a view of the clusters in `doc.spans`, which stores nothing."""

import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from ..text.clusters import (
    DEFAULT_PREFIX,
    Confidence,
    cluster_groups,
    part_keys,
    quote_keys,
    read_pairs,
)
from ..text.text import Bounds, Text
from . import html
from .cluster import Cluster
from .context import Context
from .cutting import cut_up
from .index import Index
from .reading import Reading
from .referent import Referent
from .rewriting.edits import Edit, Options, Rewriter, apply
from .rewriting.page import Page


class Quote(NamedTuple):
    span: Span
    """The quotation, with its marks."""
    speaker: Span | None
    """A mention of who says it."""


class Chunk(NamedTuple):
    """A passage that stands alone."""

    text: str
    edits: list[Edit]
    clusters: list[Cluster]
    """Those that it mentions, in the order in which it does."""
    headings: list[str]
    """Those that it stands under, from the top."""
    speaker: str | None
    """Who is speaking where it starts."""


def names_in(chunk: Chunk) -> list[str]:
    return list(dict.fromkeys(cluster.name for cluster in chunk.clusters if cluster.name))


class Coref:
    """The clusters of a Doc under one prefix. Make a new view after changing `doc.spans`."""

    def __init__(self, doc: Doc, prefix: str = DEFAULT_PREFIX) -> None:
        self.doc = doc
        self.prefix = prefix
        self._reading = Reading(doc, prefix)

    @property
    def _text(self) -> Text:
        return self._reading.text

    @cached_property
    def _page(self) -> Page:
        return Page(self._text)

    @cached_property
    def _clusters(self) -> dict[int, Cluster]:
        groups = cluster_groups(self.doc, self.prefix).items()
        return {n: Cluster(self._reading, n, g) for n, g in groups if len(g)}

    @cached_property
    def _index(self) -> Index:
        return Index(self.doc, self.prefix)

    @property
    def clusters(self) -> list[Cluster]:
        return list(self._clusters.values())

    def cluster_of(self, item: Token | Span) -> Cluster | None:
        """That of the innermost mention around a Token, or of the mention that a Span is."""
        number = self._index.number_at(item)
        return None if number is None else self._clusters[number]

    @cached_property
    def _named(self) -> dict[int, Cluster]:
        """By each word of each name."""
        return {token.i: c for c in self.clusters for name in c._names.spans for token in name}

    def cluster_named(self, span: Span) -> Cluster | None:
        """The cluster that this span names, even inside a longer mention."""
        if exact := self.cluster_of(span):
            return exact
        words = [t for t in self._reading.locate(span) if t.text[0].isupper() and t.lower_ != "the"]
        found = {self._named.get(token.i) for token in words}
        return found.pop() if len(found) == 1 else None

    @property
    def quotes(self) -> list[Quote]:
        """In text order, each before those within it."""
        found = read_pairs(self.doc, *quote_keys(self.prefix))
        return [Quote(span, speakers[0] if speakers else None) for span, speakers in found]

    @cached_property
    def _parts(self) -> dict[Bounds, list[Span]]:
        found = read_pairs(self.doc, *part_keys(self.prefix))
        return {(span.start, span.end): parts for span, parts in found}

    def parts_of(self, item: Token | Span) -> list[Span]:
        """The antecedents of a mention that has several, in text order."""
        bounds = (item.i, item.i + 1) if isinstance(item, Token) else (item.start, item.end)
        return list(self._parts.get(bounds, ()))

    def _within(self, start: int, end: int) -> Iterator[tuple[Referent, int]]:
        """The mentions that start in these words of the prose and end in them."""
        if start >= end:
            return
        mentions, (first, last) = self._index.mentions, self._text.restore((start, end))
        low, high = (bisect_left(mentions, (edge, -len(self.doc))) for edge in (first, last))
        for _, _, number, position in mentions[low:high]:
            referent = self._clusters[number]._referent
            if len(referent.mentions[position]) and referent.mentions[position].end <= end:
                yield referent, position

    def _referent_of(self, mention: Span) -> Referent:
        cluster = self.cluster_of(mention)
        return (
            cluster._referent
            if cluster
            else Referent(0, self._reading, [mention], [Confidence(1.0)])
        )

    @cached_property
    def _plurals(self) -> dict[int, tuple[int, list[Referent]]]:
        """By the word of each pronoun with parts: the number of its own cluster, and theirs."""
        return {
            self._reading.locate(self.doc[start:end]).start: (
                self._index.exact.get((start, end), 0),
                list(map(self._referent_of, parts)),
            )
            for (start, end), parts in self._parts.items()
        }

    def _rewriter(self, options: Options, spans: Iterable[Span | None]) -> Rewriter:
        if any(span is not None and span.doc is not self.doc for span in spans):
            raise ValueError("The span to resolve and those to protect must be of this Doc.")
        if not 0 <= options.min_confidence <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1, not {options.min_confidence}.")
        if not self._reading.english:
            language = self._reading.language
            warnings.warn(
                f"Rewriting is for English only: this text ({language}) stays as it is.",
                stacklevel=3,
            )
        return Rewriter(self._page, self._within, self._plurals if options.parts else {}, options)

    def edits(
        self,
        span: Span | None = None,
        *,
        nouns: bool = False,
        parts: bool = False,
        gloss: bool = False,
        min_confidence: float = 0.0,
        protect: Iterable[Span] = (),
    ) -> list[Edit]:
        """The changes that `resolve` makes, with their offsets in both texts."""
        protect = [protect] if isinstance(protect, Span) else list(protect)
        rewriter = self._rewriter(Options(nouns, parts, gloss, min_confidence), (span, *protect))
        offsets = (
            (0, len(self._text.original)) if span is None else (span.start_char, span.end_char)
        )
        return rewriter.edits(*offsets, map(self._reading.locate, protect))

    def resolve(
        self,
        span: Span | None = None,
        *,
        nouns: bool = False,
        parts: bool = False,
        gloss: bool = False,
        min_confidence: float = 0.0,
        protect: Iterable[Span] = (),
    ) -> str:
        """The text of the Doc or of `span`, with third-person pronouns replaced.

        `nouns` replaces noun mentions too, and `parts` a pronoun that has several antecedents.
        With `gloss`, the name is added in brackets, and nothing is replaced.
        Edits less sure than `min_confidence`, and the spans in `protect`, are left out.
        """
        edits = self.edits(
            span,
            nouns=nouns,
            parts=parts,
            gloss=gloss,
            min_confidence=min_confidence,
            protect=protect,
        )
        if span is None:
            return apply(self._text.original, 0, edits)
        return apply(span.text, span.start_char, edits)

    def chunk(
        self, span: Span | tuple[int, int], *, gloss: bool = False, min_confidence: float = 0.0
    ) -> Chunk:
        """A passage, given as a Span or as character offsets, made to stand alone.

        Each entity is named at its first mention there, unless the passage names it before that.
        """
        given = [span] if isinstance(span, Span) else []
        start, end = (span.start_char, span.end_char) if isinstance(span, Span) else span
        rewriter, text = (
            self._rewriter(Options(True, True, gloss, min_confidence), given),
            self._text.original,
        )
        if not 0 <= start <= end <= len(text):
            raise ValueError(
                f"({start}, {end}) are no offsets in a text of {len(text)} characters."
            )
        edits, words = rewriter.fewest_edits(start, end), self._text.between(start, end)
        numbers = [referent.number for referent, _ in self._within(words.start, words.end)]
        numbers += [p.number for word in words for p in self._plurals.get(word.i, (0, []))[1]]
        clusters = [self._clusters[number] for number in dict.fromkeys(numbers) if number]
        first = int(self._text.offsets[words.start, 0]) if len(words) else start
        context = self._context.headings(first), self._speaker(words.start) if len(words) else None
        return Chunk(apply(text[start:end], start, edits), edits, clusters, *context)

    @cached_property
    def _context(self) -> Context:
        return Context(self.doc, self._text, self.quotes)

    def _speaker(self, word: int) -> str | None:
        speaker = self._context.speaker(word)
        if not isinstance(speaker, Span):
            return speaker
        cluster, own = self.cluster_of(speaker), self._referent_of(speaker).naming
        return (cluster and cluster.name) or (own and " ".join(w.text for w in own.words))

    def _cut_up(self, size: int) -> Iterator[tuple[int, int]]:
        return cut_up(self._text, size)

    def _html(self, title: str = "") -> str:
        entities = [
            html.Highlight(c.number, c.main.text, [(m.start_char, m.end_char) for m in c])
            for c in self.clusters
        ]
        return html.section(self.doc.text, entities, title)

    def to_html(self) -> str:
        """A self-contained page that shows the clusters in colour."""
        return "".join(html.page([self._html()]))

    def _repr_html_(self) -> str:
        return html.STYLE + self._html()

    def __repr__(self) -> str:
        return f"Coref({self.clusters})"


Doc.set_extension("coref", getter=Coref, force=True)
