"""A Doc as the resolvers see it: only its prose, with sentences, quotations and speakers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span

from .quotations import Quotation, find_quotations

Ints = NDArray[np.int64]
Bounds = tuple[int, int]
"""The first token of a span and the one after its last."""

SPEAKERS_KEY = "speakers"
GENRE_KEY = "acncr_genre"
SKIPPED_KEY = "acncr_skipped"

_CLOSERS = frozenset("\"')]”’")


class Turn(NamedTuple):
    """A turn of a transcript, as character offsets in the Doc. It lasts until the next one."""

    speaker: str
    heading: tuple[int, int]
    """All before the speaker's words, such as "[10:32] Ada:"."""
    label: tuple[int, int]


def speaker_numbers(turns: Iterable[Turn]) -> dict[str, int]:
    return {name: n for n, name in enumerate(dict.fromkeys(turn.speaker for turn in turns), 1)}


@dataclass(frozen=True, eq=False)
class Text:
    """The words of a Doc, with what is known about each."""

    doc: Doc
    """It has no whitespace, markup or speakers' labels."""
    source: Ints
    ends: Ints
    """Each token is those from its `source` to its end in the original Doc."""
    speakers: Ints
    """Each token's speaker, from 1; 0 is unknown."""
    rows: Ints
    """The row of a table that each token is in, from 1; 0 outside tables."""
    breaks: list[int]
    """The tokens that start a paragraph or a turn."""
    genre: str | None
    turns: tuple[Turn, ...] = ()
    """If the speakers were read from the text itself."""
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
    def paragraphs(self) -> Ints:
        return np.searchsorted(self.breaks, np.arange(len(self)), side="right")

    @cached_property
    def quotations(self) -> list[Quotation]:
        return find_quotations(self.doc, self.breaks)

    @cached_property
    def quotes(self) -> Ints:
        """The number of the innermost quotation around each token, from 1; 0 outside them."""
        numbers = np.zeros(len(self), dtype=np.int64)
        for number, (start, end, _) in enumerate(self.quotations, 1):
            numbers[start:end] = number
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
        """Where a span of the original Doc is here; None if it has no prose."""
        start, end = np.searchsorted(self.source, [span.start, span.end]).tolist()
        return (start, end) if start < end else None

    def restore(self, bounds: Bounds) -> Bounds:
        """The inverse of `locate`."""
        return int(self.source[bounds[0]]), int(self.ends[bounds[1] - 1])

    def part(self, start: int, end: int) -> "Text":
        breaks = [i - start for i in self.breaks if start < i < end]
        doc = self.doc[start:end].as_doc()
        vectors = None if self.vectors is None else self.vectors[start:end]
        source, ends, speakers, rows = (
            column[start:end] for column in (self.source, self.ends, self.speakers, self.rows)
        )
        return Text(doc, source, ends, speakers, rows, breaks, self.genre, self.turns, vectors)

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
