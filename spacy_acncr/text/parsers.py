"""A pipeline's own tagger, parser and entity recogniser, for a resolver that has none."""

from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span

from .annotation import annotation_of, with_entities
from .text import Column, Text

PARSED_AT_ONCE = 10_000
"""Bounds the parser's memory on a long text without blank lines."""
_RECOGNISERS = ("ner", "beam_ner")
_FACTORIES = frozenset(
    "tok2vec transformer curated_transformer tagger morphologizer parser attribute_ruler "
    "lemmatizer ner entity_ruler".split()
)


def _factories(nlp: Language) -> dict[str, str]:
    return {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}


def syntax_pipes(nlp: Language) -> dict[str, str]:
    """The factory of each component that tags or parses, or that one of those listens to."""
    found = {name: factory for name, factory in _factories(nlp).items() if factory in _FACTORIES}

    def serves_others(name: str) -> bool:
        listening = getattr(nlp.get_pipe(name), "listening_components", ())
        return bool(listening) and found.keys().isdisjoint(listening)

    return {name: factory for name, factory in found.items() if not serves_others(name)}


def parsed(nlp: Language, doc: Doc, text: Text) -> Text:
    """A Text without a tree gets that of `nlp`, which is shown no layout: parsers react to it."""
    pipes = syntax_pipes(nlp)
    if not len(text) or text.doc.has_annotation("DEP") or "parser" not in pipes.values():
        return text
    cuts = [0]
    for end in (*text.breaks, len(text)):
        while end - cuts[-1] > PARSED_AT_ONCE:
            limit = cuts[-1] + PARSED_AT_ONCE
            stops = (i for i in range(limit, limit - 500, -1) if text.words[i - 1] == ".")
            cuts.append(next(stops, limit))
        cuts.append(end)
    # The tokenizer gives "n't" the norm "not", which taggers read. 0 is the word's own.
    orths, norms = doc.to_array(["ORTH", "NORM"])[text.source].T
    given: Any = np.stack(
        [norms * (orths == text.doc.to_array("ORTH")), text.annotation[:, Column.SENT_START]], 1
    )
    parts = (
        Doc(nlp.vocab, text.words[a:b], text.spaces[a:b]).from_array(
            ["NORM", "SENT_START"], given[a:b]
        )
        for a, b in pairwise(cuts)
    )
    done = nlp.pipe(parts, disable=set(nlp.pipe_names) - set(pipes), batch_size=8)
    return text.annotated(
        with_entities(np.concatenate(list(map(annotation_of, done))), text.annotation)
    )


def parsed_with_layout(nlp: Language, doc: Doc, text: Text) -> bool:
    """Whether the pipeline's parser was shown more than the Text's words, or other ones."""
    has_parser = doc.has_annotation("DEP") and "parser" in syntax_pipes(nlp).values()
    return has_parser and not np.array_equal(doc.to_array("ORTH"), text.doc.to_array("ORTH"))


def guessed_entities(nlp: Language, doc: Doc, labels: Collection[str] | None = None) -> list[Span]:
    """Those that seem to be a recogniser's: of these labels or of its own, and no ruler's."""
    factories = _factories(nlp)
    recognisers: list[Any] = [nlp.get_pipe(n) for n, f in factories.items() if f in _RECOGNISERS]
    if not recognisers:
        return []
    labels = labels or {label for recogniser in recognisers for label in recogniser.labels}
    ruled = set()
    for name in (
        name
        for name, factory in factories.items()
        if factory.endswith(("entity_ruler", "span_ruler"))
    ):
        for found in nlp.get_pipe(name).match(doc):  # type: ignore[attr-defined]
            ruled.add((found.start, found.end) if isinstance(found, Span) else tuple(found[1:]))
    usual = (e for e in doc.ents if e.label_ in labels and not (e.kb_id or e[0].ent_id))
    return [entity for entity in usual if (entity.start, entity.end) not in ruled]


def assigned_later(nlp: Language, name: str) -> set[str]:
    """What the components after this one will set."""
    names = nlp.pipe_names
    later = names[names.index(name) + 1 :] if name in names else []
    return {attribute for other in later for attribute in nlp.get_pipe_meta(other).assigns}
