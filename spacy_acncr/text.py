"""A Doc as the resolvers see it: without whitespace tokens, with sentences and speakers.

spaCy's taggers and parsers react to line breaks and double spaces. So that layout
changes no cluster, such a Doc is copied without them and the copy is parsed again.
"""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc, Span, Token

Ints = NDArray[np.int64]
Bounds = tuple[int, int]
"""The first token of a span and the one after its last."""

SPEAKERS_KEY = "speakers"
GENRE_KEY = "acncr_genre"

_SYNTAX_FACTORIES = frozenset(
    "tok2vec transformer curated_transformer tagger morphologizer parser attribute_ruler "
    "lemmatizer ner entity_ruler".split()
)
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”]+|['’](s|m|d|re|ve|ll)|n['’]t", re.IGNORECASE)
_JOINS_RIGHT = frozenset("([{“$")
_SYNTAX: list[int | str] = ["HEAD", "DEP", "TAG", "POS", "LEMMA", "MORPH", "ENT_TYPE", "ENT_IOB"]
_PARSED_AT_ONCE = 10_000
"""Bounds the parser's memory on a long text without blank lines."""
_CLOSERS = frozenset("\"')]”’")


class Text:
    """The words of a Doc, with what is known about each.

    `doc` has no whitespace tokens, and its token `i` is token `source[i]` of the original.
    `speakers` numbers each token's speaker from 1; 0 is unknown. `breaks` are the tokens
    that start a paragraph or a turn.
    """

    def __init__(
        self, doc: Doc, source: Ints, speakers: Ints, breaks: list[int], genre: str | None
    ) -> None:
        self.doc = doc
        self.source = source
        self.speakers = speakers
        self.breaks = breaks
        self.genre = genre
        self.parsed = len(doc) > 0 and doc.has_annotation("DEP") and doc.has_annotation("TAG")
        self.words = strings(doc, "ORTH")
        self.lower = [word.lower().replace("’", "'") for word in self.words]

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
        return Text(doc, self.source[start:end], self.speakers[start:end], breaks, self.genre)

    def without_parse(self) -> "Text":
        spaces = [bool(token.whitespace_) for token in self.doc]
        doc = Doc(self.doc.vocab, words=self.words, spaces=spaces)
        return Text(doc, self.source, self.speakers, self.breaks, self.genre)

    def without_speakers(self) -> "Text":
        return Text(self.doc, self.source, self.speakers * 0, self.breaks, self.genre)


def strings(doc: Doc, attribute: str) -> list[str]:
    """A string attribute of every token, without making the tokens."""
    ids = doc.to_array(attribute).tolist()
    known = {key: doc.vocab.strings[key] for key in set(ids)}
    return [known[key] for key in ids]


def read_text(doc: Doc, nlp: Language | None = None) -> Text:
    """Build the Text of a Doc, using the parser of `nlp`, if it has one, where needed."""
    columns = doc.to_array(["IS_SPACE", "IDX", "LENGTH", "SPACY"]).astype(np.int64).reshape(-1, 4)
    source = np.flatnonzero(columns[:, 0] == 0)
    _, starts, lengths, _ = columns[source].T
    speakers = _number_speakers(doc)[source]
    every_word = strings(doc, "ORTH")
    words = [every_word[i] for i in source.tolist()]
    spaces = (starts[1:] > starts[:-1] + lengths[:-1]).tolist()
    if doc.has_unknown_spaces:
        spaces = guess_spaces(words)[:-1]
    spaces += [False] * bool(words)
    turns = (speakers[1:] != speakers[:-1]) & (speakers[1:] != 0) & (speakers[:-1] != 0)
    after_gaps = np.flatnonzero(turns | (np.diff(source) > 1)) + 1
    breaks = [i for i in after_gaps.tolist() if turns[i - 1] or starts_paragraph(doc[source[i]])]
    # A space after the last word is too common, and too slight, to parse again for.
    tidy = len(words) == len(doc) and spaces[:-1] == columns[:-1, 3].tolist()
    if not words:
        clean = Doc(doc.vocab)
    elif tidy and not breaks and len(doc) <= _PARSED_AT_ONCE and doc.has_annotation("DEP"):
        clean = doc
    elif nlp is not None and "parser" in syntax_pipes(nlp).values():
        clean = _parse(nlp, words, spaces, breaks)
    else:
        clean = _copy_annotation(doc, source, words, spaces)
    return Text(clean, source, speakers, breaks, doc.user_data.get(GENRE_KEY))


