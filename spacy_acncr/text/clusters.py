"""The only reader and writer of clusters in `doc.spans`."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup

from .text import Bounds, Text

DEFAULT_PREFIX = "coref"
_ORIGIN = "acncr@"
"""With its start, the id of each span that we write. That tells how far it has been moved."""


INDEX = "_acncr_index"
"""An attribute of `doc.spans` for the getters' index. It is neither saved nor copied."""


class WatchedGroup(SpanGroup):
    """It drops that index at the edits that a group's length may not show."""

    def __setitem__(self, index: int, span: Span) -> None:
        vars(self.doc.spans).pop(INDEX, None)
        super().__setitem__(index, span)  # type: ignore[misc]

    def __delitem__(self, index: int) -> None:
        vars(self.doc.spans).pop(INDEX, None)
        super().__delitem__(index)  # type: ignore[misc]


class Antecedent(NamedTuple):
    bounds: Bounds
    rule: str | None = None
    """The rule that made it, if the scores did not."""


class Speech(NamedTuple):
    bounds: Bounds
    speaker: Bounds | None


@dataclass
class Prediction:
    clusters: list[list[Bounds]]
    scores: dict[Bounds, float]
    links: dict[Bounds, Antecedent] = field(default_factory=dict)
    quotes: list[Speech] = field(default_factory=list)
    parts: dict[Bounds, list[Bounds]] = field(default_factory=dict)
    """The antecedents of each mention that has several."""
    voices: dict[int, Bounds] = field(default_factory=dict)
    """A mention of each speaker of a transcript."""
    types: dict[Bounds, str] = field(default_factory=dict)
    """What kind of thing each mention is, where the resolver says so."""
    skipped: str | None = None
    """Why the text was not resolved."""
    text: Text | None = None
    """As the resolver read it."""


def _stored(doc: Doc, prefix: str) -> dict[int, SpanGroup]:
    pattern = re.compile(re.escape(prefix) + r"_clusters_(\d+)")
    matches = ((pattern.fullmatch(key), group) for key, group in doc.spans.items())
    return dict(sorted({int(match[1]): group for match, group in matches if match}.items()))


def cluster_groups(doc: Doc, prefix: str = DEFAULT_PREFIX) -> dict[int, SpanGroup]:
    """Each cluster's span group by its number, in order.

    `Doc.from_docs` joins the groups of one name. They are told apart again by their spans' shifts.
    """
    groups, parts = _stored(doc, prefix), list[list[Span]]()
    for group in groups.values():
        spans = [_checked(span) for span in group]
        by_shift: dict[int | None, list[Span]] = {}
        for span in spans:
            by_shift.setdefault(_shift(span), []).append(span)
        parts += by_shift.values() if len(by_shift.keys() - {None}) > 1 else [spans]
    if len(parts) == len(groups):
        return groups
    ordered = sorted(filter(None, parts), key=lambda spans: (spans[0].start, -spans[0].end))
    return {number: SpanGroup(doc, spans=spans) for number, spans in enumerate(ordered, 1)}


def _checked(span: Span) -> Span:
    """Merging or splitting tokens leaves a stored span's token indices as they were."""
    doc, start, end = span.doc, span.start, span.end
    if start < end and not (
        end <= len(doc)
        and doc[start].idx == span.start_char
        and doc[end - 1].idx + len(doc[end - 1]) == span.end_char
    ):
        raise ValueError(
            "Tokens were merged or split after the clusters were set, so the spans no longer fit "
            "them. Add the resolver after components such as merge_entities and "
            "merge_noun_chunks, or run it on this Doc again."
        )
    return span


def _span(doc: Doc, bounds: Bounds, number: int) -> Span:
    return Span(doc, *bounds, str(number), span_id=f"{_ORIGIN}{bounds[0]}")


def _shift(span: Span) -> int | None:
    strings: Any = span.doc.vocab.strings
    own = span.id in strings and span.id_.startswith(_ORIGIN)
    return span.start - int(span.id_.removeprefix(_ORIGIN)) if own else None


def read_clusters(doc: Doc, prefix: str = DEFAULT_PREFIX) -> list[list[Bounds]]:
    groups = cluster_groups(doc, prefix).values()
    return [[(span.start, span.end) for span in group] for group in groups if len(group)]


def gold_prefix(reference: Doc, prefix: str) -> str:
    """Gold clusters are under the component's prefix or else the default, as converted."""
    return prefix if read_clusters(reference, prefix) else DEFAULT_PREFIX


def text_order(bounds: Bounds) -> Bounds:
    """Sort key: by start, and the outer mention first."""
    return bounds[0], -bounds[1]


