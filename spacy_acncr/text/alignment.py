"""Matching spans between two tokenisations of one text."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from spacy.tokens import Doc

from .text import Bounds

Extent = tuple[int, int]
"""The first character of a span and the one after its last."""


class Characters:
    """Extent that count no whitespace, and so agree between Docs that differ only in it."""

    def __init__(self, doc: Doc) -> None:
        words = ["".join(token.text.split()) for token in doc]
        self.text = "".join(words)
        self._edges = [0, *accumulate(map(len, words))]

    def offsets(self, bounds: Bounds) -> Extent:
        return self._edges[bounds[0]], self._edges[bounds[1]]

    def covering(self, offsets: Extent) -> Bounds:
        """The fewest tokens that hold these characters."""
        return bisect_right(self._edges, offsets[0]) - 1, bisect_left(self._edges, offsets[1])
