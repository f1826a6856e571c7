"""A resolver's clusters, as the rules that come after it change them."""

from collections import defaultdict

from ....model.span_features import head_of
from ....text.clusters import Link, Prediction, drop_crossing, text_order
from ....text.text import Bounds, Text
from .cast import Cast


class Clustering:
    """With `closed`, the mentions were given, and none may be added."""

    def __init__(self, text: Text, cast: Cast, prediction: Prediction, *, closed: bool) -> None:
        self._text, self._cast, self._closed = text, cast, closed
        self._scores, self._links = dict(prediction.scores), dict(prediction.links)
        self.members = {n: set(cluster) for n, cluster in enumerate(prediction.clusters)}
        self.cluster = {mention: n for n, cluster in self.members.items() for mention in cluster}
        self.heads = {mention: head_of(text, mention) for mention in self.cluster}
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
            return max(found, key=lambda m: (len(self.members[self.cluster[m]]), m[0] - m[1]))
        common = head not in self._cast.at and token.pos_ in ("NOUN", "PROPN")
        return self._ensure(
            (max(token.left_edge.i, head - 3) if common else name[0], name[1]), head
        )

    def alone_at(self, token: int) -> Bounds | None:
        """The mention that is this one word."""
        return self._ensure((token, token + 1), token)

    def _ensure(self, mention: Bounds, head: int) -> Bounds | None:
        if mention not in self.cluster:
            if self._closed:
                return None
            self.heads[mention], self._scores[mention] = head, 1.0
            self._by_head[head].append(mention)
            self.detach(mention)
        return mention

    def score(self, mention: Bounds) -> float:
        return self._scores[mention]

    def together(self, a: Bounds | None, b: Bounds | None) -> bool:
        return a is not None and b is not None and self.cluster[a] == self.cluster[b]

    def detach(self, mention: Bounds) -> None:
        if mention in self.cluster:
            self.members[self.cluster[mention]].remove(mention)
        self.cluster[mention] = len(self.members)
        self.members[len(self.members)] = {mention}
        self._links.pop(mention, None)

    def move(self, mention: Bounds, to: Bounds, rule: str, confidence: float) -> None:
        """Put one mention in the cluster of another."""
        if not self.together(mention, to):
            self.detach(mention)
            self.merge(mention, to, rule, confidence)

    def merge(self, mention: Bounds, to: Bounds, rule: str, confidence: float) -> None:
        """Put a mention's whole cluster in that of another."""
        small, large = sorted(
            (self.cluster[mention], self.cluster[to]), key=lambda n: len(self.members[n])
        )
        if small != large:
            self._scores[mention], self._links[mention] = confidence, Link(to, rule)
            self.cluster |= dict.fromkeys(self.members[small], large)
            self.members[large] |= self.members[small]
            self.members[small] = set()

    def prediction(self) -> Prediction:
        kept, clusters = set(drop_crossing(self.heads)), []
        for members in self.members.values():
            if cluster := sorted(members & kept, key=text_order):
                clusters.append(cluster)
                # The confidence of a link forwards is kept with the mention that it leads to.
                first, link = cluster[0], self._links.get(cluster[0])
                if link and link.antecedent in members and link.antecedent > first:
                    self._scores[link.antecedent] = self._scores[first]
                self._scores[first] = 1.0
        return Prediction(clusters, self._scores, self._links)
