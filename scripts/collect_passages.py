"""Write the unlabelled passages that the bundled models are distilled on, as JSON lines.

Passages with many third-person pronouns are preferred, and some are only a sentence or three.
"""

import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer
from smart_open import open as open_compressed
from source_texts import SOURCES, documents

from spacy_acncr.files import replacing
from spacy_acncr.formats.json_objects import objects
from spacy_acncr.formats.records import FormatError, fail
from spacy_acncr.formats.streams import read_lines
from spacy_acncr.lang.en.lexicon import PRONOUNS

_WORTH = {"he": 1.0, "she": 2.0, "it": 1.5, "they": 1.0}
"""Encyclopaedias have far more men than women."""
_DENSE = 0.035
"""An encyclopaedia's passage is surely kept if its pronouns are worth this share of its words."""
_FEWEST, _MOST = 60, 800
_LOWER_CASE, _UNPUNCTUATED = 0.12, 0.08
_SENTENCE_GAP = re.compile(r"(?<=[a-z]{3}[.?!]) (?=[A-Z])|[\"“”]")


def density(text: str) -> float:
    words = re.findall(r"\w+", text.lower())
    return sum(_WORTH.get(PRONOUNS.get(word, ""), 0.0) for word in words) / max(len(words), 1)


def long_passages(texts: Iterable[str], draw: random.Random) -> Iterator[str]:
    """Runs of whole paragraphs, of many lengths."""
    for text in texts:
        run: list[str] = []
        room = 0.0
        for paragraph in text.split("\n"):
            if not run:
                room = _FEWEST * (_MOST / _FEWEST) ** draw.random()
            run.append(paragraph)
            if (room := room - len(paragraph.split())) <= 0:
                yield "\n\n".join(run)
                run = []
        if run:
            yield "\n\n".join(run)


def short_passages(texts: Iterable[str], share: float, draw: random.Random) -> Iterator[str]:
    """One to three sentences with a pronoun, some of them as typed in haste."""
    for text in texts:
        for paragraph in text.split("\n"):
            if draw.random() >= share:
                continue
            sentences = [s.strip() for s in _SENTENCE_GAP.split(paragraph) if len(s.split()) > 2]
            first = draw.randrange(len(sentences) or 1)
            short = " ".join(sentences[first : first + draw.choice((1, 2, 2, 3))])
            if len(short) < 400 and PRONOUNS.keys() & re.findall(r"\w+", short.lower()):
                short = short.lower() if draw.random() < _LOWER_CASE else short
                yield re.sub(r"[.,;:!?]", "", short) if draw.random() < _UNPUNCTUATED else short


def write(passages: list[str], path: Path, draw: random.Random) -> None:
    passages = [passage for passage in passages if passage]
    draw.shuffle(passages)
    with replacing(path) as scratch, open_compressed(scratch, "wt", encoding="utf-8") as file:
        file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in passages)
    print(f"{path}: {len(passages)} passages, {sum(len(text.split()) for text in passages)} words")


def read_passages(path: Path) -> Iterator[str]:
    for line, _, row in objects(read_lines(path, "utf-8"), str(path), fail):
        if not isinstance(text := row.get("text"), str):
            raise FormatError(str(path), line, 'expected a string under "text"')
        yield text


def main(data: Path, output: Path, seed: int = 0) -> None:
    """DATA is the folder of the public corpora, and OUTPUT a folder."""
    draw = random.Random(seed)
    articles = [text for path in sorted(data.glob("wikipedia/*.bz2")) for text in documents(path)]
    found = [p for p in long_passages(articles, draw) if draw.random() < density(p) / _DENSE]
    found += short_passages(articles, 0.2, draw)
    write(found, output / "wikipedia.jsonl.bz2", draw)
    texts = [
        text for name in ("novels", "tne", "craft") for text in documents(data / SOURCES[name])
    ]
    found = [*long_passages(texts, draw), *short_passages(texts, 1.0, draw)]
    write(found, output / "others.jsonl.bz2", draw)


if __name__ == "__main__":
    typer.run(main)
