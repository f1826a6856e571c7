"""Convert LitBank, GAP and TNE, which mark only some mentions, for training beside OntoGUM."""

import csv
import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_acncr.clusters import write_clusters
from spacy_acncr.files import replacing
from spacy_acncr.formats import conll2012
from spacy_acncr.text import GENRE_KEY
from spacy_acncr.training.gold import PARTIAL_KEY


def annotate(nlp: Language, text: str, clusters: list[list[tuple[int, int]]]) -> Doc:
    """Clusters of character offsets. A mention takes in a following "'s", as in OntoGUM."""
    doc = nlp.make_doc(text)
    bounds = []
    for cluster in clusters:
        spans = filter(
            None, (doc.char_span(*mention, alignment_mode="expand") for mention in cluster)
        )
        bounds.append(
            [(s.start, s.end + (doc[s.end : s.end + 1].text in ("'s", "’s"))) for s in spans]
        )
    write_clusters(doc, bounds)
    return doc


def litbank(nlp: Language, folder: Path, split: str) -> Iterator[Doc]:
    for name in (folder / "splits" / f"{split}.ids").read_text(encoding="utf-8").split():
        path = (folder / "coref" / "conll" / name).with_suffix(".conll")
        with path.open(encoding="utf-8-sig") as lines:
            for record in conll2012.read(lines, str(path), lambda e: print(e, file=sys.stderr)):
                words = [*record.words, ""]
                record.clusters = [
                    [(start, end + (words[end] in ("'s", "’s"))) for start, end in cluster]
                    for cluster in record.clusters
                ]
                yield record.to_doc(nlp.vocab)


def gap(nlp: Language, path: Path) -> Iterator[Doc]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            at = {k: (i := int(row[f"{k}-offset"]), i + len(row[k])) for k in ("Pronoun", "A", "B")}
            right = [at[k] for k in "AB" if row[f"{k}-coref"] == "TRUE"]
            wrong = [[at[k]] for k in "AB" if row[f"{k}-coref"] != "TRUE"]
            yield annotate(nlp, row["Text"], [[at["Pronoun"], *right], *wrong])


def tne(nlp: Language, path: Path) -> Iterator[Doc]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            at = {name: (np["first_char"], np["last_char"]) for name, np in row["nps"].items()}
            yield annotate(nlp, row["text"], [[at[m] for m in c["members"]] for c in row["coref"]])


def main(data: Path, output: Path) -> None:
    """DATA holds litbank/, gap/ and tne/ in their makers' layout."""
    nlp = spacy.blank("en")
    corpora = {
        "litbank": litbank(nlp, data / "litbank", "train"),
        "gap": gap(nlp, data / "gap" / "gap-development.tsv"),
    }
    for name, docs in corpora.items():
        converted = DocBin(store_user_data=True)
        for doc in docs:
            doc.user_data |= {GENRE_KEY: name, PARTIAL_KEY: True}
            converted.add(doc)
        with replacing(output / f"{name}.spacy") as path:
            converted.to_disk(path)
        print(f"{name}: {len(converted)} documents")


if __name__ == "__main__":
    typer.run(main)
