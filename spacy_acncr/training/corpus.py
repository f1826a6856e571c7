"""The registered corpus reader: DocBin files, with their speakers and perhaps their tokens."""

from collections.abc import Callable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.training.corpus import walk_corpus
from spacy.util import registry

from ..doc.text import SPEAKERS_KEY
from .gold import copy_spans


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
    path: Path | None, gold_tokens: bool = False
) -> Callable[[Language], Iterator[Example]]:
    """Unlike spaCy's own reader, this keeps the speakers, and can keep the corpus's tokens."""

    def read(nlp: Language) -> Iterator[Example]:
        if path is None or not Path(path).exists():
            raise FileNotFoundError(f"No corpus at {path}. Set --paths.train and --paths.dev.")
        for file in walk_corpus(path, ".spacy"):
            for reference in DocBin().from_disk(file).get_docs(nlp.vocab):
                if len(reference):
                    yield make_example(nlp, reference, gold_tokens=gold_tokens)

    return read
