"""`acncr resolve`"""

import json
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from .. import render
from ..formats import Format, format_of, write_docs
from ..formats.records import ID_KEY, FormatError
from ..formats.streams import STANDARD, suffix_of, write_chunks
from ..pipe import CorefPipe
from ..text import annotate, read_text, syntax_pipes
from ..view import Coref
from .common import Encoding, Faults, Model, expand, load_pipeline
from .texts import MAX_CHARACTERS, Input, read_jsonl, read_plain

_JSONL = (".jsonl", ".ndjson", ".jsonlines")
_IN_FOLDERS = (".txt", ".text", ".md", *_JSONL)
_ADDED = ("resolved", "clusters", "scores")


class Output(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CONLL = "conll"
    CONLLU = "conllu"
    DOCBIN = "docbin"
    HTML = "html"


class Resolver(StrEnum):
    NEURAL = "acncr"
    ADAPTIVE = "acncr_adaptive"


def _output_for(path: Path | None) -> Output:
    if path is None:
        return Output.TEXT
    if suffix_of(path) in (".html", ".htm"):
        return Output.HTML
    return Output.JSONL if suffix_of(path) in _JSONL else Output(format_of(path) or "text")


def _pipeline(model: str, component: Resolver, threshold: float | None) -> Language:
    nlp = load_pipeline(model)
    nlp.max_length = MAX_CHARACTERS
    if not any(isinstance(pipe, CorefPipe) for _, pipe in nlp.pipeline):
        nlp.add_pipe(component.value)
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, CorefPipe):
            pipe.spans_prefix = "coref"
            pipe.threshold = pipe.threshold if threshold is None else threshold
    return nlp


def _process(nlp: Language, item: Input) -> Doc:
    """Parse once, a paragraph at a time and without the layout, then run the other components."""
    doc = nlp.make_doc(item.text)
    doc.user_data[ID_KEY] = item.id
    text = read_text(doc, nlp)
    annotate(doc, text)
    with nlp.select_pipes(disable=list(syntax_pipes(nlp)) * text.parsed):
        return nlp(doc)


def _as_text(
    results: Iterable[tuple[Input, Doc]], options: dict[str, Any], exact: bool
) -> Iterator[str]:
    for _, doc in results:
        text = Coref(doc).resolve(**options)
        yield text if exact or text.endswith("\n") else text + "\n"


def _as_jsonl(
    results: Iterable[tuple[Input, Doc]], options: dict[str, Any], added: list[str]
) -> Iterator[str]:
    for item, doc in results:
        coref = Coref(doc)
        offsets = [[(m.start_char, m.end_char) for m in cluster] for cluster in coref.clusters]
        values = (coref.resolve(**options), offsets, [cluster.scores for cluster in coref.clusters])
        extra = json.dumps(dict(zip(added, values, strict=True)), ensure_ascii=False)
        # Joined as text, so that the record's own fields pass through to the letter.
        yield f"{item.record[:-1]}, {extra[1:]}\n"


def resolve(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Text files, JSON Lines files, or folders of *.txt, *.md and *.jsonl. "
            "None, or -, is standard input.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
    form: Annotated[
        Output | None,
        typer.Option("--format", "-f", help="Default: as the output's name tells, or else text."),
    ] = None,
    field: Annotated[
        str | None,
        typer.Option(
            help="Read every input as JSON Lines, with the text in this field. "
            'Without it, *.jsonl is read with the field "text".'
        ),
    ] = None,
    prefix: Annotated[
        str, typer.Option(help='Put before the added fields "resolved", "clusters" and "scores".')
    ] = "",
    nouns: Annotated[bool, typer.Option("--nouns", help="Replace noun mentions too.")] = False,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Replace only mentions linked this surely.")
    ] = 0.0,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Higher gives fewer, surer links.")
    ] = None,
    model: Model = "en_core_web_sm",
    component: Annotated[
        Resolver, typer.Option(help="Added if the pipeline has none. acncr_adaptive is faster.")
    ] = Resolver.NEURAL,
    encoding: Encoding = "utf-8",
) -> None:
    """Rewrite texts with their pronouns resolved, or write out their clusters.

    A text may have 4,000,000 characters at most. A bad file or record is reported on standard
    error, the others are still processed, and the exit status is 1.

    \b
    Examples:
      echo "Ana lost her keys." | acncr resolve
      acncr resolve chapter.txt -o chapter.html
      acncr resolve news.jsonl --field body -f jsonl
    """
    if not files and sys.stdin.isatty():
        raise typer.BadParameter("name a file, or pipe a text in.")
    form = form or _output_for(output)
    faults = Faults()
    paths = expand(files or [STANDARD], lambda path: suffix_of(path) in _IN_FOLDERS, faults)
    added = [prefix + name for name in _ADDED]
    options = {"nouns": nouns, "min_confidence": min_confidence}
    plain = {path for path in paths if field is None and suffix_of(path) not in _JSONL}

    def inputs() -> Iterator[Input]:
        for path in paths:
            try:
                if path in plain:
                    yield from read_plain(path, encoding)
                else:
                    taken = added if form == Output.JSONL else []
                    yield from read_jsonl(path, encoding, field or "text", taken, faults)
            except FormatError as error:
                faults(error)

    pipeline = cache(lambda: _pipeline(model, component, threshold))  # not before good input
    total = len(paths) if len(plain) == len(paths) else None
    progress = tqdm(faults.guard(inputs()), total=total, unit=" texts", disable=None, leave=False)
    results = ((item, _process(pipeline(), item)) for item in progress)
    chunks: Iterable[str | bytes]
    if form == Output.TEXT:
        chunks = _as_text(results, options, exact=total == 1)
    elif form == Output.JSONL:
        chunks = _as_jsonl(results, options, added)
    elif form == Output.HTML:
        chunks = render.page(Coref(doc)._html(item.id) for item, doc in results)
    else:
        chunks = write_docs((doc for _, doc in results), Format(form))
    write_chunks(_clear_of(progress, chunks), output)
    faults.exit_if_any()


def _clear_of(progress: tqdm, chunks: Iterable[str | bytes]) -> Iterator[str | bytes]:
    """Keep the bar out of results that go to the same terminal."""
    for chunk in chunks:
        progress.clear()
        yield chunk
