"""The entities as the rules after the linker reach them: by a mention's bounds, or by a word."""

from collections import defaultdict

from ....text.entities import Entities, Link
from ....text.text import Bounds, Text
from ...base import Lang
from .cast import Cast


class EntitiesByHead:
    """With `closed`, the mentions were given, and none may be added."""

    def __init__(
        self, entities: Entities, text: Text, lang: Lang, cast: Cast, *, closed: bool
    ) -> None:
        self._entities, self._text, self._cast, self._closed = entities, text, cast, closed
        self._numbers = {entities.bounds[m]: m for members in entities for m in members}
        self.heads = {mention: lang.head_of(text, mention) for mention in self._numbers}
        self._by_head: dict[int, list[Bounds]] = defaultdict(list)
        for mention, head in self.heads.items():
            self._by_head[head].append(mention)

    def at(self, head: int) -> Bounds | None:
        """The mention of the one person or thing that this word heads or names."""
        text, token = self._text, self._text.doc[head]
        name = self._cast.at[head].bounds if head in self._cast.at else (head, head + 1)
        owners = [*range(*name), *[token.head.i] * (token.dep_ == "appos")]
        found = [m for i in owners for m in self._by_head.get(i, ()) if m[0] <= head < m[1]]
        if found := [(a, b) for a, b in found if "and" not in text.lower[head : min(b, head + 2)]]:
            return max(found, key=lambda m: (self.size(m), m[0] - m[1]))
        common = head not in self._cast.at and token.pos_ in ("NOUN", "PROPN")
        return self._ensure(
            (max(token.left_edge.i, head - 3) if common else name[0], name[1]), head
        )

    def alone_at(self, token: int) -> Bounds | None:
        """The mention that is this one word."""
        return self._ensure((token, token + 1), token)

    def _ensure(self, mention: Bounds, head: int) -> Bounds | None:
        if mention not in self._numbers:
            if self._closed:
                return None
            self._numbers[mention], self.heads[mention] = self._entities.add(mention), head
            self._by_head[head].append(mention)
        return mention

    def of(self, mention: Bounds) -> int:
        return self._entities.of(self._numbers[mention])

    def size(self, mention: Bounds) -> int:
        return len(self._entities.members(self._numbers[mention]))

    def members(self, mention: Bounds) -> list[Bounds]:
        return [self._entities.bounds[m] for m in self._entities.members(self._numbers[mention])]

    def confidence(self, mention: Bounds) -> float:
        return self._entities.confidence(self._numbers[mention])

    def together(self, a: Bounds | None, b: Bounds | None) -> bool:
        return a is not None and b is not None and self.of(a) == self.of(b)

    def detach(self, mention: Bounds) -> None:
        self._entities.detach(self._numbers[mention])

    def move(self, mention: Bounds, to: Bounds, rule: str, confidence: float) -> None:
        """Put one mention in the entity of another."""
        if not self.together(mention, to):
            self.detach(mention)
            self.merge(mention, to, rule, confidence)

    def merge(self, mention: Bounds, to: Bounds, rule: str, confidence: float) -> None:
        """Put a mention's whole entity in that of another."""
        if not self.together(mention, to):
            own, other = self._numbers[mention], self._numbers[to]
            self._entities.merge(own, other)
            self._entities.links[own] = Link(other, confidence, rule)
