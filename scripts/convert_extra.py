"""Convert LitBank, GAP and TNE, which mark only some mentions, for training beside OntoGUM.

LitBank's fold 0 is also written in its own scheme, as litbank-train.spacy and so on.
"""

import csv
import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import spacy
import typer
from convert_gum import save
from spacy.language import Language
from spacy.tokens import Doc

from spacy_acncr.formats import Format, read_docs
from spacy_acncr.lang.en.lexicon import PRONOUNS
from spacy_acncr.text.clusters import read_clusters, write_clusters
from spacy_acncr.text.reading import read_text
from spacy_acncr.text.text import Bounds
from spacy_acncr.training.gold import PARTIAL_KEY

POSSESSIVE = ("'s", "’s")
DEFINITE = frozenset("the both".split()) | PRONOUNS.keys()
COPULAS = frozenset("is are was were be been as become became".split())


def annotate(nlp: Language, text: str, clusters: list[list[Bounds]]) -> Doc:
    """A Doc with clusters that are given by character offsets."""
    doc = nlp.make_doc(text)
    spans = ([doc.char_span(*m, alignment_mode="expand") for m in cluster] for cluster in clusters)
    write_clusters(doc, [[(s.start, s.end) for s in cluster if s] for cluster in spans])
    return doc


def _ontonotes_links(doc: Doc, previous: Bounds, mention: Bounds) -> bool:
    """OntoNotes links no indefinite, predicate or apposition to an earlier mention."""
    span = doc[slice(*mention)]
    first, before = span[0], doc[max(0, span.start - 1)].lower_
    if len(span) == 1 and first.lower_ in PRONOUNS:
        return True
    named = first.text[0].isupper() and first.lower_ not in ("a", "an", "some", "one")
    definite = named or first.lower_ in DEFINITE or any(t.text in POSSESSIVE for t in span)
    return definite and before not in COPULAS and span.start > previous[1] + 1


def as_partial(doc: Doc, corpus: str) -> Doc:
    """Unmark what OntoNotes would treat otherwise, and take a following "'s" into mentions."""
    clusters = [
        [
            (start, end + (doc[end : end + 1].text in POSSESSIVE))
            for i, (start, end) in enumerate(cluster)
            if not i or corpus == "gap" or _ontonotes_links(doc, cluster[i - 1], (start, end))
        ]
        for cluster in read_clusters(doc)
    ]
    write_clusters(doc, clusters)
    doc.user_data |= {PARTIAL_KEY: True}
    return doc


def litbank(nlp: Language, folder: Path, split: str) -> Iterator[Doc]:
    for name in (folder / "splits" / f"{split}.ids").read_text(encoding="utf-8-sig").split():
        path = (folder / "coref" / "conll" / name).with_suffix(".conll")
        yield from read_docs(path, Format.CONLL, nlp.vocab, lambda e: print(e, file=sys.stderr))


def gap(nlp: Language, path: Path) -> Iterator[Doc]:
    """Only the sentences from the first marked word to the last."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            at = {k: (i := int(row[f"{k}-offset"]), i + len(row[k])) for k in ("Pronoun", "A", "B")}
            text = read_text(nlp.make_doc(row["Text"]), markup=False)
            low, high = min(at.values())[0], max(at.values())[1]
            marked = {text.segments[t.i] for t in text.doc if low <= t.idx < high}
            kept = [t for t in text.doc if text.segments[t.i] in marked]
            if text.doc.text != row["Text"]:
                continue  # stray whitespace, which would shift the offsets
            start, end = kept[0].idx, kept[-1].idx + len(kept[-1])
            at = {key: (a - start, b - start) for key, (a, b) in at.items()}
            right = [at[k] for k in "AB" if row[f"{k}-coref"] == "TRUE"]
            wrong = [[at[k]] for k in "AB" if row[f"{k}-coref"] != "TRUE"]
            yield annotate(nlp, row["Text"][start:end], [[at["Pronoun"], *right], *wrong])


def tne(nlp: Language, path: Path) -> Iterator[Doc]:
    with gzip.open(path, "rt", encoding="utf-8-sig") as lines:
        for row in map(json.loads, filter(str.strip, lines)):
            at = {name: (np["first_char"], np["last_char"]) for name, np in row["nps"].items()}
            yield annotate(nlp, row["text"], [[at[m] for m in c["members"]] for c in row["coref"]])


def main(data: Path, output: Path) -> None:
    """DATA holds litbank/, gap/ and tne/."""
    if missing := [name for name in ("litbank", "gap", "tne") if not (data / name).is_dir()]:
        sys.exit(f"{data} has no folder {missing[0]}/. docs/training.md says where to get it.")
    nlp = spacy.blank("en")
    for split in ("train", "dev", "test"):
        save(litbank(nlp, data / "litbank", split), output / f"litbank-{split}.spacy")
    corpora = {
        "litbank": litbank(nlp, data / "litbank", "train"),
        "gap": gap(nlp, data / "gap" / "gap-development.tsv"),
        "tne": tne(nlp, data / "tne" / "train.jsonl.gz"),
    }
    for name, docs in corpora.items():
        save((as_partial(doc, name) for doc in docs), output / "partial" / f"{name}.spacy")


if __name__ == "__main__":
    typer.run(main)
