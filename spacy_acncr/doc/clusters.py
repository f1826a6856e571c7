"""The only reader and writer of clusters in `doc.spans`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from spacy.tokens import Doc, Span, SpanGroup

from .text import Bounds

DEFAULT_PREFIX = "coref"


class Prediction(NamedTuple):
    clusters: list[list[Bounds]]
    scores: dict[Bounds, float]


def cluster_groups(doc: Doc, prefix: str = DEFAULT_PREFIX) -> dict[int, SpanGroup]:
    """Each cluster's span group by its number, in order."""
    pattern = re.compile(re.escape(prefix) + r"_clusters_(\d+)")
    matches = ((pattern.fullmatch(key), group) for key, group in doc.spans.items())
    groups = {int(match[1]): group for match, group in matches if match}
    return dict(sorted(groups.items()))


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
) -> None:
    """Replace the clusters under this prefix, numbering them by first mention."""
    for number in cluster_groups(doc, prefix):
        doc.spans.pop(f"{prefix}_clusters_{number}", None)
    ordered = [sorted(set(cluster), key=text_order) for cluster in clusters]
    ordered = sorted(filter(None, ordered), key=lambda cluster: text_order(cluster[0]))
    mentions = []
    for number, cluster in enumerate(ordered, 1):
        key = f"{prefix}_clusters_{number}"
        spans = [Span(doc, start, end, label=str(number)) for start, end in cluster]
        attrs = {} if scores is None else {"scores": [scores[bounds] for bounds in cluster]}
        doc.spans[key] = SpanGroup(doc, name=key, spans=spans, attrs=attrs)
        mentions += spans
    mentions.sort(key=lambda span: (span.start, -span.end))
    doc.spans[f"{prefix}_mentions"] = mentions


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
