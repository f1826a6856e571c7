"""From a Doc to its Text.

spaCy's taggers and parsers react to line breaks and double spaces. So that layout
changes no cluster, such a Doc is copied without them and the copy is parsed again.
"""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token

from .text import GENRE_KEY, SPEAKERS_KEY, Ints, Text, strings

_SYNTAX_FACTORIES = frozenset(
    "tok2vec transformer curated_transformer tagger morphologizer parser attribute_ruler "
    "lemmatizer ner entity_ruler".split()
)
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”]+|['’](s|m|d|re|ve|ll)|n['’]t", re.IGNORECASE)
_JOINS_RIGHT = frozenset("([{“$")
_SYNTAX: list[int | str] = ["HEAD", "DEP", "TAG", "POS", "LEMMA", "MORPH", "ENT_TYPE", "ENT_IOB"]
_PARSED_AT_ONCE = 10_000
"""Bounds the parser's memory on a long text without blank lines."""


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
    """The factory of each component that tags or parses, or that one of those listens to."""
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    found = {name: factory for name, factory in factories.items() if factory in _SYNTAX_FACTORIES}

    def serves_others(name: str) -> bool:
        listening = getattr(nlp.get_pipe(name), "listening_components", ())
        return bool(listening) and found.keys().isdisjoint(listening)

    return {name: factory for name, factory in found.items() if not serves_others(name)}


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
