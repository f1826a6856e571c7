"""A Doc as the resolvers and the views see it: its prose, sentences, quotations and speakers."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span, Token
from spacy.vocab import Vocab

from .markup import Markup, Offsets
from .quotations import Quotation, find_quotations

Ints = NDArray[np.int64]
Bounds = tuple[int, int]
"""The first token of a span and the one after its last."""

SPEAKERS_KEY = "speakers"
GENRE_KEY = "acncr_genre"
SKIPPED_KEY = "acncr_skipped"

Matrix = NDArray[np.uint64]
"""[tokens, columns]: annotation, as `Doc.to_array` gives it."""


class Column(IntEnum):
    HEAD, DEP, TAG, POS, LEMMA, MORPH, ENT_TYPE, ENT_IOB, ENT_KB_ID, SENT_START = range(10)


COLUMNS: list[int | str] = [column.name for column in Column]
_STOPS = ".?!。？！।؟"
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
    offsets: Ints
    """[tokens, 2]: each one's characters in the original."""
    verbatim: list[int]
    """The tokens that stand for inline code, a formula or a URL."""
    speakers: Ints
    """Each token's speaker, from 1; 0 is unknown."""
    rows: Ints
    """The row of a table that each token is in, from 1; 0 outside tables."""
    breaks: list[int]
    """The tokens that start a paragraph or a turn."""
    genre: str | None
    turns: tuple[Turn, ...] = ()
    """If the speakers were read from the text itself."""
    original: str = ""
    markup: Markup = field(default_factory=Markup)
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
    def spaces(self) -> list[bool]:
        return self.doc.to_array("SPACY").astype(bool).tolist()

    @cached_property
    def joined(self) -> str:
        return text_of(self.doc)

    @cached_property
    def annotation(self) -> Matrix:
        return np.array(self.doc.to_array(COLUMNS), dtype=np.uint64).reshape(-1, len(COLUMNS))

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
            if not word.strip(_STOPS):
                ending = word
            elif ending and not (word in _CLOSERS and not self.spaces[i - 1]):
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
        return find_quotations(self.doc, self.joined, self.breaks)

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
        start = int(self.ends.searchsorted(span.start, side="right"))
        end = int(self.source.searchsorted(span.end))
        return (start, end) if start < end else None

    def restore(self, bounds: Bounds) -> Bounds:
        """The inverse of `locate`."""
        return int(self.source[bounds[0]]), int(self.ends[bounds[1] - 1])

    def characters(self, start: int, end: int) -> Offsets:
        """Those of the original that these words are."""
        return int(self.offsets[start, 0]), int(self.offsets[end - 1, 1])

    def between(self, start_char: int, end_char: int) -> Span:
        """The words that lie wholly within these characters of the original."""
        start = int(self._edges[0].searchsorted(start_char))
        return self.doc[
            start : max(start, int(self._edges[1].searchsorted(end_char, side="right")))
        ]

    @cached_property
    def _edges(self) -> Ints:
        return np.ascontiguousarray(self.offsets.T)

    def written(self, token: Token) -> str:
        """A word as the original has it: inline code keeps its marks."""
        return " ".join(self.original[slice(*self.characters(token.i, token.i + 1))].split())

    def annotated(self, matrix: Matrix) -> "Text":
        text = replace(
            self, doc=words_doc(self.doc.vocab, self.words, self.spaces, matrix, self.verbatim)
        )
        vars(text).update(
            {name: getattr(self, name) for name in ("words", "spaces", "lower", "segments")}
        )
        return text

    def part(self, start: int, end: int) -> "Text":
        """A word whose head is outside it becomes a root."""
        if (start, end) == (0, len(self)):
            return self
        matrix, heads = self.annotation[start:end].copy(), self.governors[start:end]
        matrix[(heads < start) | (heads >= end), Column.HEAD] = 0

        def shifted(places: list[int], first: int) -> list[int]:
            return [
                i - start for i in places[bisect_left(places, first) : bisect_left(places, end)]
            ]

        columns = ("source", "ends", "offsets", "speakers", "rows")
        return replace(
            self,
            doc=words_doc(self.doc.vocab, self.words[start:end], self.spaces[start:end], matrix),
            verbatim=shifted(self.verbatim, start),
            breaks=shifted(self.breaks, start + 1),
            vectors=None if self.vectors is None else self.vectors[start:end],
            **{name: getattr(self, name)[start:end] for name in columns},
        )

    def without_parse(self) -> "Text":
        return self.annotated(self.annotation * 0)

    def without_speakers(self) -> "Text":
        return replace(self, speakers=self.speakers * 0)


def words_doc(
    vocab: Vocab, words: list[str], spaces: list[bool], matrix: Matrix, names: Sequence[int] = ()
) -> Doc:
    """In a tagged Doc, the words `names` are proper nouns."""
    doc, used = Doc(vocab, words, spaces), np.array(matrix.any(0))
    if used[Column.TAG] and names:
        tags = np.array(list(map(vocab.strings.add, ("NNP", "PROPN"))), dtype=np.uint64)
        matrix[np.ix_(names, [Column.TAG, Column.POS])] = tags
    used[Column.HEAD], used[Column.SENT_START] = used[Column.DEP], not used[Column.DEP]
    columns: Any = np.ascontiguousarray(matrix[:, used])
    return doc.from_array([COLUMNS[i] for i in np.flatnonzero(used)], columns) if words else doc


def strings(doc: Doc, attribute: str) -> list[str]:
    """A string attribute of every token, without making the tokens."""
    ids = doc.to_array(attribute).tolist()
    known = {key: doc.vocab.strings[key] for key in set(ids)}
    return [known[key] for key in ids]


def text_of(doc: Doc) -> str:
    """`doc.text`, likewise."""
    spaced = zip(strings(doc, "ORTH"), doc.to_array("SPACY").tolist(), strict=True)
    return "".join([word + " " if space else word for word, space in spaced])
