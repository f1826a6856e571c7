"""What the views know of a cluster, beyond its spans."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from spacy.tokens import Span, Token

from ..lang.en.agreement import pronoun_class
from .reading import Reading
from .rewriting.naming import Naming, choose, pronoun_classes

_INHERITED = 1 / 3
"""Fitted on dev. Not all doubt is inherited: a link is to a whole cluster, not to one member."""


class Referent:
    """Its `mentions` are spans of the Text, in the order of the cluster's own."""

    def __init__(
        self, number: int, reading: Reading, mentions: Sequence[Span], scores: Sequence[float]
    ) -> None:
        self.number = number
        self.text, self._english = reading.text, reading.english
        self.mentions = list(map(reading.locate, mentions))
        self._scores = [0.0 if math.isnan(score) else score for score in scores]

    @cached_property
    def _order(self) -> list[int]:
        places = (i for i, mention in enumerate(self.mentions) if len(mention))
        return sorted(places, key=lambda i: (self.mentions[i].start, -self.mentions[i].end))

    @cached_property
    def naming(self) -> Naming | None:
        return choose([self.mentions[i] for i in self._order]) if self._english else None

    @cached_property
    def pronouns(self) -> set[str]:
        return pronoun_classes(self.mentions) if self._english else set()

    @cached_property
    def heads(self) -> set[int]:
        return {mention.root.i for mention in self.mentions if len(mention)}

    @cached_property
    def _heads(self) -> list[int]:
        return sorted(self.heads)

    @cached_property
    def _nouns(self) -> list[int]:
        return [i for i in self._heads if not pronoun_class(self.text.doc[i])]

    def mention_before(self, word: int) -> Token | None:
        """The head of the last mention before this word."""
        place = bisect_left(self._heads, word)
        return self.text.doc[self._heads[place - 1]] if place else None

    def noun_before(self, word: int) -> Token | None:
        """The head of the last mention before this word that is no pronoun."""
        place = bisect_left(self._nouns, word)
        return self.text.doc[self._nouns[place - 1]] if place else None

    @cached_property
    def confidences(self) -> list[float]:
        """The chance that each mention is what the `naming` names.

        A pronoun that is surely linked to the one before it inherits some of that one's doubt:
        that of the weakest link since the last mention that has the naming's own head word.
        """
        found = list(self._scores)
        if self.naming is None:
            return found
        named = {word.lower_ for word in self.naming.words if word.is_title}
        named.add(self.naming.head.lower_)
        weakest, first = 1.0, None
        for place, i in enumerate(self._order):
            root = self.mentions[i].root
            if not pronoun_class(root) and root.lower_ in named:
                weakest, first = 1.0, place if first is None else first
                continue
            found[i] *= weakest**_INHERITED
            if pronoun_class(root) not in ("i", "you"):  # nothing is linked through these
                weakest = min(weakest, self._scores[i])
        # Those before it depend on the links of the mentions up to it.
        chain = 1.0
        for place in range(first or 0, 0, -1):
            found[self._order[place - 1]] = chain = chain * self._scores[self._order[place]]
        return found
