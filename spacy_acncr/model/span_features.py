"""The spans that could be mentions, and categorical features of them and their tokens."""

import numpy as np

from ..lang.base import Lang
from ..text.text import Bounds, Ints, Text, strings

_TAGS = (
    "NN NNS NNP NNPS PRP PRP$ DT CD JJ JJR JJS IN TO CC POS VB VBD VBG VBN VBP VBZ MD RB RP WDT "
    "WP WP$ WRB EX PDT UH HYPH , . : `` '' -LRB- -RRB-"
).split()
_DEPS = (
    "ROOT nsubj nsubjpass dobj dative pobj poss attr appos conj compound nmod amod det nummod "
    "npadvmod prep agent relcl acl advcl ccomp xcomp pcomp oprd case cc mark aux punct expl advmod"
).split()
"""The labels that have an embedding. Those of any other scheme all count as "not listed"."""
_WIDTHS = np.array([2, 3, 4, 5, 6, 8, 11, 15, 21])

TOKEN_SIZES = (len(_TAGS) + 2, len(_DEPS) + 2)
SPAN_SIZES = (len(_WIDTHS) + 1, 19, *TOKEN_SIZES, 3, 4)
"""Width, fit to the head's subtree, the head's tag and role, named entity, open brackets."""


def _ids(values: list[str], known: list[str]) -> list[int]:
    """0 for no annotation, 1 for a label that is not listed."""
    index = {"": 0} | {label: i for i, label in enumerate(known, 2)}
    return [index.get(value, 1) for value in values]


def _subtrees(text: Text) -> Ints:
    """[tokens, 2]: the bounds of each token's subtree."""
    starts, ends = np.arange(len(text)), np.arange(len(text)) + 1
    deepest_first = np.argsort(-text.depths)
    for level in np.split(deepest_first, np.flatnonzero(np.diff(text.depths[deepest_first])) + 1):
        np.minimum.at(starts, text.governors[level], starts[level])
        np.maximum.at(ends, text.governors[level], ends[level])
    return np.stack([starts, ends], 1)


class SpanFeatures:
    """Per-token arrays of a text, from which the features of any span are looked up."""

    def __init__(self, text: Text, lang: Lang) -> None:
        doc, n = text.doc, len(text)
        self._text = text
        self.tokens = np.zeros((n, 2), dtype=np.int64)
        self._entity_end = np.zeros(n, dtype=np.int64)
        if text.parsed:
            self.tokens[:, 0] = _ids(strings(doc, "TAG"), _TAGS)
            self.tokens[:, 1] = _ids(strings(doc, "DEP"), _DEPS)
            self._edges = _subtrees(text)
            for entity in doc.ents:
                self._entity_end[entity.start] = entity.end
        self._ends_head = np.array([word in lang.after_head for word in text.lower])
        brackets = [(word in "([“") - (word in ")]”") for word in text.words]
        self._brackets = np.cumsum([0, *brackets])
        self._straight_quotes = np.cumsum([0, *(word == '"' for word in text.words)])

    def enumerate(self, window: Bounds, max_width: int) -> Ints:
        """[spans, 2]: those of the window within one sentence, by start and longest first."""
        starts = np.arange(*window).repeat(max_width)
        ends = starts + np.tile(np.arange(max_width, 0, -1), window[1] - window[0])
        bounds = np.stack([starts, ends], 1)[ends <= window[1]]
        segments = self._text.segments
        return bounds[segments[bounds[:, 0]] == segments[bounds[:, 1] - 1]]

    def describe(self, bounds: Ints) -> tuple[Ints, Ints]:
        """The head token [spans] and the features [spans, features] of each span."""
        starts, ends = bounds.T
        inside = starts[:, None] + np.arange((ends - starts).max(initial=1))
        past = inside >= ends[:, None]
        inside = np.minimum(inside, ends[:, None] - 1)
        shape = np.zeros_like(starts)
        if self._text.parsed:
            heads = starts + self._text.depths[inside].argmin(1)
            governors = self._text.governors[inside]
            outward = (governors < starts[:, None]) | (governors >= ends[:, None])
            roots = ((outward | (governors == inside)) & ~past).sum(1)
            left, right = (np.sign(bounds - self._edges[heads]) + 1).T
            shape = 1 + left * 3 + right + 9 * (roots > 1)
        else:
            # The word before the first preposition or comma, or else the last.
            stops = self._ends_head[inside] | past
            stops = np.concatenate([stops[:, 1:], np.ones((len(starts), 1), dtype=bool)], 1)
            heads = starts + stops.argmax(1)
        entity_end = self._entity_end[starts]
        unbalanced = self._brackets[starts] != self._brackets[ends]
        odd_quotes = (self._straight_quotes[ends] - self._straight_quotes[starts]) % 2
        columns = [
            np.searchsorted(_WIDTHS, ends - starts, side="right"),
            shape,
            *self.tokens[heads].T,
            (entity_end > 0).astype(np.int64) + (entity_end == ends),
            unbalanced + 2 * odd_quotes,
        ]
        return heads, np.stack(columns, 1)