def write_clusters(
    doc: Doc,
    clusters: Iterable[Iterable[Bounds]],
    prefix: str = DEFAULT_PREFIX,
    scores: Mapping[Bounds, float] | None = None,
    types: Mapping[Bounds, str] | None = None,
) -> None:
    """Replace the clusters under this prefix, numbering them by first mention."""
    for number in _stored(doc, prefix):
        doc.spans.pop(f"{prefix}_clusters_{number}", None)
    ordered = [sorted(set(cluster), key=text_order) for cluster in clusters]
    ordered = sorted(filter(None, ordered), key=lambda cluster: text_order(cluster[0]))
    mentions = []
    for number, cluster in enumerate(ordered, 1):
        key = f"{prefix}_clusters_{number}"
        spans = [_span(doc, bounds, number) for bounds in cluster]
        attrs: dict[str, object] = (
            {} if scores is None else {"scores": [scores[b] for b in cluster]}
        )
        if kinds := Counter(types[bounds] for bounds in cluster if types and bounds in types):
            attrs["type"] = kinds.most_common(1)[0][0]
        doc.spans[key] = WatchedGroup(doc, name=key, spans=spans, attrs=attrs)
        mentions += spans
    mentions.sort(key=lambda span: (span.start, -span.end))
    doc.spans[f"{prefix}_mentions"] = mentions
    doc.spans.pop(f"{prefix}_scores", None)
    if scores and mentions:
        labels = (str(scores[span.start, span.end]) for span in mentions)
        labelled = zip(mentions, labels, strict=True)
        doc.spans[f"{prefix}_scores"] = [Span(doc, s.start, s.end, label) for s, label in labelled]


class Confidence(NamedTuple):
    score: float
    """NaN if it was lost."""
    predicted: bool = False
    """If not, a user wrote the link, and it is sure."""


class Confidences:
    """Those of a Doc's links.

    A group's `attrs` are lost in JSON and when Docs are joined, and go by position, which an edit
    shifts. So each confidence is also the label of a span.
    """

    def __init__(self, doc: Doc, prefix: str) -> None:
        self._scores, self._homes = (
            {(span.start, span.end): span.label for span in doc.spans.get(f"{prefix}_{key}", ())}
            for key in ("scores", "mentions")
        )

    def of(self, group: SpanGroup) -> list[Confidence]:
        spans, listed = list(group), group.attrs.get("scores")
        bounds = [(span.start, span.end) for span in spans]
        homes = Counter(map(self._homes.get, bounds))
        as_written = len(homes) == 1 and bounds == sorted(bounds, key=text_order)
        if listed is not None and len(listed) == len(spans) and (as_written or not self._scores):
            return [Confidence(score, True) for score in listed]
        found, first = [], min(bounds, key=text_order, default=None)
        for span, own in zip(spans, bounds, strict=True):
            if own not in self._homes or homes[self._homes[own]] == 1:
                found.append(Confidence(1.0))
            elif own in self._scores:
                score = float(group.doc.vocab.strings[self._scores[own]])
                found.append(Confidence(1.0 if own == first else score, True))
            else:  # a converted corpus never had any, and its spans are where we put them
                sure = own == first or (listed is None and _shift(span) == 0)
                found.append(Confidence(1.0 if sure else math.nan))
        return found


def write_heads(doc: Doc, heads: Mapping[Bounds, int]) -> None:
    """Keep the heads that a corpus gives: each mention's start, end and head, in its cluster."""
    for group in _stored(doc, DEFAULT_PREFIX).values():
        bounds = ((span.start, span.end) for span in group)
        if known := [[*mention, heads[mention]] for mention in bounds if mention in heads]:
            group.attrs["heads"] = known


def read_heads(group: SpanGroup) -> dict[Bounds, int]:
    return {(start, end): head for start, end, head in group.attrs.get("heads", ())}


def write_pairs(
    doc: Doc, key: str, other: str, found: Iterable[tuple[Bounds, list[Bounds]]]
) -> None:
    """Replace the group `key`, and the group `other` of the spans that belong to each of its own.

    They are tied by their labels, which every way of storing a Doc keeps.
    """
    groups: dict[str, list[Span]] = {key: [], other: []}
    for number, (bounds, belonging) in enumerate(found, 1):
        groups[key].append(_span(doc, bounds, number))
        groups[other] += [_span(doc, own, number) for own in belonging]
    for name, spans in groups.items():
        doc.spans.pop(name, None)
        if spans:
            doc.spans[name] = spans


def read_pairs(doc: Doc, key: str, other: str) -> list[tuple[Span, list[Span]]]:
    belonging: dict[tuple[int, int | None], list[Span]] = {}
    for span in doc.spans.get(other, ()):
        belonging.setdefault((span.label, _shift(span)), []).append(_checked(span))
    return [(_checked(s), belonging.get((s.label, _shift(s)), [])) for s in doc.spans.get(key, ())]


def quote_keys(prefix: str) -> tuple[str, str]:
    return f"{prefix}_quotes", f"{prefix}_quote_speakers"


def part_keys(prefix: str) -> tuple[str, str]:
    return f"{prefix}_plurals", f"{prefix}_parts"


def drop_crossing(ranked: Iterable[Bounds]) -> list[Bounds]:
    """Keep each span unless it partly overlaps one kept before it. Nesting is allowed."""
    latest_end: dict[int, int] = {}
    earliest_start: dict[int, int] = {}
    kept = []
    for start, end in ranked:
        if not any(
            latest_end.get(i, end) > end or earliest_start.get(i, start) < start
            for i in range(start + 1, end)
        ):
            kept.append((start, end))
            latest_end[start] = max(end, latest_end.get(start, end))
            earliest_start[end] = min(start, earliest_start.get(end, start))
    return kept


def write_language(doc: Doc, prefix: str, code: str) -> None:
    doc.spans[f"{prefix}_mentions"].attrs["lang"] = code


def language_of(doc: Doc, prefix: str) -> str:
    """That of the weights that made the clusters, or else the Doc's."""
    group = doc.spans.get(f"{prefix}_mentions")
    return str(doc.lang_ if group is None else group.attrs.get("lang", doc.lang_))
