"""The input of `acncr resolve`: plain texts, and texts in JSON or in a table."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..formats import Format, format_of
from ..formats.json_objects import objects
from ..formats.jsonlines import check_unicode
from ..formats.records import FormatError, Report
from ..formats.streams import name_of, read_lines, read_whole, suffix_of
from ..formats.tables import Sheet, Table, read_table
from .jobs import MAX_CHARACTERS, TOO_LONG, check_text


class Input(NamedTuple):
    id: str
    place: str
    text: str
    record: str
    """A JSON object as text, which the output extends."""
    sheet: Sheet | None = None
    cells: tuple[str, ...] = ()
    """If it is a row of a table."""


def extend(record: str, fields: dict[str, Any]) -> str:
    """Joined as text, so that the record's own fields pass through to the letter."""
    return f"{record[:-1]}, {json.dumps(fields, ensure_ascii=False)[1:]}\n"


def read_plain(path: Path, encoding: str) -> Iterator[Input]:
    source, text = name_of(path), read_whole(path, encoding, MAX_CHARACTERS + 1)
    if format_of(path) in (Format.CONLL, Format.CONLLU):
        raise FormatError(source, None, "this is a corpus, not prose; see acncr convert and score")
    if len(text) > MAX_CHARACTERS:
        raise FormatError(source, None, TOO_LONG)
    yield Input(source, source, text, json.dumps({"id": source, "text": text}, ensure_ascii=False))


def read_jsonl(
    path: Path, encoding: str, field: str, added: list[str], report: Report
) -> Iterator[Input]:
    """`added` are the fields that the output will add, which a record must not have."""
    source = name_of(path)
    for number, line, record in objects(read_lines(path, encoding, report), source, report):
        text, name = (
            record.get(field),
            record.get("id", record.get("doc_key", f"{source}:{number}")),
        )
        try:
            if field not in record:
                raise ValueError(f'no field "{field}"; name the text\'s field with --field')
            text = check_text(text, field)
            if taken := [key for key in added if key in record]:
                raise ValueError(f'the field "{taken[0]}" would be overwritten; give --prefix')
            found = Input(check_unicode(str(name)), f"{source}:{number}", text, line)
        except ValueError as error:
            report(FormatError(source, number, str(error)))
        else:
            yield found


def read_rows(
    path: Path, encoding: str, field: str, added: list[str], report: Report
) -> tuple[Sheet, Iterator[Input]]:
    """The same for CSV and TSV."""
    source, read = name_of(path), partial(read_lines, path, encoding, keep_bom=True)
    once = None if path.is_file() else list(read())  # a named pipe
    tabs = suffix_of(path) == ".tsv"
    table = read_table(lambda: read() if once is None else once, source, field, tabs=tabs)
    if taken := [name for name in added if name in table.sheet.columns]:
        raise FormatError(source, 1, f'the column "{taken[0]}" would be overwritten; give --prefix')
    return table.sheet, _inputs(table, source, report)


def _inputs(table: Table, source: str, report: Report) -> Iterator[Input]:
    sheet, column, rows = table
    width, keys = len(sheet.columns), _keys(sheet.columns)
    for line, row in rows:
        cells, place = (*row, *[""] * width)[:width], f"{source}:{line}"
        if any(row[width:]):
            report(FormatError(source, line, f"the row has {len(row)} cells for {width} columns"))
        elif len(cells[column]) > MAX_CHARACTERS:
            report(FormatError(source, line, TOO_LONG))
        else:
            record = json.dumps(dict(zip(keys, cells, strict=True)), ensure_ascii=False)
            name = cells[sheet.names.index("id")] if "id" in sheet.names else ""
            yield Input(name or place, place, cells[column], record, sheet, cells)


def _keys(columns: tuple[str, ...]) -> list[str]:
    """A JSON object needs a key of its own for each cell."""
    keys: list[str] = []
    for number, name in enumerate(columns, 1):
        key = name
        while not key or key in keys or (key != name and key in columns):
            key = f"{key}_{number}"
        keys.append(key)
    return keys
