"""Convert CRAFT's paragraphs that have a third-person pronoun, as partly marked documents.

CRAFT links bare nouns and modifiers, which OntoNotes does not, so only its pronouns are decided.
"""

import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import spacy
import typer
from convert_extra import annotate
from convert_gum import save
from spacy.language import Language
from spacy.tokens import Doc

from spacy_acncr.lang.en.lexicon import PRONOUNS
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.text.text import Bounds
from spacy_acncr.training.gold import DECIDED_KEY, PARTIAL_KEY


def read_chains(xml: bytes) -> tuple[list[set[Bounds]], set[Bounds]]:
    """The chains, without discontinuous mentions, and the pronouns that refer to nothing."""
    root = ElementTree.fromstring(xml)
    places, empty = {}, set()
    for annotation in root.iter("annotation"):
        spans = [(int(s.attrib["start"]), int(s.attrib["end"])) for s in annotation.iter("span")]
        if len(spans) == 1:
            places[annotation.get("id")] = spans[0]
            if annotation.find("class[@id='Nonreferential pronoun']") is not None:
                empty.add(spans[0])
    vertices = {vertex.get("id"): vertex.get("annotation") for vertex in root.iter("vertex")}
    chains = defaultdict(set)
    for edge in root.iterfind(".//triple[@property='Coreferring strings']"):
        if place := places.get(vertices[edge.get("object")]):
            chains[edge.get("subject")].add(place)
    return list(chains.values()), empty


def paragraphs(nlp: Language, text: str, xml: bytes) -> Iterator[Doc]:
    chains, empty = read_chains(xml)
    at = 0
    for line in text.split("\n"):
        inside = [
            [(a - at, b - at) for a, b in sorted(chain) if at <= a and b <= at + len(line)]
            for chain in [*chains, *({place} for place in sorted(empty))]
        ]
        doc = annotate(nlp, line, list(filter(None, inside)))
        mentions = ((i, doc[a:b]) for c in read_clusters(doc) for i, (a, b) in enumerate(c))
        doc.spans[DECIDED_KEY] = [
            span
            for i, span in mentions
            if PRONOUNS.get(span.text.lower()) in ("it", "they")
            and (i or (at + span.start_char, at + span.end_char) in empty)
        ]
        doc.user_data[PARTIAL_KEY] = True
        if doc.spans[DECIDED_KEY]:
            yield doc
        at += len(line) + 1


def main(archive: Path, output: Path) -> None:
    """ARCHIVE has each article's text, and its Knowtator XML under the same stem."""
    with tarfile.open(archive) as files:
        opened = ((Path(member.name).name, files.extractfile(member)) for member in files)
        content = {name: file.read() for name, file in opened if file}
    nlp, docs = spacy.blank("en"), list[Doc]()
    for name in sorted(name for name in content if name.endswith(".xml")):
        text = content[name.removesuffix(".xml") + ".txt"].decode("utf-8-sig")
        docs += paragraphs(nlp, text, content[name])
    save(docs, output)


if __name__ == "__main__":
    typer.run(main)
