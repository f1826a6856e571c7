"""`acncr build-lm`"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..batch.faults import Faults
from ..batch.jobs import PARSER, load_pipeline
from ..files import replacing
from ..formats import Format, read_docs
from ..formats.records import FormatError
from ..formats.streams import name_of, read_lines, suffix_of
from ..lang.en.lm import build_model, find_tools
from ..lang.en.mining import Miner
from ..lang.en.tuples import TupleCounts
from .common import Encoding, Model, check_output, expand, output_file

_PASSAGE = 1000
"""Lines are joined, since they may be hard-wrapped, until a sentence ends past this length."""


def _passages(path: Path, encoding: str) -> Iterator[str]:
    words: list[str] = []
    length = 0
    for line in read_lines(path, encoding):
        for word in line.split():
            words.append(word)
            length += len(word) + 1
            if length > (_PASSAGE if word.endswith(".") else 20 * _PASSAGE):
                yield " ".join(words)
                words, length = [], 0
        if words and not line.strip():
            yield " ".join(words)
            words, length = [], 0
    if words:
        yield " ".join(words)


def _parsed(nlp: Language, paths: list[Path], encoding: str, faults: Faults) -> Iterator[Doc]:
    for path in paths:
        try:
            if suffix_of(path) == ".spacy":
                docs = read_docs(path, Format.DOCBIN, nlp.vocab, faults)
            else:
                docs = nlp.pipe(_passages(path, encoding), batch_size=32)
            for doc in docs:
                if len(doc) and not doc.has_annotation("DEP"):
                    raise FormatError(name_of(path), None, "needs a dependency parse, and has none")
                yield doc
        except FormatError as error:
            faults(error)


def build_lm(
    inputs: Annotated[
        list[Path],
        typer.Argument(help="Text files (also .gz or .bz2), parsed DocBins, or folders of them."),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The binary KenLM file.", parser=output_file, metavar="PATH"
        ),
    ],
    words: Annotated[
        Path | None,
        typer.Option(
            help="Also mine the word lists, and write them here.",
            parser=output_file,
            metavar="PATH",
        ),
    ] = None,
    min_count: Annotated[int, typer.Option(min=1, help="Leave out rarer nouns.")] = 1,
    max_words: Annotated[int | None, typer.Option(min=1, help="Read no more than this.")] = None,
    model: Model = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Build the language model that scores what "it" and "its" may refer to.

    It parses the text and counts which nouns own and do what. KenLM's programs lmplz and
    build_binary must be on PATH. Use the result with config={"lm": OUTPUT}.

    Example: acncr build-lm reports/ -o reports.kenlm
    """
    faults = Faults()
    paths = expand(inputs, lambda path: suffix_of(path) in (".txt", ".md", ".spacy"), faults)
    for path in filter(None, (output, words)):
        check_output(path, paths)
    if words and words.resolve() == output.resolve():
        raise typer.BadParameter("--words and --output name one file; name two.")
    find_tools()
    nlp = load_pipeline(model or PARSER, exclude=["ner"])
    tuples, miner, count = TupleCounts(), Miner(), 0
    with tqdm(
        total=max_words,
        unit=" words",
        unit_scale=True,
        mininterval=1 if sys.stderr.isatty() else 30,
    ) as progress:
        for doc in faults.guard(_parsed(nlp, paths, encoding, faults)):
            tuples.read(doc)
            if words:
                miner.read(doc)
            size = sum(not token.is_punct for token in doc)
            progress.update(size)
            count += size
            if max_words and count >= max_words:
                break
    lines = build_model(tuples.lines(min_count), output)
    if words:
        with replacing(words) as path:
            path.write_bytes(miner.lexicon().to_bytes())
    print(f"Wrote {output}: {lines:,} tuples from {count:,} words.", file=sys.stderr)
    faults.exit_if_any()
