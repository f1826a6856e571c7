"""The one store of a text's entities while they are made: for the linkers and for every rule."""

from bisect import insort
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .clusters import Antecedent, Prediction, drop_crossing, text_order
from .text import Bounds


class Link(NamedTuple):
    antecedent: int
    confidence: float
    rule: str | None = None
    """The rule that made it, if the scores did not."""


class Entities:
    """Mentions go by their numbers, and an entity by that of its first. Each starts as its own."""

    def __init__(self, mentions: Iterable[Bounds]) -> None:
        self.bounds = list(mentions)
        self.links: dict[int, Link] = {}
        self._members = [[mention] for mention in range(len(self.bounds))]

    def __iter__(self) -> Iterator[list[int]]:
        return (own for mention, own in enumerate(self._members) if own and own[0] == mention)

    def of(self, mention: int) -> int:
        return self._members[mention][0]

    def members(self, mention: int) -> list[int]:
        """In order. It is the store's own list."""
        return self._members[mention]

    def together(self, a: int, b: int) -> bool:
        return self._members[a] is self._members[b]

    def confidence(self, mention: int) -> float:
        return self.links[mention].confidence if mention in self.links else 1.0

    def add(self, bounds: Bounds) -> int:
        self._members.append([mention := len(self.bounds)])
        self.bounds.append(bounds)
        return mention

    def merge(self, a: int, b: int) -> None:
        small, large = sorted((self._members[a], self._members[b]), key=len)
        for mention in () if small is large else small:
            insort(large, mention)
            self._members[mention] = large

    def detach(self, mention: int) -> None:
        self._members[mention].remove(mention)
        self._members[mention] = [mention]
        self.links.pop(mention, None)

    def discard(self, mention: int) -> None:
        """It is no mention after all."""
        self.detach(mention)
        self._members[mention] = []

    def prediction(self) -> Prediction:
        """Of two mentions that cross, the one that was added later goes."""
        bounds = self.bounds
        kept = set(
            drop_crossing(span for span, own in zip(bounds, self._members, strict=True) if own)
        )
        found = Prediction([], {})
        for members in self:
            ordered = sorted(
                (m for m in members if bounds[m] in kept), key=lambda m: text_order(bounds[m])
            )
            if not ordered:
                continue
            found.clusters.append([bounds[m] for m in ordered])
            found.scores |= {bounds[m]: round(self.confidence(m), 3) for m in ordered}
            # The confidence of a link forwards is kept with the mention that it leads to.
            first, link = ordered[0], self.links.get(ordered[0])
            if link and link.antecedent in members and bounds[link.antecedent] > bounds[first]:
                found.scores[bounds[link.antecedent]] = found.scores[bounds[first]]
            found.scores[bounds[first]] = 1.0
        found.links = {
            bounds[m]: Antecedent(bounds[j], rule) for m, (j, _, rule) in self.links.items()
        }
        return found
