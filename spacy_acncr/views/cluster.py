"""One cluster, as users see it."""

from collections.abc import Callable, Iterator
from functools import cached_property

from spacy.tokens import Doc, Span, SpanGroup

from .entities import Entity
from .prose import Prose
from .referent import Referent


class Cluster:
    """The mentions of one entity."""

    def __init__(
        self, doc: Doc, number: int, group: SpanGroup, prose: Callable[[], Prose] | None = None
    ) -> None:
        self.number = number
        self._doc = doc  # a SpanGroup does not keep its Doc alive
        self._group = group
        self._prose = prose or (lambda: Prose(doc))

    @cached_property
    def _referent(self) -> Referent:
        return Referent(self.number, self._prose(), self.mentions, self.scores)

    @cached_property
    def _entity(self) -> Entity:
        return Entity(self._referent, self._group.attrs.get("type", ""))

    @property
    def mentions(self) -> list[Span]:
        return list(self._group)

    @property
    def scores(self) -> list[float]:
        """The confidence of each mention's link; 1 for the first, and where none is stored."""
        scores = self._group.attrs.get("scores", ())
        return list(scores) if len(scores) == len(self) else [1.0] * len(self)

    @cached_property
    def _main(self) -> tuple[Span, int, int]:
        referent, first = self._referent, self._group[0]
        if (naming := referent.naming) is None:
            return first, first.start, first.end
        span = self._group[referent.mentions.index(naming.mention)]
        return span, *referent.prose.restore(naming.words[0].i, naming.words[-1].i + 1)

    @property
    def main(self) -> Span:
        """A name, or else the best noun phrase, or else the first mention."""
        span, start, end = self._main
        return Span(self._doc, start, end, span.label, kb_id=span.kb_id, span_id=span.id)

    @property
    def name(self) -> str | None:
        """The fullest name, without role, title, article or markup."""
        return self._entity.name

    @property
    def aliases(self) -> list[str]:
        """The other names, commonest first."""
        return list(self._entity.aliases)

    @property
    def label(self) -> str:
        """From `doc.ents`, or else from the model's own types; "" if unknown."""
        return self._entity.label

    @property
    def kb_id(self) -> str:
        """From an entity linker in the pipeline; "" if there is none."""
        return self._entity.kb_id

    def __len__(self) -> int:
        return len(self._group)

    def __iter__(self) -> Iterator[Span]:
        return iter(self.mentions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cluster) and self._group is other._group

    def __hash__(self) -> int:
        return id(self._group)

    def __repr__(self) -> str:
        return f"{self.main.text}: {self.mentions}"
