"""Collect unlabelled documents to distil on, shuffled, from text, JSON Lines and .spacy files."""

import random
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import spacy
import typer
from collect_passages import read_passages
from convert_gum import save
from smart_open import open as open_compressed
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_acncr.formats.streams import suffix_of
from spacy_acncr.lang.en.lexicon import PRONOUNS
from spacy_acncr.lang.traits import THIRD_PERSON
from spacy_acncr.text.layout import guess_spaces
from spacy_acncr.text.text import SPEAKERS_KEY
from spacy_acncr.training.gold import copy_spans

LONGEST, SHORTEST = 900, 100


def pronoun_share(words: list[str]) -> float:
    return sum(PRONOUNS.get(w.lower()) in THIRD_PERSON for w in words) / len(words)


def documents(nlp: Language, path: Path, pronouns: float) -> Iterator[Doc]:
    """In a text file, a blank line ends a document, unless that would be a very short one."""
    if path.suffix == ".spacy":
        for doc in DocBin().from_disk(path).get_docs(nlp.vocab):
            words = [token.text for token in doc]
            spaces = [bool(token.whitespace_) for token in doc]
            plain = Doc(nlp.vocab, words, guess_spaces(words) if doc.has_unknown_spaces else spaces)
            copy_spans(doc, plain, SPEAKERS_KEY)
            yield plain
        return
    if suffix_of(path) == ".jsonl":
        docs = (nlp.make_doc(text) for text in read_passages(path) if text.strip())
        yield from (doc for doc in docs if pronoun_share([t.text for t in doc]) >= pronouns)
        return
    with open_compressed(path, "rt", encoding="utf-8-sig") as lines:
        words = []
        for blank, run in groupby(lines, str.isspace):
            words += [] if blank else " ".join(run).split()
            if len(words) >= SHORTEST:
                if pronoun_share(words[:LONGEST]) >= pronouns:
                    yield nlp.make_doc(" ".join(words[:LONGEST]))
                words = []
        if words and pronoun_share(words) >= pronouns:
            yield nlp.make_doc(" ".join(words))


def main(
    output: Path,
    sources: list[Path],
    tokens_each: int = 1_000_000,
    pronouns: float = 0.0,
    seed: int = 0,
) -> None:
    """Read up to --tokens-each from every file of SOURCES, which may be files or folders.

    Except in .spacy files, third-person pronouns must be the share --pronouns of a document.
    """
    nlp, docs = spacy.blank("en"), []
    for source in sources:
        for path in (
            sorted(filter(Path.is_file, source.rglob("*"))) if source.is_dir() else [source]
        ):
            count = 0
            for doc in documents(nlp, path, pronouns):
                docs.append(doc)
                if (count := count + len(doc)) >= tokens_each:
                    break
    random.Random(seed).shuffle(docs)
    save(docs, output)


if __name__ == "__main__":
    typer.run(main)
