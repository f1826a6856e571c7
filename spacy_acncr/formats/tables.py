"""CSV and TSV, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .records import FormatError

_BOM = "\ufeff"
_HINT = re.compile(r"sep=(.)\r?\n")
_FORMULA = re.compile(r"[\t\r]|\s*[=+@\uff1d\uff0b\uff0d\uff20-]")
_LONGEST_CELL = 2**31 - 1


class Sheet(NamedTuple):
    """What a table's copy shares with it."""

    columns: tuple[str, ...]
    delimiter: str = ","
    preamble: str = ""
    """The BOM and the "sep=;" line, by which Excel reads it right."""

    def line(self, cells: Sequence[str], *, tabs: bool) -> str:
        line = io.StringIO()
        delimiter = "\t" if tabs else self.delimiter.replace("\t", ",")
        csv.writer(line, delimiter=delimiter).writerow(cells)
        return line.getvalue()

    def heading(self, added: Sequence[str], *, tabs: bool) -> str:
        same = tabs == (self.delimiter == "\t")
        preamble = self.preamble if same else _BOM * self.preamble.startswith(_BOM)
        return preamble + self.line([*self.columns, *map(as_text, added)], tabs=tabs)


class Table(NamedTuple):
    sheet: Sheet
    column: int
    """The one that was asked for."""
    rows: list[tuple[int, list[str]]]
    """Each after its line's number."""


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from taking the cell for a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def read_table(text: str, source: str, field: str, *, tabs: bool) -> Table:
    """The delimiter is the one that makes `field` a cell of the first row."""
    csv.field_size_limit(_LONGEST_CELL)
    bom = text.startswith(_BOM)
    hint = _HINT.match(text, bom)
    preamble = text[: hint.end() if hint else bom]
    text, offset = text[len(preamble) :], bool(hint)
    headers = {
        delimiter: next((row for _, row in _rows(text, delimiter) if any(row)), [])
        for delimiter in (hint[1] if hint else "\t,;" if tabs else ",;\t")
    }
    for delimiter, header in headers.items():
        names = [name.strip().casefold() for name in header]
        if header.count(field) == 1 or names.count(field.strip().casefold()) == 1:
            column = (
                header.index(field) if field in header else names.index(field.strip().casefold())
            )
            rows = [(line + offset, row) for line, row in _checked(text, delimiter, source, offset)]
            first = next(i for i, (_, row) in enumerate(rows) if any(row))
            return Table(Sheet(tuple(header), delimiter, preamble), column, rows[first + 1 :])
    widest = max(headers.values(), key=len)
    found = ", ".join(widest)[:200]
    raise FormatError(
        source,
        1 + offset,
        f'the first row should name one column "{field}", and has: {found}; '
        "name the text's column with --field",
    )


def _rows(text: str, delimiter: str, **options: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, **options)  # type: ignore[arg-type]
    line = 1
    for row in reader:
        yield line, row
        line = reader.line_num + 1


def _checked(text: str, delimiter: str, source: str, offset: int) -> list[tuple[int, list[str]]]:
    rows: list[tuple[int, list[str]]] = []
    try:
        rows.extend(_rows(text, delimiter, strict=True))
    except csv.Error as error:
        if delimiter == "\t":  # Excel quotes the cells of a TSV file, and Google Sheets does not
            return list(_rows(text, delimiter, quoting=csv.QUOTE_NONE))
        line = rows[-1][0] + "".join(rows[-1][1]).count("\n") + 1 if rows else 1
        raise FormatError(source, line + offset, f"a cell's quotes do not pair: {error}") from error
    return rows
