"""`acncr resolve`"""

import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.tokens import DocBin
from tqdm import tqdm

from ..batch.jobs import Job
from ..batch.texts import Input, extend, read_jsonl, read_plain
from ..batch.workers import in_workers
from ..formats import Format, format_of, write_records
from ..formats.records import ID_KEY, FormatError, Record
from ..formats.streams import STANDARD, suffix_of, write_chunks
from ..views import html
from ..views.coref import Coref
from .common import Encoding, Faults, Model, expand

_JSONL = (".jsonl", ".ndjson", ".jsonlines")
_PARQUET = ".parquet"
_IN_FOLDERS = (".txt", ".text", ".md", *_JSONL)


class Output(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CONLL = "conll"
    CONLLU = "conllu"
    DOCBIN = "docbin"
    HTML = "html"
    PARQUET = "parquet"


class Resolver(StrEnum):
    NEURAL = "acncr"
    ADAPTIVE = "acncr_adaptive"


def _output_for(path: Path | None) -> Output:
    if path is None:
        return Output.TEXT
    if suffix_of(path) in (".html", ".htm"):
        return Output.HTML
    if suffix_of(path) == _PARQUET:
        return Output.PARQUET
    return Output.JSONL if suffix_of(path) in _JSONL else Output(format_of(path) or "text")


def _result(job: Job, form: Output, item: Input) -> Any:
    """As much of the output as one text decides, in a form that a worker can send."""
    if form == Output.JSONL:
        return extend(item.record, job.fields(item.text))
    doc = job.process(item.text)
    doc.user_data[ID_KEY] = item.id
    if form == Output.TEXT:
        return job.rewrite(Coref(doc))
    if form == Output.HTML:
        return Coref(doc)._html(item.id)
    if form == Output.DOCBIN:
        return DocBin(docs=[doc], store_user_data=True)
    return Record.from_doc(doc)


def _chunks(results: Iterable[Any], form: Output, *, exact: bool) -> Iterator[str | bytes]:
    if form == Output.TEXT:
        yield from (text if exact or text.endswith("\n") else text + "\n" for text in results)
    elif form == Output.JSONL:
        yield from results
    elif form == Output.HTML:
        yield from html.page(results)
    elif form == Output.DOCBIN:
        joined = DocBin(store_user_data=True)
        for docs in results:
            joined.merge(docs)
        yield joined.to_bytes()
    else:
        yield from write_records(results, Format(form))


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
    pretrained: Annotated[
        str | None, typer.Option(help="The component's weights: en-base, en-fast or a folder.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, help="Processes that share the texts. Default: 1, or all of Ray's CPUs."
        ),
    ] = None,
    ray: Annotated[
        bool,
        typer.Option(
            "--ray",
            help="Run on Ray Data, from and to JSON Lines or Parquet. An interrupted job goes on "
            "when it is run again.",
        ),
    ] = False,
    ray_address: Annotated[
        str | None,
        typer.Option(
            envvar="RAY_ADDRESS",
            help="With --ray, a cluster to use, such as auto. Default: start Ray here.",
        ),
    ] = None,
) -> None:
    """Rewrite texts with their pronouns resolved, or write out their clusters.

    A text may have 4,000,000 characters at most. A bad file or record is reported on standard
    error, the others are still processed, and the exit status is 1.

    \b
    Examples:
      echo "Ana lost her keys." | acncr resolve
      acncr resolve chapter.txt -o chapter.html
      acncr resolve news.jsonl --field body -f jsonl --workers 4
      acncr resolve corpus/ --ray --pretrained en-fast -o resolved.parquet
    """
    if not files and sys.stdin.isatty():
        raise typer.BadParameter("name a file, or pipe a text in.")
    job = Job(
        model=model,
        component=component.value,
        pretrained=pretrained,
        threshold=threshold,
        nouns=nouns,
        min_confidence=min_confidence,
        prefix=prefix,
    )
    faults = Faults()
    if ray:
        _on_ray(
            job, files or [STANDARD], output, form, field, encoding, ray_address, workers, faults
        )
        return faults.exit_if_any()
    form = form or _output_for(output)
    paths = expand(files or [STANDARD], lambda path: suffix_of(path) in _IN_FOLDERS, faults)
    if form == Output.PARQUET or _PARQUET in map(suffix_of, paths):
        raise typer.BadParameter("Parquet needs --ray.")
    plain = {path for path in paths if field is None and suffix_of(path) not in _JSONL}

    def inputs() -> Iterator[Input]:
        for path in paths:
            try:
                if path in plain:
                    yield from read_plain(path, encoding)
                else:
                    taken = job.added if form == Output.JSONL else []
                    yield from read_jsonl(path, encoding, field or "text", taken, faults)
            except FormatError as error:
                faults(error)

    total = len(paths) if len(plain) == len(paths) else None
    work, items = partial(_result, job, form), faults.guard(inputs())
    results = in_workers(work, items, workers) if workers and workers > 1 else map(work, items)
    progress = tqdm(results, total=total, unit=" texts", disable=None, leave=False)
    write_chunks(_clear_of(progress, _chunks(progress, form, exact=total == 1)), output)
    faults.exit_if_any()


def _on_ray(
    job: Job,
    files: list[Path],
    output: Path | None,
    form: Output | None,
    field: str | None,
    encoding: str,
    address: str | None,
    workers: int | None,
    faults: Faults,
) -> None:
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise typer.BadParameter("--ray needs the extra: pip install 'spacy-acncr[ray]'")
    if output is None or STANDARD in (output, *files):
        raise typer.BadParameter("--ray reads files, and writes a file or folder: give --output.")
    one_file = _output_for(output) != Output.TEXT
    form = form or (_output_for(output) if one_file else Output.JSONL)
    paths = expand(files, lambda path: suffix_of(path) in (*_JSONL, _PARQUET), faults)
    paths = [path for path in paths if output.resolve() not in path.resolve().parents]
    paths = [path for path in paths if path.parent.name != f"{output.name}.parts"]
    known = field or all(suffix_of(path) in (*_JSONL, _PARQUET) for path in paths)
    if form not in (Output.JSONL, Output.PARQUET) or not known:
        raise typer.BadParameter("--ray reads and writes only JSON Lines and Parquet.")
    from ..batch.on_ray import resolve_on_ray
    from ..batch.shards import Reader

    reader, parquet = Reader(field or "text", encoding, job.added), form == Output.PARQUET
    options: Any = {"one_file": one_file, "address": address, "workers": workers, "faults": faults}
    resolve_on_ray(job, reader, paths, output, parquet=parquet, **options)


def _clear_of(progress: tqdm, chunks: Iterable[str | bytes]) -> Iterator[str | bytes]:
    """Keep the bar out of results that go to the same terminal."""
    for chunk in chunks:
        progress.clear()
        yield chunk
