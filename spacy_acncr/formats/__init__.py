"""Corpus formats: one module for each, and here the way between any of them and Docs."""

import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from . import conll2012, conllu, jsonlines
from .jsonlines import USUAL_FIELDS, Fields
from .records import FormatError, Record, Report
from .streams import STANDARD, name_of, read_lines, suffix_of


class Format(StrEnum):
    CONLL = "conll"
    CONLLU = "conllu"
    JSONLINES = "jsonlines"
    DOCBIN = "docbin"


_WRITERS = {
    Format.CONLL: conll2012.write,
    Format.CONLLU: conllu.write,
    Format.JSONLINES: jsonlines.write,
}
_SUFFIXES = {
    ".key": Format.CONLL,
    ".response": Format.CONLL,
    ".conllu": Format.CONLLU,
    ".jsonlines": Format.JSONLINES,
    ".jsonl": Format.JSONLINES,
    ".spacy": Format.DOCBIN,
}


def format_of(path: Path) -> Format | None:
    suffix = suffix_of(path)
    return Format.CONLL if suffix.endswith("conll") else _SUFFIXES.get(suffix)


def read_docs(
    path: Path,
    form: Format,
    vocab: Vocab,
    report: Report,
    encoding: str = "utf-8",
    fields: Fields = USUAL_FIELDS,
) -> Iterator[Doc]:
    source = name_of(path)
    try:
        if form == Format.DOCBIN:
            yield from _read_docbin(path).get_docs(vocab)
            return
        if form == Format.JSONLINES:
            records = jsonlines.read(read_lines(path, encoding, report), source, report, fields)
        else:
            read = conll2012.read if form == Format.CONLL else conllu.read
            records = read(read_lines(path, encoding), source, report)
        yield from (record.to_doc(vocab) for record in records)
    except FormatError as error:
        report(error)


def _read_docbin(path: Path) -> DocBin:
    try:
        data = sys.stdin.buffer.read() if path == STANDARD else path.read_bytes()
        return DocBin().from_bytes(data)
    except OSError as error:
        raise FormatError(name_of(path), None, str(error.strerror)) from error
    except (ValueError, KeyError, TypeError) as error:
        raise FormatError(name_of(path), None, "not a DocBin, or a damaged one") from error


def write_docs(docs: Iterable[Doc], form: Format) -> Iterator[str | bytes]:
    if form == Format.DOCBIN:
        yield DocBin(docs=docs, store_user_data=True).to_bytes()
    else:
        yield from write_records(map(Record.from_doc, docs), form)


def write_records(records: Iterable[Record], form: Format) -> Iterator[str]:
    return _WRITERS[form](records)
