"""The tags, parse and entities of a Doc's words.

spaCy's taggers and parsers react to line breaks, double spaces and markup. So that layout changes
no cluster, the words are parsed again without it. Whatever the user or their components changed
in the Doc is carried over; it is what differs from the pipeline's own parse of that Doc.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span

from .layout import Layout
from .text import Ints, strings

SYNTAX: list[int | str] = ["HEAD", "DEP", "TAG", "POS", "LEMMA", "MORPH", "ENT_TYPE", "ENT_IOB"]
PARSED_AT_ONCE = 10_000
"""Bounds the parser's memory on a long text without blank lines."""
_TREE, _TAGS = slice(0, 2), slice(2, 6)
_MARGIN = 300
_SYNTAX_FACTORIES = frozenset(
    "tok2vec transformer curated_transformer tagger morphologizer parser attribute_ruler "
    "lemmatizer ner entity_ruler".split()
)
Entity = tuple[int, int, int]
"""Start, end and label."""


def syntax_pipes(nlp: Language) -> dict[str, str]:
    """The factory of each component that tags or parses, or that one of those listens to."""
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    found = {name: factory for name, factory in factories.items() if factory in _SYNTAX_FACTORIES}

    def serves_others(name: str) -> bool:
        listening = getattr(nlp.get_pipe(name), "listening_components", ())
        return bool(listening) and found.keys().isdisjoint(listening)

    return {name: factory for name, factory in found.items() if not serves_others(name)}


def _others(nlp: Language) -> set[str]:
    return set(nlp.pipe_names) - set(syntax_pipes(nlp))


def parse(nlp: Language, doc: Doc, layout: Layout) -> Doc:
    """The words of the layout as `nlp` parses them, with the user's own annotation."""
    users = doc.to_array([*SYNTAX, "SENT_START"])
    stock, stock_entities = _stock(nlp, doc) if users[:, 1].any() else (users * 0, set())
    if not users[:, 1].any():
        stock[0, -1] = 1
    changed = (users != stock)[layout.source]
    marks = users[layout.source, -1].astype(np.int64)
    starts = [mark == 1 if own else None for mark, own in zip(marks, changed[:, -1], strict=True)]
    # A tree is taken a sentence at a time, and so are its bounds.
    sentences = np.cumsum(marks == 1)
    own_tree = np.isin(sentences, sentences[changed[:, _TREE].any(1)])
    for i in np.flatnonzero(own_tree | np.roll(own_tree, 1)).tolist():
        starts[i] = bool(marks[i] == 1)

    array = _parse_words(nlp, layout, starts, _norms(doc, layout))
    if changed.any():
        theirs = _rows_of(doc, layout)
        array[own_tree, _TREE] = theirs[own_tree, _TREE]
        array[:, _TAGS] = np.where(changed[:, _TAGS], theirs[:, _TAGS], array[:, _TAGS])
    clean = _make(doc, layout, array)
    entities = {(e.start, e.end, e.label) for e in doc.ents}
    if entities != stock_entities:
        _change_entities(clean, layout, entities - stock_entities, stock_entities - entities)
    return clean


def _norms(doc: Doc, layout: Layout) -> Any:
    """The tokenizer gives "n't" the norm "not", which taggers read. 0 is the word's own."""
    orths, norms = doc.to_array(["ORTH", "NORM"])[layout.source].T
    same = np.array(list(map(doc.vocab.strings.add, layout.words)), dtype=np.uint64) == orths
    return np.where(same, norms, 0).astype(np.uint64)


def _parse_words(nlp: Language, layout: Layout, starts: list[bool | None], norms: Any) -> Any:
    words, cuts = layout.words, [0]
    for end in (*layout.breaks, len(words)):
        while end - cuts[-1] > PARSED_AT_ONCE:
            limit = cuts[-1] + PARSED_AT_ONCE
            cuts.append(
                next((i for i in range(limit, limit - 500, -1) if words[i - 1] == "."), limit)
            )
        cuts.append(end)
    parts = (
        Doc(
            nlp.vocab, words[a:b], layout.spaces[a:b], sent_starts=[True, *starts[a + 1 : b]]
        ).from_array(["NORM"], norms[a:b])
        for a, b in pairwise(cuts)
    )
    parsed = nlp.pipe(parts, disable=_others(nlp), batch_size=8)
    return np.concatenate([part.to_array(SYNTAX) for part in parsed])