def guess_spaces(words: list[str]) -> list[bool]:
    """Whether a space follows each word, for corpora that do not say."""
    spaces, quoted = [], False
    for word, following in pairwise([*words, "."]):
        quoted ^= word == '"'
        opens = word in _JOINS_RIGHT or (word == '"' and quoted)
        closes = _JOINS_LEFT.fullmatch(following) or (following == '"' and quoted)
        spaces.append(not (opens or closes))
    return spaces


def starts_paragraph(token: Token) -> bool:
    """Whether a blank line precedes the token, other than in the middle of a sentence."""
    if token.i == 0 or token.text[0].islower():
        return False
    gap = token.nbor(-1)
    return gap.is_space and len(f"x{gap.text}x".replace("\r\r\n", "\n").splitlines()) > 2


def _number_speakers(doc: Doc) -> Ints:
    speakers = np.zeros(len(doc), dtype=np.int64)
    numbers: dict[int, int] = {}
    for span in sorted(doc.spans.get(SPEAKERS_KEY, []), key=lambda s: (s.start, -s.end)):
        speakers[span.start : span.end] = numbers.setdefault(span.label, len(numbers) + 1)
    return speakers


def syntax_pipes(nlp: Language) -> dict[str, str]:
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    return {name: factory for name, factory in factories.items() if factory in _SYNTAX_FACTORIES}


def _parse(nlp: Language, words: list[str], spaces: list[bool], breaks: list[int]) -> Doc:
    cuts = [0]
    for end in (*breaks, len(words)):
        while end - cuts[-1] > _PARSED_AT_ONCE:
            limit = cuts[-1] + _PARSED_AT_ONCE
            cuts.append(
                next((i for i in range(limit, limit - 500, -1) if words[i - 1] == "."), limit)
            )
        cuts.append(end)
    parts = (Doc(nlp.vocab, words=words[a:b], spaces=spaces[a:b]) for a, b in pairwise(cuts))
    others = set(nlp.pipe_names) - set(syntax_pipes(nlp))
    arrays = [part.to_array(_SYNTAX) for part in nlp.pipe(parts, disable=others, batch_size=8)]
    joined: Any = np.concatenate(arrays)
    return Doc(nlp.vocab, words=words, spaces=spaces).from_array(_SYNTAX, joined)


def _copy_annotation(doc: Doc, source: Ints, words: list[str], spaces: list[bool]) -> Doc:
    clean = Doc(doc.vocab, words=words, spaces=spaces)
    if not doc.has_annotation("DEP"):
        return clean
    position = np.full(len(doc), -1)
    position[source] = np.arange(len(source))
    array: Any = doc.to_array(_SYNTAX)[source]
    heads = position[source + array[:, 0].astype(np.int64)]
    for i in np.flatnonzero(heads < 0):  # a word that hangs from whitespace
        heads[i] = next((position[a.i] for a in doc[source[i]].ancestors if not a.is_space), i)
    array[:, 0] = (heads - position[source]).astype(np.uint64)
    return clean.from_array(_SYNTAX, array)


def annotate(doc: Doc, text: Text) -> None:
    """Give a Doc the parse of its Text. Whitespace hangs from the word before it."""
    if not text.parsed:
        return
    word = (np.searchsorted(text.source, np.arange(len(doc)), side="right") - 1).clip(0)
    array: Any = text.doc.to_array(_SYNTAX)[word]
    heads = text.source[word + array[:, 0].astype(np.int64)]
    for token in doc:
        if token.is_space:
            heads[token.i] = text.source[word[token.i]]
            following = word[token.i] + 1
            within = token.i > 0 and following < len(text) and text.doc[following].ent_iob_ == "I"
            labels = map(doc.vocab.strings.add, ("dep", "_SP", "SPACE", token.text, "_"))
            array[token.i, 1:] = [*labels, array[token.i, 6] if within else 0, 1 if within else 2]
    array[:, 0] = (heads - np.arange(len(doc))).astype(np.uint64)
    doc.from_array(_SYNTAX, array)
