"""`acncr resolve`"""

import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from tqdm import tqdm

from ..batch import outputs
from ..batch.faults import Faults
from ..batch.jobs import Job
from ..batch.outputs import JSONL_ENDINGS, OWN_SHEET, RECORDS, TABLES, Output, output_for
from ..batch.texts import Input, read_jsonl, read_plain, read_rows
from ..batch.workers import mapping
from ..formats.records import FormatError
from ..formats.streams import STANDARD, name_of, suffix_of, write_chunks
from ..formats.tables import Sheet
from .common import Encoding, Model, check_output, expand, local_path, output_file

_PARQUET = ".parquet"
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".docx", ".pdf")
_IN_FOLDERS = (".txt", ".text", ".md", *JSONL_ENDINGS)


class Component(StrEnum):
    NEURAL = "acncr"
    ADAPTIVE = "acncr_adaptive"


def resolve(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Text, Markdown, JSON Lines, JSON, CSV or TSV files, or folders of *.txt, *.md "
            "and *.jsonl. None, or -, is standard input.",
            show_default=False,
        ),
    ] = None,
    output_name: Annotated[  # with --ray it may name a folder
        str | None,
        typer.Option("--output", "-o", metavar="PATH", help="Write here, not to standard output."),
    ] = None,
    form: Annotated[
        Output | None,
        typer.Option(
            "--format",
            "-f",
            help="Default: as the output's name tells; or else jsonl with --entities or "
            "--chunk-size, a table for a table, and text for the rest.",
        ),
    ] = None,
    field: Annotated[
        str | None,
        typer.Option(
            help='The field or column of the text; the default is "text". With it, every input '
            "but *.csv and *.tsv is read as JSON."
        ),
    ] = None,
    prefix: Annotated[
        str, typer.Option(help="Put before the added fields: coref_ gives coref_resolved.")
    ] = "",
    nouns: Annotated[bool, typer.Option("--nouns", help="Replace noun mentions too.")] = False,
    parts: Annotated[
        bool, typer.Option("--parts", help='Replace a "they" that has several antecedents too.')
    ] = False,
    gloss: Annotated[
        bool, typer.Option("--gloss", help="Add each name in brackets, and replace nothing.")
    ] = False,
    entities: Annotated[
        bool, typer.Option("--entities", help="Add each cluster's name, aliases, label and kb_id.")
    ] = False,
    chunk_size: Annotated[
        int | None,
        typer.Option(
            min=1, help="Add chunks that stand alone, each from this many characters at most."
        ),
    ] = None,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Make only the replacements that are this sure.")
    ] = 0.0,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Higher gives fewer, surer links.")
    ] = None,
    model: Model = None,
    component: Annotated[
        Component, typer.Option(help="Added if the pipeline has none.")
    ] = Component.NEURAL,
    encoding: Encoding = "utf-8",
    pretrained: Annotated[
        str | None,
        typer.Option(help="The component's weights: en-base, en-large, en-fast or a folder."),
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
      acncr resolve docs/ --chunk-size 800 --entities -o chunks.jsonl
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
        parts=parts,
        gloss=gloss,
        entities=entities,
        chunk_size=chunk_size,
    )
    faults = Faults()
    output = None if output_name is None else (local_path if ray else output_file)(output_name)
    if ray:
        _on_ray(
            job, files or [STANDARD], output, form, field, encoding, ray_address, workers, faults
        )
        return faults.exit_if_any()
    paths = expand(files or [STANDARD], lambda path: suffix_of(path) in _IN_FOLDERS, faults)
    check_output(output, paths)
    if output and suffix_of(output) in _NOT_WRITTEN:
        raise typer.BadParameter(f"{suffix_of(output)} is not written. Try -o out.csv or out.html.")
    form = _format(job, form or output_for(output), paths)
    sheets: list[Sheet] = []
    items = _inputs(job, form, paths, field, encoding, sheets, faults)
    work = partial(outputs.result, job, form)
    total = len(paths) if all(_kind(path, field) == Output.TEXT for path in paths) else None
    with mapping(work, workers or 1) as each:
        results = faults.guard(faults.results(each(items)))
        progress = tqdm(results, total=total, unit=" texts", disable=None, leave=False)
        chunks: Iterable[str | bytes] = (
            outputs.table(progress, sheets, job.added[0], form == Output.TSV)
            if form in TABLES
            else outputs.joined(progress, form, exact=total == 1)
        )
        write_chunks(_clear_of(progress, chunks), output)
    faults.exit_if_any()


