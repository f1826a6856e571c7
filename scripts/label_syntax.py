"""Have a spaCy pipeline tag and parse passages of many kinds, to teach the syntax heads.

Each kind of text becomes shards of its own in OUTPUT. A shard that is there is not made again.
"""

import json
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
import spacy
import torch
import typer
from collect_passages import long_passages
from convert_gum import NON_COMMERCIAL, save
from source_texts import SOURCES, documents, licences, readmes
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_acncr.text.conversation import make_conversation
from spacy_acncr.text.reading import read_text
from spacy_acncr.text.text import GENRE_KEY, Text

BREAKS_KEY = "breaks"
"""In the `user_data` of a labelled passage: the tokens that start a paragraph or a turn."""
HELD_OUT = ("dev", "unseen")
"""The kinds that are never trained on."""
TOKENS = {
    "wikipedia": 560_000,
    "news": 380_000,
    "novels": 360_000,
    "model-labelled": 340_000,
    "readmes": 150_000,
    "gum": 130_000,
    "science": 60_000,
    "licences": 50_000,
    "questions": 50_000,
    "chats": 50_000,
}
"""The most that is labelled of each kind."""
_PASSAGE, _SHARD = 280, 20_000
_DEV_TITLES = 5
"""Of CANARD's titles, every fifth is left for measuring."""


def _stored(nlp: Language, path: Path) -> list[Doc]:
    return list(DocBin().from_disk(path).get_docs(nlp.vocab))


def _questions(nlp: Language, path: Path) -> Iterator[Doc]:
    turns = json.loads(path.read_bytes())
    kept = sorted({turn["History"][0] for turn in turns})
    del kept[::_DEV_TITLES]
    for _, group in groupby(turns, lambda turn: turn["QuAC_dialog_id"]):
        *_, last = group
        if last["History"][0] in kept:
            said = [*last["History"][2:], last["Question"]]
            yield make_conversation(nlp, ((i % 2, text) for i, text in enumerate(said)))


def _chats(nlp: Language, path: Path) -> Iterator[Doc]:
    for chat in json.loads(path.read_bytes()):
        turns = ((turn["usr"]["transcript"], turn["sys"]["sent"]) for turn in chat["dial"])
        yield make_conversation(nlp, (said for turn in turns for said in enumerate(turn)))


def sources(nlp: Language, data: Path, corpus: Path) -> dict[str, Callable[[], Iterable[Doc]]]:
    def running(name: str) -> Iterator[Doc]:
        draw = random.Random(0)
        passages = list(long_passages(documents(data / SOURCES[name]), draw))
        return map(nlp.make_doc, draw.sample(passages, len(passages)))

    def unseen() -> Iterator[Doc]:
        docs = _stored(nlp, corpus / "train.spacy")
        return (doc for doc in docs if doc.user_data[GENRE_KEY] in NON_COMMERCIAL)

    def shuffled(texts: list[str]) -> Iterator[Doc]:
        return map(nlp.make_doc, random.Random(0).sample(texts, len(texts)))

    return {
        "dev": lambda: _stored(nlp, corpus / "dev.spacy"),
        "unseen": unseen,
        "wikipedia": lambda: running("wikipedia"),
        "news": lambda: running("tne"),
        "novels": lambda: running("novels"),
        "model-labelled": lambda: _stored(nlp, corpus / "labelled.spacy"),
        "readmes": lambda: shuffled(readmes()),
        "gum": lambda: _stored(nlp, corpus / "train-commercial.spacy"),
        "science": lambda: running("craft"),
        "licences": lambda: shuffled(licences()),
        "questions": lambda: _questions(nlp, data / "follow-ups/canard/dev.json"),
        "chats": lambda: _chats(nlp, data / "follow-ups/gecor/CamRest676_annotated.json"),
    }


def passages(text: Text) -> Iterator[Text]:
    """Runs of whole sentences. Tables of figures and the like are left out."""
    ends, start = [*(np.flatnonzero(np.diff(text.segments)) + 1).tolist(), len(text)], 0
    for end, following in pairwise([*ends, sys.maxsize]):
        if following - start > _PASSAGE:
            words = text.words[start:end]
            if 0 < len(words) <= 2 * _PASSAGE and 2 * sum(map(str.isalpha, words)) > len(words):
                yield text.part(start, end)
            start = end


def shards(docs: Iterable[Doc], limit: int) -> Iterator[list[Text]]:
    shard, size = [], 0
    for passage in (part for doc in docs for part in passages(read_text(doc))):
        shard.append(passage)
        size += len(passage)
        if size >= min(_SHARD, limit):
            yield shard
            shard, size, limit = [], 0, limit - size
            if limit <= 0:
                return
    if shard:
        yield shard


def labelled_text(doc: Doc, breaks: list[int]) -> Text:
    """The Text of a passage that has no layout left, but had these breaks."""
    places = np.arange(len(doc))
    offsets = np.array([(token.idx, token.idx + len(token)) for token in doc])
    return Text(doc, places, places + 1, offsets, [], places * 0, places * 0, breaks, None)


def label(teacher: Language, texts: list[Text]) -> list[Doc]:
    """The teacher reads each paragraph apart, since it is not shown the line breaks."""
    blocks = []
    for text in texts:
        edges = pairwise([0, *text.breaks, len(text)])
        blocks.append([Doc(teacher.vocab, text.words[a:b], text.spaces[a:b]) for a, b in edges])
    for _ in teacher.pipe(sorted((b for own in blocks for b in own), key=len), batch_size=16):
        pass
    docs = [Doc.from_docs(own, ensure_whitespace=False) for own in blocks]
    for doc, text in zip(docs, texts, strict=True):
        doc.user_data[BREAKS_KEY] = text.breaks
    return docs


def main(
    data: Path,
    corpus: Path,
    output: Path,
    teacher: str = "en_core_web_trf",
    share: Annotated[float, typer.Option(help="Label only this share of each kind.")] = 1.0,
    bfloat16: Annotated[bool, typer.Option(help="Faster on some processors.")] = False,
    kinds: Annotated[str, typer.Option(help="Only these, with commas between.")] = "",
) -> None:
    """DATA is the folder of the public corpora, and CORPUS that of the converted ones."""
    nlp, pipeline = spacy.blank("en"), spacy.load(teacher)
    for kind, read in sources(nlp, data, corpus).items():
        if kinds and kind not in kinds.split(","):
            continue
        for number, texts in enumerate(shards(read(), int(share * TOKENS.get(kind, 100_000)))):
            if not (path := output / f"{kind}-{number:02}.spacy").exists():
                with torch.autocast("cpu", enabled=bfloat16 and kind not in HELD_OUT):
                    save(label(pipeline, texts), path)


if __name__ == "__main__":
    typer.run(main)
