"""What the views know of a cluster, beyond its spans."""

import math
from collections.abc import Sequence
from functools import cached_property

from spacy.tokens import Span

from ..lang.en.agreement import pronoun_class
from ..text.clusters import Confidence
from .reading import Reading
from .rewriting.naming import choose
from .rewriting.phrases import Naming, cut_down


class Referent:
    """Its `mentions` are spans of the Text, in the order of the cluster's own."""

    def __init__(
        self, number: int, reading: Reading, mentions: Sequence[Span], links: Sequence[Confidence]
    ) -> None:
        self.number, self.text, self._english = number, reading.text, reading.english
        self.mentions = list(map(reading.locate, mentions))
        self.scores = [1.0 if math.isnan(link.score) else link.score for link in links]
        self._links = links

    def trust(self, position: int) -> float | None:
        """1 for a link that a user wrote, NaN if its confidence was lost, and else None."""
        link = self._links[position]
        return None if link.predicted and not math.isnan(link.score) else link.score

    @cached_property
    def _order(self) -> list[int]:
        places = (i for i, mention in enumerate(self.mentions) if len(mention))
        return sorted(places, key=lambda i: (self.mentions[i].start, -self.mentions[i].end))

    @cached_property
    def _cut_down(self) -> list[Naming | None]:
        return [cut_down(m, self.pronouns) if self._english else None for m in self.mentions]

    def cut_down(self, position: int) -> Naming | None:
        return self._cut_down[position]

    @cached_property
    def naming(self) -> Naming | None:
        options = list(filter(None, map(self.cut_down, self._order)))
        return choose(options, [self.mentions[i] for i in self._order])

    @cached_property
    def pronouns(self) -> set[str]:
        classes = (pronoun_class(m[0]) for m in self.mentions if len(m) == 1 and self._english)
        return set(filter(None, classes))

    @cached_property
    def heads(self) -> set[int]:
        return {mention.root.i for mention in self.mentions if len(mention)}

    @cached_property
    def _starts(self) -> set[int]:
        return {mention.start for mention in self.mentions if len(mention)}

    def has_mention_at(self, word: int) -> bool:
        """Whether one starts there, or after a comma there."""
        return word + (self.text.words[word : word + 1] == [","]) in self._starts

    @cached_property
    def chains(self) -> list[float]:
        """For each mention, the weakest other link between it and one with the naming's words."""
        found = [1.0] * len(self.mentions)
        if self.naming is None:
            return found
        named = {word.lower_ for word in self.naming.words if word.is_title}
        named.add(self.naming.head.lower_)
        weakest, spoken, first = 1.0, 1.0, None
        for place, i in enumerate(self._order):
            own, speaks = self.cut_down(i), pronoun_class(self.mentions[i][0]) in ("i", "you")
            found[i] = min(weakest, spoken) if speaks else weakest
            if own and own.head.lower_ in named:
                weakest, spoken, first = 1.0, 1.0, place if first is None else first
            elif speaks:  # only another of these is linked through it
                spoken = min(spoken, self.scores[i])
            else:
                weakest = min(weakest, self.scores[i])
        # Those before it depend on the links of the mentions up to it.
        weakest = 1.0
        for place in range(first or 0, 0, -1):
            found[self._order[place - 1]] = weakest = min(weakest, self.scores[self._order[place]])
        return found
