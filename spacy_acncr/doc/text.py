"""A Doc as the resolvers see it: without whitespace tokens, with sentences and speakers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span

Ints = NDArray[np.int64]
Bounds = tuple[int, int]
"""The first token of a span and the one after its last."""

SPEAKERS_KEY = "speakers"
GENRE_KEY = "acncr_genre"

_CLOSERS = frozenset("\"')]”’")


@dataclass(frozen=True, eq=False)
class Text:
    """The words of a Doc, with what is known about each."""

    doc: Doc
    """It has no whitespace tokens."""
    source: Ints
    """The place of each token in the original Doc."""
    speakers: Ints
    """Each token's speaker, from 1; 0 is unknown."""
    breaks: list[int]
    """The tokens that start a paragraph or a turn."""
    genre: str | None
    vectors: Any = None
    """[tokens, width], where a transformer elsewhere in the pipeline provides them."""

    @cached_property
    def parsed(self) -> bool:
        doc = self.doc
        return len(doc) > 0 and doc.has_annotation("DEP") and doc.has_annotation("TAG")

    @cached_property
    def words(self) -> list[str]:
        return strings(self.doc, "ORTH")

    @cached_property
    def lower(self) -> list[str]:
        return [word.lower().replace("’", "'") for word in self.words]

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def segments(self) -> Ints:
        """Each token's sentence by punctuation and breaks alone. No mention spans two."""
        starts = np.zeros(len(self), dtype=np.int64)
        starts[self.breaks] = 1
        ending = ""
        for i, word in enumerate(self.words):
            if not word.strip(".?!"):
                ending = word
            elif ending and not (word in _CLOSERS and not self.doc[i - 1].whitespace_):
                starts[i] |= word[0] not in ",;:" and (ending == "." or not word[0].islower())
                ending = ""
        return starts.cumsum()

    @cached_property
    def sentences(self) -> Ints:
        """Each token's sentence, from the parse if there is one."""
        if not self.parsed:
            return self.segments
        return np.cumsum(self.doc.to_array("SENT_START") == 1, dtype=np.int64) - 1

    @cached_property
    def quotes(self) -> Ints:
        """The number of the quotation around each token; 0 outside quotations."""
        numbers = np.zeros(len(self), dtype=np.int64)
        breaks, inside, count = set(self.breaks), False, 0
        for i, word in enumerate(self.words):
            inside = inside and i not in breaks
            if word in ('"', "“", "”", "``", "''"):
                before = i == 0 or bool(self.doc[i - 1].whitespace_)
                after = bool(self.doc[i].whitespace_)
                straight_opens = not inside if before == after else before
                inside = word in ("“", "``") or (word == '"' and straight_opens)
                count += inside
            numbers[i] = count * inside
        return numbers

    @cached_property
    def governors(self) -> Ints:
        """Each token's head in the parse."""
        return np.arange(len(self)) + self.doc.to_array("HEAD").astype(np.int64)

    @cached_property
    def depths(self) -> Ints:
        """Each token's number of ancestors in the parse."""
        above = self.governors
        depths = (above != np.arange(len(self))).astype(np.int64)
        for _ in range(len(self).bit_length()):
            depths, above = depths + depths[above], above[above]
        return depths

    def locate(self, span: Span) -> Bounds | None:
        """Where a span of the original Doc is here; None if it is only whitespace."""
        start, end = np.searchsorted(self.source, [span.start, span.end]).tolist()
        return (start, end) if start < end else None

    def restore(self, bounds: Bounds) -> Bounds:
        """The inverse of `locate`."""
        return int(self.source[bounds[0]]), int(self.source[bounds[1] - 1]) + 1

    def part(self, start: int, end: int) -> "Text":
        breaks = [i - start for i in self.breaks if start < i < end]
        doc = self.doc[start:end].as_doc()
        vectors = None if self.vectors is None else self.vectors[start:end]
        source, speakers = self.source[start:end], self.speakers[start:end]
        return Text(doc, source, speakers, breaks, self.genre, vectors)

    def without_parse(self) -> "Text":
        spaces = [bool(token.whitespace_) for token in self.doc]
        doc = Doc(self.doc.vocab, words=self.words, spaces=spaces)
        return replace(self, doc=doc)

    def without_speakers(self) -> "Text":
        return replace(self, speakers=self.speakers * 0)


def strings(doc: Doc, attribute: str) -> list[str]:
    """A string attribute of every token, without making the tokens."""
    ids = doc.to_array(attribute).tolist()
    known = {key: doc.vocab.strings[key] for key in set(ids)}
    return [known[key] for key in ids]
