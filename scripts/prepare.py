"""Parse corpora and describe their spans, once, for teach.py. Run it again to go on."""

import random
import sys
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

import spacy
import typer
from collect_passages import read_passages
from spacy.language import Language
from spacy.tokens import DocBin

from spacy_acncr.bulk.batches import SUFFIX, write_records
from spacy_acncr.bulk.recipe import read_recipe
from spacy_acncr.bulk.records import make_record, reading
from spacy_acncr.doc.clusters import DEFAULT_PREFIX
from spacy_acncr.doc.reading import read_text
from spacy_acncr.doc.text import Text
from spacy_acncr.english.knowledge import Knowledge
from spacy_acncr.neural.encoder.loading import load_tokenizer
from spacy_acncr.neural.objective import hidden, parts_of
from spacy_acncr.nn.settings import Settings
from spacy_acncr.training.corpus import make_example
from spacy_acncr.training.gold import Gold, align

DOCUMENTS = 250
"""In a file."""
LONGEST = 2000
Job = tuple[Path, int, Path, tuple[Settings, ...]]


@cache
def _tools(models: tuple[Settings, ...]) -> tuple[Language, Knowledge, dict[Settings, Any]]:
    tokenizers = {settings: load_tokenizer(settings.encoder) for settings in models}
    return spacy.load("en_core_web_sm"), Knowledge.load(), tokenizers


@cache
def _corpus(source: Path) -> Any:
    """A DocBin, or a list of passages."""
    if source.suffix == ".spacy":
        return DocBin().from_disk(source)
    return list(read_passages(source))


def _texts(nlp: Language, source: Path, run: slice) -> Iterator[tuple[Text, Gold | None]]:
    corpus = _corpus(source)
    if isinstance(corpus, list):
        yield from ((read_text(nlp.make_doc(t), nlp, markup=False), None) for t in corpus[run])
        return
    part = copy(corpus)  # making the Docs before this run would take longer than preparing it
    for column in ("tokens", "spaces", "cats", "span_groups", "user_data", "flags"):
        setattr(part, column, getattr(corpus, column)[run])
    for reference in part.get_docs(nlp.vocab):
        words = make_example(nlp, reference, gold_tokens=True).predicted
        text = read_text(words, nlp, markup=False)
        gold = align(reference, text.doc, DEFAULT_PREFIX)
        gold.singletons_unknown = gold.all_mentions is None
        yield text, gold


def prepare(job: Job) -> None:
    """A decision needs its tags, and dev is read as it is. Other texts may have an input hidden."""
    source, first, path, models = job
    nlp, knowledge, tokenizers = _tools(models)
    random.seed(f"{path.parent.name}/{path.name}")
    records = []
    for text, gold in _texts(nlp, source, slice(first, first + DOCUMENTS)):
        whole = path.parent.name == "dev" or (gold and gold.decided)
        for bounds, part in parts_of(text, LONGEST) if len(text) else ():
            seen, labels = part if whole else hidden(part), gold and gold.part(*bounds)
            records.append(make_record(seen, labels, knowledge, tokenizers))
    if records:
        write_records(records, path)


def jobs_for(source: Path, output: Path, models: tuple[Settings, ...]) -> Iterator[Job]:
    """The files that are missing. Those made of another text, or for other models, are deleted."""
    count, folder = len(_corpus(source)), output / source.name.split(".")[0]
    stamp = zlib.crc32(source.read_bytes() + repr(sorted(map(reading, models))).encode())
    paths = {i: folder / f"{i:07}-{stamp:08x}{SUFFIX}" for i in range(0, count, DOCUMENTS)}
    for stale in {*folder.glob(f"{'[0-9]' * 7}-*{SUFFIX}")} - {*paths.values()}:
        stale.unlink()
    for first, path in paths.items():
        if not path.exists():
            yield source, first, path, models


def main(
    output: Path,
    sources: list[Path],
    recipe: Annotated[list[Path], typer.Option()],
    processes: int | None = None,
) -> None:
    """Each of SOURCES, a .spacy corpus or JSON lines with a "text", gets a folder in OUTPUT.

    They are prepared for the models of every --recipe.
    """
    if len({source.name.split(".")[0] for source in sources}) < len(sources):
        sys.exit("Two sources have one name, and would share a folder. Rename one.")
    try:
        models = tuple(x.settings for path in recipe for x in read_recipe(path).learners.values())
        turns = zip_longest(*(jobs_for(source, output, models) for source in sources))
        jobs = [job for turn in turns for job in turn if job]
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    with ProcessPoolExecutor(processes) as pool:
        count = sum(1 for _ in pool.map(prepare, jobs))
    print(f"{output}: {count} new files")


if __name__ == "__main__":
    typer.run(main)
