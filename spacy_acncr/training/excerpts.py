"""Short texts cut from long ones.

In a long document nearly every pronoun has an antecedent, so a wrong one need only score below
the right one. In an excerpt it must score below "no antecedent", as in a sentence that a user
types.
"""

import random
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from spacy.tokens import Doc, Span, SpanGroup

from ..lang import lang_class
from ..text.clusters import read_clusters, write_clusters
from ..text.reading import read_text
from ..text.text import SPEAKERS_KEY, Bounds
from .gold import ALL_MENTIONS_KEY

Edits = dict[Bounds, list[str]]
"""New words, or none, for runs of tokens that do not overlap."""

_SENTENCES = (1, 1, 1, 2, 2, 2, 3, 3, 4, 5)
_LONGEST = 120
_LOWER_CASE, _UNPUNCTUATED, _SPEAKERLESS = 0.12, 0.08, 0.8
_PUNCTUATION = frozenset(".,;:!?")


def edited(doc: Doc, edits: Edits) -> Doc:
    """The Doc with its words changed and its span groups moved along."""
    words = [[token.text] for token in doc]
    spaces = [[bool(token.whitespace_)] for token in doc]
    for (start, end), new in edits.items():
        words[start:end] = [new, *[[]] * (end - start - 1)]
        after = spaces[end - 1]
        spaces[start:end] = [[True] * (len(new) - 1) + after[: len(new)], *[[]] * (end - start - 1)]
        if not new and after[0] and (before := next(filter(None, spaces[:start][::-1]), None)):
            before[-1] = True
    position = [0, *accumulate(map(len, words))]
    flat = None if doc.has_unknown_spaces else [space for run in spaces for space in run]
    copy = Doc(doc.vocab, words=[word for run in words for word in run], spaces=flat)
    copy.user_data |= doc.user_data
    for key, group in doc.spans.items():
        moved = (Span(copy, position[s.start], position[s.end], s.label) for s in group)
        copy.spans[key] = SpanGroup(copy, name=key, spans=[span for span in moved if len(span)])
    return copy


def excerpt(doc: Doc, start: int, end: int) -> Doc:
    """These tokens, with the labels that fit in them. A cluster left with one mention goes."""
    tokens = doc[start:end]
    spaces = None if doc.has_unknown_spaces else [bool(token.whitespace_) for token in tokens]
    part = Doc(doc.vocab, [token.text for token in tokens], spaces)
    part.user_data |= doc.user_data
    whole = read_clusters(doc)
    cut = ([(a - start, b - start) for a, b in c if start <= a and b <= end] for c in whole)
    # Where a corpus marks singletons, one mention still says "this is someone else".
    least = 1 if any(len(cluster) == 1 for cluster in whole) else 2
    write_clusters(part, [cluster for cluster in cut if len(cluster) >= least])
    if ALL_MENTIONS_KEY in doc.spans:
        part.spans[ALL_MENTIONS_KEY] = [
            Span(part, span.start - start, span.end - start, span.label)
            for span in doc.spans[ALL_MENTIONS_KEY]
            if start <= span.start and span.end <= end
        ]
    if turns := [s for s in doc.spans.get(SPEAKERS_KEY, []) if s.start < end and start < s.end]:
        part.spans[SPEAKERS_KEY] = [
            Span(part, max(s.start, start) - start, min(s.end, end) - start, s.label) for s in turns
        ]
    return part


def as_typed(doc: Doc, draw: random.Random) -> Doc:
    """Now and then in lower case or without punctuation, and mostly without a lone speaker."""
    edits: Edits = {}
    if draw.random() < _LOWER_CASE:
        edits |= {(token.i, token.i + 1): [token.lower_] for token in doc}
    if draw.random() < _UNPUNCTUATED:
        edits |= {(t.i, t.i + 1): [] for t in doc if t.i and t.text in _PUNCTUATION}
    copy = edited(doc, edits)
    alone = len({turn.label for turn in copy.spans.get(SPEAKERS_KEY, [])}) == 1
    if alone and draw.random() < _SPEAKERLESS:
        del copy.spans[SPEAKERS_KEY]
    return copy


def excerpts(doc: Doc, share: float, draw: random.Random) -> Iterator[Doc]:
    """Runs of one to five sentences, up to `share` of the tokens; first those with pronouns."""
    text = read_text(doc, markup=False)
    starts = [*text.source[np.flatnonzero(np.diff(text.segments, prepend=-1))].tolist(), len(doc)]
    runs, sentence, pronouns = [], 0, lang_class(doc.lang_).pronouns
    while sentence < len(starts) - 1:
        following = min(sentence + draw.choice(_SENTENCES), len(starts) - 1)
        runs.append(doc[starts[sentence] : starts[following]])
        sentence = following

    def worth(run: Span) -> float:
        classes = {pronouns.get(token.lower_) for token in run} - {None, "this", "these"}
        return min(len(classes), 2) + 1.5 * draw.random()

    room = share * len(doc)
    for run in sorted((run for run in runs if len(run) <= _LONGEST), key=worth, reverse=True):
        if room < draw.random() * len(run):
            return
        room -= len(run)
        yield as_typed(excerpt(doc, run.start, run.end), draw)
