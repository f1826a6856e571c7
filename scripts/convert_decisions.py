"""Join the model-labelled decisions to their text, for training."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spacy
import typer
from convert_extra import annotate
from convert_gum import save
from source_texts import SOURCES, documents, passage_at
from spacy.language import Language
from spacy.tokens import Doc

from spacy_acncr.training.gold import DECIDED_KEY, PARTIAL_KEY


def labelled(nlp: Language, text: str, row: dict[str, Any]) -> Doc:
    # Two pronouns may stand for one event, so only the first surely has no noun phrase before it.
    alone = row["none"] + row["event"][:1]
    doc = annotate(nlp, text, row["entities"] + [[span] for span in alone])
    decided = (doc.char_span(a, b, alignment_mode="expand") for a, b in row["linked"] + alone)
    doc.spans[DECIDED_KEY] = [span for span in decided if span]
    doc.user_data[PARTIAL_KEY] = True
    return doc


def convert(nlp: Language, labels: Path, source: Path) -> Iterator[Doc]:
    texts = documents(source)
    for place, line in enumerate(labels.read_text(encoding="utf-8-sig").split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            where = row["document"], row["start"], row["length"]
            passage = passage_at(texts, *where) if row["document"] < len(texts) else None
            if passage is None or passage.checksum != row["sha256"]:
                sys.exit(f"{labels}, line {place}: {source} has another text at this place.")
            yield labelled(nlp, passage.text, row)
        except (KeyError, TypeError, ValueError) as error:
            sys.exit(f"{labels}, line {place} is not as record_decisions.py writes it: {error!r}")


def main(labels: Path, data: Path, output: Path) -> None:
    """LABELS has a file for each source of text. Those that DATA lacks are left out."""
    nlp, docs = spacy.blank("en"), list[Doc]()
    for path in sorted(labels.glob("*.jsonl")):
        if (source := data / SOURCES[path.stem]).is_file():
            docs += convert(nlp, path, source)
        else:
            print(f"There is no {source}, so {path} is left out.", file=sys.stderr)
    save(docs, output)


if __name__ == "__main__":
    typer.run(main)
