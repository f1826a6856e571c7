"""The output of `acncr resolve`, in each of its formats."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin

from ..formats import Format, format_of, write_records
from ..formats.records import ID_KEY, Record
from ..formats.streams import suffix_of
from ..formats.tables import Sheet, as_text
from ..views import html
from ..views.coref import Coref
from .jobs import Job, Outcome
from .texts import Input, extend

JSONL_ENDINGS = (".jsonl", ".ndjson", ".jsonlines")
OWN_SHEET = Sheet(("id", "text"))
"""For texts that come from no table."""


class Output(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    CONLL = "conll"
    CONLLU = "conllu"
    DOCBIN = "docbin"
    HTML = "html"
    PARQUET = "parquet"


RECORDS, TABLES = (Output.JSONL, Output.JSON), (Output.CSV, Output.TSV)
_ENDINGS = {
    **{f".{form}": form for form in (Output.HTML, Output.PARQUET, Output.JSON, *TABLES)},
    **dict.fromkeys(JSONL_ENDINGS, Output.JSONL),
    **dict.fromkeys((".txt", ".text", ".md"), Output.TEXT),
    ".htm": Output.HTML,
}


def output_for(path: Path | None) -> Output | None:
    """The format that a file's name tells."""
    if path is None:
        return None
    corpus = format_of(path)
    return _ENDINGS.get(suffix_of(path)) or (Output(corpus) if corpus else None)


def result(job: Job, form: Output, item: Input) -> tuple[str, Outcome]:
    """A text's place, and as much of the output as it decides, in a form that a worker can send."""
    return item.place, job.attempt(item.text, partial(_view, job, form, item))


def _view(job: Job, form: Output, item: Input, doc: Doc) -> Any:
    if form in RECORDS:
        return extend(item.record, job.fields(doc))
    doc.user_data[ID_KEY] = item.id
    if form in TABLES:
        cells = item.cells or (as_text(item.id), as_text(item.text))
        return [*cells, as_text(job.rewrite(Coref(doc)))]
    if form == Output.TEXT:
        return job.rewrite(Coref(doc))
    if form == Output.HTML:
        return Coref(doc)._html(item.id)
    if form == Output.DOCBIN:
        return DocBin(docs=[doc], store_user_data=True)
    return Record.from_doc(doc)


def table(rows: Iterable[list[str]], sheets: list[Sheet], added: str, tabs: bool) -> Iterator[str]:
    """`sheets` gets its first item while the input is read, before the first row is."""
    started = False
    for row in rows:
        if not started:
            started = True
            yield sheets[0].heading([added], tabs=tabs)
        yield sheets[0].line(row, tabs=tabs)
    if sheets and not started:
        yield sheets[0].heading([added], tabs=tabs)


def joined(results: Iterable[Any], form: Output, *, exact: bool) -> Iterator[str | bytes]:
    if form == Output.TEXT:
        yield from (text if exact or text.endswith("\n") else text + "\n" for text in results)
    elif form == Output.JSONL:
        yield from results
    elif form == Output.JSON:
        count = 0
        for count, line in enumerate(results, 1):
            yield ("[\n" if count == 1 else ",\n") + line[:-1]
        yield "\n]\n" if count else "[]\n"
    elif form == Output.HTML:
        yield from html.page(results)
    elif form == Output.DOCBIN:
        every = DocBin(store_user_data=True)
        for docs in results:
            every.merge(docs)
        yield every.to_bytes()
    else:
        yield from write_records(results, Format(form))
