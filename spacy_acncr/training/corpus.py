"""The registered corpus reader: DocBin files, with their speakers and perhaps their tokens."""

import random
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.training.corpus import walk_corpus
from spacy.util import registry

from ..text.text import SPEAKERS_KEY
from .excerpts import excerpts as cut_excerpts
from .gold import copy_spans

POSITION_KEY = "acncr_position"
"""In the `user_data` of each reference that is read: its place in the corpus."""


def make_example(nlp: Language, reference: Doc, *, gold_tokens: bool) -> Example:
    if gold_tokens or reference.has_unknown_spaces:
        spaces = None if reference.has_unknown_spaces else [bool(t.whitespace_) for t in reference]
        predicted = Doc(nlp.vocab, words=[token.text for token in reference], spaces=spaces)
    else:
        predicted = nlp.make_doc(reference.text)
    copy_spans(reference, predicted, SPEAKERS_KEY)
    return Example(predicted, reference)


@registry.readers("acncr.Corpus.v1")
def make_corpus(
    path: Path | None, gold_tokens: bool = False, excerpts: float = 0.0
) -> Callable[[Language], Iterator[Example]]:
    """Unlike spaCy's own reader, this keeps the speakers, and can keep the corpus's tokens.

    After each document come `excerpts` of it, that share of its length.
    """

    def read(nlp: Language) -> Iterator[Example]:
        if path is None or not Path(path).exists():
            raise FileNotFoundError(f"No corpus at {path}. Set --paths.train and --paths.dev.")
        bins = (DocBin().from_disk(file) for file in walk_corpus(path, ".spacy"))
        draw, positions = random.Random(0), count()
        for doc in filter(len, (doc for docs in bins for doc in docs.get_docs(nlp.vocab))):
            for reference in (doc, *(cut_excerpts(doc, excerpts, draw) if excerpts else ())):
                reference.user_data[POSITION_KEY] = next(positions)
                yield make_example(nlp, reference, gold_tokens=gold_tokens)

    return read
