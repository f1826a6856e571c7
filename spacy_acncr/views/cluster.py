"""One cluster, as users see it."""

from collections.abc import Iterator
from functools import cached_property

from spacy.tokens import Span, SpanGroup

from .names import Names
from .reading import Reading
from .referent import Referent


class Cluster:
    """The mentions of one entity."""

    def __init__(self, reading: Reading, number: int, group: SpanGroup) -> None:
        self.number = number
        self._reading = reading  # it keeps the Doc alive, which a SpanGroup does not
        self._group = group

    @cached_property
    def _referent(self) -> Referent:
        return Referent(
            self.number, self._reading, self.mentions, self._reading.confidences.of(self._group)
        )

    @cached_property
    def _names(self) -> Names:
        return Names(
            self._referent, self._group.attrs.get("type", ""), english=self._reading.english
        )

    @property
    def mentions(self) -> list[Span]:
        return list(self._group)

    @property
    def scores(self) -> list[float]:
        """The confidence of each mention's link; 1 for the first, and NaN if it was lost."""
        return [link.score for link in self._reading.confidences.of(self._group)]

    @cached_property
    def _main(self) -> tuple[Span, int, int]:
        referent, first = self._referent, self._group[0]
        if (naming := referent.naming) is None:
            return first, first.start, first.end
        span = self._group[referent.mentions.index(naming.mention)]
        words = naming.words
        has_gap = words[-1].i - words[0].i >= len(words)
        if naming.is_name and has_gap and words[0].is_stop:  # an article, apart from its name
            words = words[1:]
        return span, *referent.text.restore((words[0].i, words[-1].i + 1))

    @property
    def main(self) -> Span:
        """A name, or else the best noun phrase, or else the first mention."""
        span, start, end = self._main
        return Span(span.doc, start, end, span.label, kb_id=span.kb_id, span_id=span.id)

    @property
    def name(self) -> str | None:
        """The fullest name, without role, title, article or markup."""
        return self._names.name

    @property
    def aliases(self) -> list[str]:
        """The other names, commonest first."""
        return list(self._names.aliases)

    @property
    def label(self) -> str:
        """From `doc.ents`, or else from the model's own types; "" if unknown."""
        return self._names.label

    @property
    def kb_id(self) -> str:
        """From an entity linker in the pipeline; "" if there is none."""
        return self._names.kb_id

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
