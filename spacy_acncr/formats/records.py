"""What all formats share: a document in plain values, and errors that name their place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..lang import lang_class
from ..text.clusters import cluster_groups, read_heads, text_order, write_clusters, write_heads
from ..text.reading import read_text
from ..text.text import SPEAKERS_KEY, Bounds

ID_KEY = "acncr_id"


class FormatError(ValueError):
    """Bad input, at a line of a file."""

    def __init__(self, source: str, line: int | None, problem: str) -> None:
        super().__init__(f"{source}:{line}: {problem}" if line else f"{source}: {problem}")


Report = Callable[[FormatError], None]
"""Is told of each fault. If it returns, the reader leaves out the faulty part and goes on."""


def fail(error: FormatError) -> None:
    raise error


@dataclass
class Record:
    """A tokenised document. `spaces` is None if the format does not say where they are."""

    id: str
    words: list[str] = field(default_factory=list)
    spaces: list[bool] | None = None
    sentence_starts: list[int] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    """One for each word, empty where unknown."""
    clusters: list[list[Bounds]] = field(default_factory=list)
    types: dict[Bounds, str] = field(default_factory=dict)
    heads: dict[Bounds, int] = field(default_factory=dict)

    def sentences(self) -> Iterator[range]:
        starts = sorted({0, len(self.words), *self.sentence_starts})
        return (range(start, end) for start, end in pairwise(starts))

    def to_doc(self, vocab: Vocab) -> Doc:
        starts = {0, *self.sentence_starts}
        flags: list[bool | int | None] = [i in starts for i in range(len(self.words))]
        doc = Doc(vocab, words=self.words, spaces=self.spaces, sent_starts=flags)
        doc.user_data[ID_KEY] = self.id
        write_clusters(
            doc, self.clusters, types={b: kind for b, kind in self.types.items() if kind}
        )
        write_heads(doc, self.heads)
        turns, start = [], 0
        for speaker, run in groupby(self.speakers):
            end = start + len(list(run))
            if speaker:
                turns.append(Span(doc, start, end, label=speaker))
            start = end
        if turns:
            doc.spans[SPEAKERS_KEY] = turns
        return doc

    @classmethod
    def from_doc(cls, doc: Doc) -> "Record":
        """Whitespace tokens are left out, since no token format can hold them."""
        text, lang = read_text(doc, markup=False), lang_class(doc.lang_)
        speakers = [""] * len(doc)
        for turn in sorted(doc.spans.get(SPEAKERS_KEY, []), key=lambda s: (s.start, -s.end)):
            speakers[turn.start : turn.end] = [turn.label_] * len(turn)
        if doc.has_annotation("SENT_START"):
            starts = [bounds[0] for bounds in map(text.locate, doc.sents) if bounds]
        else:
            starts = [i for i in range(1, len(text)) if text.segments[i] != text.segments[i - 1]]
        spaces = [bool(token.whitespace_) for token in text.doc]
        if spaces:
            spaces[-1] = doc.text[-1].isspace()
        record = cls(
            id=str(doc.user_data.get(ID_KEY, "")),
            words=text.words,
            spaces=None if doc.has_unknown_spaces else spaces,
            sentence_starts=starts,
            speakers=[speakers[i] for i in text.source],
        )
        for group in cluster_groups(doc).values():
            cluster, heads = [], read_heads(group)
            for span in group:
                if bounds := text.locate(span):
                    cluster.append(bounds)
                    known = heads.get((span.start, span.end))
                    head = None if known is None else text.locate(doc[known : known + 1])
                    record.heads[bounds] = head[0] if head else lang.head_of(text, bounds)
                    record.types[bounds] = str(group.attrs.get("type", ""))
            record.clusters += [sorted(cluster, key=text_order)] * bool(cluster)
        return record
