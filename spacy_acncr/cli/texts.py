"""The input of `acncr resolve`: plain texts, and texts in JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..formats.jsonlines import check_unicode, objects
from ..formats.records import FormatError, Report
from ..formats.streams import encoding_fault, name_of, open_text, read_lines

MAX_CHARACTERS = 4_000_000
"""War and Peace has about 3,200,000."""
_TOO_LONG = f"the text is over the limit of {MAX_CHARACTERS:,} characters; split it"


class Input(NamedTuple):
    id: str
    text: str
    record: str
    """A JSON object as text, which the output extends."""


def read_plain(path: Path, encoding: str) -> Iterator[Input]:
    source = name_of(path)
    with open_text(path, encoding) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if fault := encoding_fault(text, source, encoding):
        raise fault
    if len(text) > MAX_CHARACTERS:
        raise FormatError(source, None, _TOO_LONG)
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
            if not isinstance(text, str):
                raise ValueError(f'the field "{field}" is not a string')
            if len(text) > MAX_CHARACTERS:
                raise ValueError(_TOO_LONG)
            if taken := [key for key in added if key in record]:
                raise ValueError(f'the field "{taken[0]}" would be overwritten; give --prefix')
            found = Input(check_unicode(str(name)), check_unicode(text), line.strip())
        except ValueError as error:
            report(FormatError(source, number, str(error)))
        else:
            yield found