def _stock(nlp: Language, doc: Doc) -> tuple[Any, set[Entity]]:
    """What the pipeline's tagger, parser and so on make of the Doc's own tokens."""
    words, spaces = strings(doc, "ORTH"), doc.to_array("SPACY").astype(bool).tolist()
    norms: Any = doc.to_array("NORM")
    arrays, entities = [], set()
    for start in range(0, len(doc), PARSED_AT_ONCE):
        end = start + PARSED_AT_ONCE
        low, high = max(0, start - _MARGIN), end + _MARGIN
        part = Doc(nlp.vocab, words[low:high], spaces[low:high])
        part = nlp(part.from_array(["NORM"], norms[low:high]), disable=_others(nlp))
        arrays.append(part.to_array([*SYNTAX, "SENT_START"])[start - low : end - low])
        found = ((e.start + low, e.end + low, e.label) for e in part.ents)
        entities |= {entity for entity in found if start <= entity[0] < end}
    return np.concatenate(arrays), entities


def _change_entities(clean: Doc, layout: Layout, added: set[Entity], removed: set[Entity]) -> None:
    def moved(entities: set[Entity]) -> list[Span]:
        bounds = ((*np.searchsorted(layout.source, [a, b]), label) for a, b, label in entities)
        return [Span(clean, start, end, label) for start, end, label in bounds if start < end]

    taken = {token.i for span in moved(added | removed) for token in span}
    kept = [e for e in clean.ents if taken.isdisjoint(range(e.start, e.end))]
    clean.set_ents([*kept, *moved(added)])


def copy_annotation(doc: Doc, layout: Layout) -> Doc:
    """The words of the layout, with whatever annotation the Doc has."""
    if not doc.has_annotation("DEP"):
        return Doc(doc.vocab, words=layout.words, spaces=layout.spaces)
    return _make(doc, layout, _rows_of(doc, layout))


def _rows_of(doc: Doc, layout: Layout) -> Any:
    """The Doc's annotation of each word. None hangs from a token left out, or across a break."""
    source, count = layout.source, len(layout.source)
    whole: Any = doc.to_array(SYNTAX)
    above = np.arange(len(doc)) + whole[:, 0].astype(np.int64)
    position = np.full(len(doc), -1)
    position[source] = np.arange(count)
    nearest = np.where(position >= 0, np.arange(len(doc)), above)
    for _ in range(len(doc).bit_length()):
        nearest = nearest[nearest]
    heads, own = position[nearest[above[source]]], np.arange(count)
    block = np.searchsorted(layout.breaks, own, side="right")
    heads = np.where((heads < 0) | (block[heads] != block), own, heads)
    array = whole[source]
    array[:, 0] = (heads - own).astype(np.uint64)
    return array


def _make(doc: Doc, layout: Layout, array: Any) -> Doc:
    tags = map(doc.vocab.strings.add, ("NNP", "PROPN"))
    array[layout.verbatim, 2:4] = np.array(list(tags), dtype=np.uint64)
    return Doc(doc.vocab, words=layout.words, spaces=layout.spaces).from_array(SYNTAX, array)


def annotate(doc: Doc, clean: Doc, source: Ints) -> None:
    """Give a Doc the parse of its words. Any other token hangs from the word before it."""
    word = (np.searchsorted(source, np.arange(len(doc)), side="right") - 1).clip(0)
    array: Any = clean.to_array(SYNTAX)[word]
    heads = source[word + array[:, 0].astype(np.int64)]
    for i in np.setdiff1d(np.arange(len(doc)), source).tolist():
        heads[i], following = source[word[i]], word[i] + 1
        within = i > source[0] and following < len(clean) and clean[following].ent_iob_ == "I"
        tags = ("_SP", "SPACE") if doc[i].is_space else ("XX", "X")
        labels = map(doc.vocab.strings.add, ("dep", *tags, doc[i].text, "_"))
        array[i, 1:] = [*labels, array[i, 6] if within else 0, 1 if within else 2]
    array[:, 0] = (heads - np.arange(len(doc))).astype(np.uint64)
    doc.from_array(SYNTAX, array)
