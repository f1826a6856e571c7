"""Convert OntoGUM to train.spacy, dev.spacy and test.spacy, with GUM's own mentions beside.

train-commercial.spacy leaves out the genres whose texts are for non-commercial use only.
"""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import spacy
import typer
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from spacy_acncr.files import replacing
from spacy_acncr.formats import conllu
from spacy_acncr.formats.records import FormatError, Record
from spacy_acncr.text.text import GENRE_KEY
from spacy_acncr.training.gold import ALL_MENTIONS_KEY

EXPECTED = {"train": 177, "dev": 30, "test": 30}
"""Documents in GUM V11.1.0, without Reddit, whose text is not distributed."""
NON_COMMERCIAL = ("essay", "fiction", "letter", "podcast", "whow")


def warn(error: FormatError) -> None:
    print(f"Left out a mention: {error}", file=sys.stderr)


def read(path: Path) -> Record:
    with path.open(encoding="utf-8-sig") as lines:
        (record,) = conllu.read(lines, str(path), warn)
    return record


def convert(gum: Path, name: str, vocab: Vocab) -> Doc:
    record = read(gum / "coref" / "ontogum" / "conllu" / f"{name}.conllu")
    record.clusters = [cluster for cluster in record.clusters if len(set(cluster)) > 1]
    doc = record.to_doc(vocab)
    doc.user_data[GENRE_KEY] = name.split("_")[1]
    own = read(gum / "dep" / f"{name}.conllu")
    if len(own.words) == len(doc):
        doc.spans[ALL_MENTIONS_KEY] = [
            Span(doc, *span, label=kind) for span, kind in own.types.items()
        ]
    return doc


def save(docs: Iterable[Doc], path: Path) -> None:
    converted = DocBin(docs=docs, store_user_data=True)
    with replacing(path) as scratch:
        converted.to_disk(scratch)
    print(f"{path}: {len(converted)} documents, {sum(map(len, converted.tokens))} tokens")


def main(gum: Path, output: Path, documents: int = 0) -> None:
    """Read GUM from $ACNCR_DATA/gum if that variable is set, and else from GUM.

    With --documents, only so many of each split are converted.
    """
    if data := os.environ.get("ACNCR_DATA"):
        gum = Path(data, "gum")
    if not (gum / "splits.md").is_file():
        sys.exit(f"GUM is not in {gum}. Fetch it, or set ACNCR_DATA to a folder that holds gum/.")
    sections = re.split(r"^## (\w+)\s*$", (gum / "splits.md").read_text("utf-8"), flags=re.M)
    listed = dict(zip(sections[1::2], sections[2::2], strict=True))
    vocab = spacy.blank("en").vocab
    for split, expected in EXPECTED.items():
        names = [name for name in re.findall(r"GUM_\w+", listed[split]) if "_reddit_" not in name]
        if len(names) != expected:
            sys.exit(f"{gum} lists {len(names)} {split} documents; V11.1.0 has {expected}.")
        docs = [convert(gum, name, vocab) for name in names[: documents or None]]
        save(docs, output / f"{split}.spacy")
        if split == "train":
            free = [doc for doc in docs if doc.user_data[GENRE_KEY] not in NON_COMMERCIAL]
            save(free, output / "train-commercial.spacy")


if __name__ == "__main__":
    typer.run(main)
