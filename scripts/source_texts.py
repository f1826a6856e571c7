"""The running text of public corpora, and passages of it that are named without quoting them."""

import bz2
import gzip
import hashlib
import json
import re
import tarfile
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

SOURCES = {
    "wikipedia": "wikipedia/part-2.txt.bz2",
    "novels": "novels/passages.txt.bz2",
    "tne": "tne/train.jsonl.gz",
    "craft": "craft/craft-71.tar.gz",
}
_SHORTEST, _LONGEST = 400, 950
"""Characters in a passage."""
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[MDS][rt])(?<!\bMrs)[.?!][\"”]?(?=\s+[\"“]?[A-Z]|$)")


class Passage(NamedTuple):
    document: int
    start: int
    text: str

    @property
    def checksum(self) -> str:
        return checksum(self.text)


def _raw(path: Path) -> Iterator[str]:
    if path.name.endswith(".tar.gz"):
        with tarfile.open(path) as archive:
            for name in sorted(n for n in archive.getnames() if re.search(r"/\d+\.txt$", n)):
                if file := archive.extractfile(name):
                    yield file.read().decode("utf-8-sig")
    elif path.name.endswith(".jsonl.gz"):
        with gzip.open(path, "rt", encoding="utf-8-sig") as lines:
            yield from (json.loads(line)["text"] for line in lines if line.strip())
    else:
        with bz2.open(path, "rt", encoding="utf-8-sig") as lines:
            yield from re.split(r"\n\s*\n", lines.read())


def documents(path: Path) -> list[str]:
    """Each has a paragraph on a line, and no other whitespace than single spaces."""
    tidy = ((" ".join(line.split()) for line in text.split("\n")) for text in _raw(path))
    return ["\n".join(filter(None, lines)) for lines in tidy]


def readmes() -> list[str]:
    """Those of the installed packages, but for our own."""
    others = (d for d in distributions() if d.name != "spacy-acncr")
    return sorted({(d.metadata.json.get("description") or "")[:30_000] for d in others})  # type: ignore[misc]


def licences() -> list[str]:
    """Those of the installed packages."""
    files = (f for d in distributions() for f in d.files or () if re.match("LICEN[CS]E", f.name))
    texts = {file.read_binary().decode(errors="replace")[:40_000] for file in files}
    # Most are one of a few licences under another name.
    return sorted({" ".join(text.split())[-600:-400]: text for text in sorted(texts)}.values())


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def passage_at(texts: list[str], document: int, start: int, length: int) -> Passage:
    return Passage(document, start, texts[document][start : start + length].replace("\n", " "))


def passages(texts: list[str]) -> Iterator[Passage]:
    """They start with a paragraph, end with a sentence, and do not overlap."""
    for number, text in enumerate(texts):
        free = 0
        for line in re.finditer(r".+", text):
            start = line.start()
            if start < free or not _SENTENCE_END.search(line.group()):
                continue
            ends = [m.end() for m in _SENTENCE_END.finditer(text[start : start + _LONGEST + 5])]
            ends = [end for end in ends if _SHORTEST <= end <= _LONGEST]
            if ends:
                free = start + ends[-1]
                yield passage_at(texts, number, start, ends[-1])