def _kind(path: Path, field: str | None) -> Output:
    """How a file is read."""
    named = output_for(path)
    if named in TABLES:
        return named
    return Output.JSONL if field is not None or named in RECORDS else Output.TEXT


def _format(job: Job, asked: Output | None, paths: list[Path]) -> Output:
    if asked == Output.PARQUET or _PARQUET in map(suffix_of, paths):
        raise typer.BadParameter("Parquet needs --ray.")
    if job.entities or job.chunk_size:
        if asked not in (None, *RECORDS):
            raise typer.BadParameter("--entities and --chunk-size add JSON fields: give -f jsonl.")
        return asked or Output.JSONL
    kinds = [_kind(path, None) for path in paths]
    return asked or (kinds[0] if kinds and set(kinds) <= set(TABLES) else Output.TEXT)


def _inputs(
    job: Job,
    form: Output,
    paths: list[Path],
    field: str | None,
    encoding: str,
    sheets: list[Sheet],
    faults: Faults,
) -> Iterator[Input]:
    """Adds each file's columns to `sheets`. A table can only hold files with the first one's."""
    added = job.added if form in RECORDS else job.added[:1] if form in TABLES else []
    for path in paths:
        items: Iterable[Input]
        try:
            if (kind := _kind(path, field)) in TABLES:
                sheet, rows = read_rows(path, encoding, field or "text", added, faults)
                items = (row for row in rows if form in TABLES or "".join(row.cells).strip())
            elif kind == Output.TEXT:
                sheet, items = OWN_SHEET, read_plain(path, encoding)
            else:
                sheet, items = OWN_SHEET, read_jsonl(path, encoding, field or "text", added, faults)
            sheets.append(sheet)
            if form in TABLES and sheet.names != sheets[0].names:
                problem = "it has other columns than the first file; resolve it alone, or to jsonl"
                raise FormatError(name_of(path), None, problem)
            yield from items
        except FormatError as error:
            faults(error)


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
    # A folder's name may end in anything but the formats' own endings.
    one_file = output_for(output) not in (None, Output.TEXT)
    form = form or (output_for(output) if one_file else Output.JSONL)
    paths = expand(files, lambda path: suffix_of(path) in (*JSONL_ENDINGS, _PARQUET), faults)
    if any(output.resolve() in (path.resolve(), *path.resolve().parents) for path in files):
        raise typer.BadParameter("the output is or holds an input. Name another output.")
    paths = [path for path in paths if output.resolve() not in path.resolve().parents]
    paths = [path for path in paths if path.parent.name != f"{output.name}.parts"]
    check_output(output, paths)
    known = all(_kind(p, field) == Output.JSONL or suffix_of(p) == _PARQUET for p in paths)
    if form not in (Output.JSONL, Output.PARQUET) or not known:
        raise typer.BadParameter("--ray reads and writes only JSON Lines and Parquet.")
    from ..batch.on_ray import resolve_on_ray
    from ..batch.shards import Reader, numbered

    reader, parquet = (
        Reader(field or "text", encoding, job.added, numbered(paths)),
        form == Output.PARQUET,
    )
    options: Any = {"one_file": one_file, "address": address, "workers": workers, "faults": faults}
    resolve_on_ray(job, reader, paths, output, parquet=parquet, **options)


def _clear_of(progress: tqdm, chunks: Iterable[str | bytes]) -> Iterator[str | bytes]:
    """Keep the bar out of results that go to the same terminal."""
    for chunk in chunks:
        progress.clear()
        yield chunk
