"""The input of `acncr resolve`: plain texts, and texts in JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..formats.jsonlines import check_unicode, objects
from ..formats.records import FormatError, Report
from ..formats.streams import encoding_fault, name_of, open_text, read_lines
from .jobs import MAX_CHARACTERS, TOO_LONG, check_text


class Input(NamedTuple):
    id: str
    text: str
    record: str
    """A JSON object as text, which the output extends."""


def extend(record: str, fields: dict[str, Any]) -> str:
    """Joined as text, so that the record's own fields pass through to the letter."""
    return f"{record[:-1]}, {json.dumps(fields, ensure_ascii=False)[1:]}\n"


def read_plain(path: Path, encoding: str) -> Iterator[Input]:
    source = name_of(path)
    with open_text(path, encoding) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if fault := encoding_fault(text, source, encoding):
        raise fault
    if len(text) > MAX_CHARACTERS:
        raise FormatError(source, None, TOO_LONG)
    yield Input(source, text, json.dumps({"id": source, "text": text}, ensure_ascii=False))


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
            found = Input(check_unicode(str(name)), text, line.strip())
        except ValueError as error:
            report(FormatError(source, number, str(error)))
        else:
            yield found
