"""Tags, tree and entities as one matrix: from a Doc's tokens to its words, back, and stored."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from .layout import Layout
from .text import COLUMNS, Column, Matrix, Text

_INSIDE, _OUTSIDE, _BEGIN = 1, 2, 3
_ENTITY = slice(Column.ENT_TYPE, Column.ENT_KB_ID + 1)
_STRINGS = slice(Column.DEP, Column.ENT_TYPE + 1)
_PARTS = {
    "token.dep": (Column.DEP, Column.HEAD),
    "token.tag": (Column.TAG,),
    "token.pos": (Column.POS,),
    "token.lemma": (Column.LEMMA,),
    "token.morph": (Column.MORPH,),
    "doc.ents": (Column.ENT_IOB, Column.ENT_TYPE),
}
"""What a Doc has or lacks as a whole, by its name in a component's `assigns`."""
_STORED = "reading"


def annotation_of(doc: Doc) -> Matrix:
    return np.array(doc.to_array(COLUMNS), dtype=np.uint64).reshape(-1, len(COLUMNS))


def of_words(tokens: Matrix, layout: Layout) -> Matrix:
    """No word hangs from a token that is left out, or across a break."""
    source, own = layout.source, np.arange(len(layout.source))
    words = tokens[source]
    if tokens[:, Column.DEP].any():
        above = np.arange(len(tokens)) + tokens[:, Column.HEAD].astype(np.int64)
        position = np.full(len(tokens), -1)
        position[source] = own
        nearest = np.where(position >= 0, np.arange(len(tokens)), above)
        for _ in range(len(tokens).bit_length()):
            nearest = nearest[nearest]
        heads = position[nearest[above[source]]]
        block = np.searchsorted(layout.breaks, own, side="right")
        words[:, Column.HEAD] = np.where((heads < 0) | (block[heads] != block), own, heads) - own
    # A sentence or an entity may start with a token that is left out.
    for column, start in ((Column.SENT_START, 1), (Column.ENT_IOB, _BEGIN)):
        begun = np.diff(np.cumsum(tokens[:, column] == start)[source], prepend=0) > 0
        words[begun & ((words[:, Column.ENT_IOB] == _INSIDE) | (start == 1)), column] = start
    words[layout.breaks, Column.SENT_START] = 1
    return words


def of_tokens(doc: Doc, text: Text) -> Matrix:
    """The annotation of a Doc's words, for all its tokens. The others hang from a word nearby."""
    places, add = np.arange(len(doc)), doc.vocab.strings.add
    word = (np.searchsorted(text.source, places, side="right") - 1).clip(0)
    tokens, following = text.annotation[word], (word + 1).clip(max=len(text) - 1)
    heads, others = text.source[text.governors[word]], places != text.source[word]
    forwards = others & ((places < text.source[0]) | _opens_next_word(doc, text, word))
    heads[others] = np.where(
        forwards & (places > text.source[0]), text.source[following], text.source[word]
    )[others]

    goes_on = (text.annotation[following, Column.ENT_IOB] == _INSIDE) & (following > word)
    within = (goes_on | (places < text.ends[word])) & (places > text.source[0])
    within &= tokens[:, Column.ENT_TYPE] != 0
    tokens[others & ~within, _ENTITY] = 0
    tokens[others, Column.ENT_IOB] = np.where(within, _INSIDE, _OUTSIDE)[others]
    is_space, orths = np.array(doc.to_array(["IS_SPACE", "ORTH"]), dtype=np.uint64).reshape(-1, 2).T
    labels = [doc.char_span(*turn.label, alignment_mode="expand") for turn in text.turns]
    named = np.isin(places, [token.i for label in labels for token in label or ()])
    for kind, tags in ((others, "XX X"), (is_space > 0, "_SP SPACE"), (named, "NNP PROPN")):
        names = np.array(list(map(add, f"dep {tags} _".split())), dtype=np.uint64)
        tokens[np.ix_(kind & others, [Column.DEP, Column.TAG, Column.POS, Column.MORPH])] = names
    # The model reads code and URLs as made-up names, which must not show.
    verbatim = np.isin(word, text.verbatim) & (places < text.ends[word])
    tokens[others | verbatim, Column.LEMMA] = orths[others | verbatim]
    numbers = np.cumsum(tokens[:, Column.ENT_IOB] != _INSIDE)
    tokens[~np.isin(numbers, numbers[~verbatim]), _ENTITY] = 0, _OUTSIDE, 0
    return _within_sentences(doc, text, tokens, heads)


def _opens_next_word(doc: Doc, text: Text, word: Any) -> Any:
    """The marks and labels that stand before a word on its line, or right against it."""
    opens = np.zeros(len(doc), dtype=bool)
    for i in np.flatnonzero(text.source[1:] > text.ends[:-1]).tolist():
        gap = doc[int(text.ends[i]) : int(text.source[i + 1])]
        lines = [token.i for token in gap if "\n" in token.text]
        spaces = [
            token.i for token in doc[gap.start - 1 : gap.end] if token.whitespace_ or token.is_space
        ]
        opens[(lines or spaces or [gap.end])[-1] + 1 : gap.end] = True
    return opens


