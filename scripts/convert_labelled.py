"""Convert the model-labelled texts, whose format assets/README.md describes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import spacy
import typer
from convert_extra import annotate
from convert_gum import save
from spacy.language import Language
from spacy.tokens import Doc

from spacy_acncr.formats.records import ID_KEY, FormatError
from spacy_acncr.text.text import SPEAKERS_KEY, Bounds

_MARKS = re.compile(r"(\[|\|[a-z0-9]+\]|[\]|])")


class Passage:
    """One document, gathered line by line. Offsets are in characters."""

    def __init__(self, name: str) -> None:
        self.name, self.text = name, ""
        self.entities: dict[str, list[Bounds]] = {}
        self.turns: list[tuple[int, int, str]] = []

    def add(self, line: str) -> None:
        words = line.split()
        speaker = words.pop(0)[1:] if words[0].startswith("@") else ""
        self.text += " " * bool(self.text and words)
        start, opened = len(self.text), []
        for part in _MARKS.split(" ".join(words)):
            if part == "[":
                opened.append(len(self.text))
            elif not _MARKS.fullmatch(part):
                self.text += part
            elif len(part) > 1 and opened and opened[-1] < len(self.text):
                self.entities.setdefault(part[1:-1], []).append((opened.pop(), len(self.text)))
            else:
                raise ValueError(f"{part!r} closes no mention. A mention is [words|name].")
        if opened:
            raise ValueError(f"the mention at {self.text[opened[-1] :][:30]!r} is never closed")
        if speaker and words:
            self.turns.append((start, len(self.text), speaker))

    def to_doc(self, nlp: Language) -> Doc:
        clusters = (sorted(mentions) for mentions in self.entities.values() if len(mentions) > 1)
        doc = annotate(nlp, self.text, sorted(clusters))
        doc.user_data[ID_KEY] = self.name
        if self.turns:
            doc.spans[SPEAKERS_KEY] = [
                span for turn in self.turns if (span := doc.char_span(*turn))
            ]
        return doc


def read(nlp: Language, path: Path) -> Iterator[Doc]:
    passages: list[Passage] = []
    for number, data in enumerate(path.read_bytes().splitlines(), 1):
        try:
            line = data.decode("utf-8-sig")
            if line.startswith("# "):
                passages.append(Passage(line[2:].strip()))
            elif line.strip() and not passages:
                raise ValueError("a document must start with a line such as '# its-name'")
            elif line.strip():
                passages[-1].add(line)
        except ValueError as error:
            raise FormatError(str(path), number, str(error)) from None
    return (passage.to_doc(nlp) for passage in passages if passage.text)


def main(folder: Path, output: Path) -> None:
    """Write the documents of every .txt file in FOLDER to the DocBin OUTPUT."""
    if not (paths := sorted(folder.glob("*.txt"))):
        sys.exit(f"{folder} has no .txt files.")
    nlp = spacy.blank("en")
    try:
        save([doc for path in paths for doc in read(nlp, path)], output)
    except FormatError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    typer.run(main)