def _within_sentences(doc: Doc, text: Text, tokens: Matrix, heads: Any) -> Matrix:
    """A tree sets a Doc's sentences, so it is made to fit the boundaries that the Doc has."""
    places = np.arange(len(doc))
    tokens[:, Column.HEAD] = heads - places
    if doc.has_annotation("DEP") or not doc.has_annotation("SENT_START"):
        return tokens
    given = doc.to_array("SENT_START").astype(np.int64)
    ours = text.sentences[(np.searchsorted(text.source, heads, side="right") - 1).clip(0)]
    # Where the Doc starts a sentence among the same tokens between two words, its place holds.
    gaps = np.searchsorted(text.source, places)
    free = (given == 0) & ~np.isin(gaps, gaps[given == 1])
    sentences = np.cumsum((given == 1) | (free & (np.diff(ours, prepend=0) > 0)))
    tops = np.flatnonzero((heads == places) | (sentences[heads] != sentences))
    tops = tops[np.lexsort((heads[tops] != tops, sentences[tops]))]  # each sentence's root first
    roots = tops[np.searchsorted(sentences[tops], sentences[tops])]
    tokens[tops, Column.HEAD] = roots - tops
    labels = np.array(list(map(doc.vocab.strings.add, ("dep", "ROOT"))), dtype=np.uint64)
    tokens[tops, Column.DEP] = labels[(roots == tops).astype(int)]
    return tokens


def only(doc: Doc, entities: Iterable[Span]) -> Matrix:
    """Of a Doc's annotation, these entities, and its sentences unless a parser set them."""
    whole = annotation_of(doc)
    kept = np.zeros_like(whole)
    for entity in entities:
        kept[entity.start : entity.end, _ENTITY] = whole[entity.start : entity.end, _ENTITY]
    if not doc.has_annotation("DEP"):
        kept[:, Column.SENT_START] = whole[:, Column.SENT_START]
    return kept


def with_entities(matrix: Matrix, given: Matrix) -> Matrix:
    """The entities of `given` take the place of any that they overlap."""
    if (taken := given[:, Column.ENT_TYPE] != 0).any():
        numbers = np.cumsum(matrix[:, Column.ENT_IOB] != _INSIDE)
        matrix[np.isin(numbers, numbers[taken]), _ENTITY] = 0, _OUTSIDE, 0
        matrix[taken, _ENTITY] = given[taken, _ENTITY]
    return matrix


def without(doc: Doc, guessed: Iterable[Span]) -> Matrix:
    """What counts of a Doc's own annotation when it is read anew."""
    starts = {entity.start for entity in guessed}
    return only(doc, (entity for entity in doc.ents if entity.start not in starts))


def annotate(doc: Doc, tokens: Matrix, withheld: Collection[str] = ()) -> bool:
    """Give a Doc what it lacks of this annotation, and tell whether that was all of it."""
    lacking = [
        columns
        for name, columns in _PARTS.items()
        if name not in withheld and not doc.has_annotation(columns[0].name)
    ]
    columns = [column for part in lacking for column in part]
    if columns:
        doc.from_array([c.name for c in columns], np.ascontiguousarray(tokens[:, columns]))  # type: ignore[arg-type]
    return len(lacking) == len(_PARTS)


def store(doc: Doc, prefix: str, tokens: Matrix, overruled: Iterable[Span]) -> None:
    """Keep the model's reading beside the Doc's own, where DocBin keeps it too."""
    keys, rows = np.unique(tokens[:, _STRINGS], return_inverse=True)
    table = tokens[:, : Column.ENT_KB_ID].astype("<i4")
    table[:, _STRINGS] = rows.reshape(len(table), -1)
    doc.spans[f"{prefix}_mentions"].attrs[_STORED] = {
        "strings": [doc.vocab.strings[key] for key in keys.tolist()],
        "table": table.tobytes(),
        "overruled": [[span.start, span.end, span.label_] for span in overruled],
    }


def stored(doc: Doc, prefix: str) -> Matrix:
    """What `store` kept, under the entities that the Doc has gained since; or else its own."""
    group = doc.spans.get(f"{prefix}_mentions")
    kept = None if group is None else group.attrs.get(_STORED)
    table = np.frombuffer(kept["table"] if kept else b"", "<i4").reshape(-1, Column.ENT_KB_ID)
    if not kept or len(table) != len(doc):
        return annotation_of(doc)
    tokens = np.zeros((len(doc), len(COLUMNS)), dtype=np.uint64)
    tokens[:, : Column.ENT_KB_ID] = table
    keys = np.array(list(map(doc.vocab.strings.add, kept["strings"])), dtype=np.uint64)
    tokens[:, _STRINGS] = keys[table[:, _STRINGS]]
    overruled = set(map(tuple, kept["overruled"]))
    own = (e for e in doc.ents if e.kb_id or (e.start, e.end, e.label_) not in overruled)
    return with_entities(tokens, only(doc, own))
