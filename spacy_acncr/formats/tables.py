"""CSV and TSV, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from .records import FormatError
from .streams import LONGEST_RECORD, TOO_LONG_A_RECORD, whole_lines

_BOM = "\ufeff"
_HINT = re.compile(r"sep=(.)\r?\n")
_FORMULA = re.compile(r"[\t\r]|\s*[=+@\uff1d\uff0b\uff0d\uff20-]")
_NEEDS_QUOTES = re.compile(r'[\t\r\n",;]')
_TITLE_LINES = 20


class Sheet(NamedTuple):
    """What a table's copy shares with it."""

    columns: tuple[str, ...]
    delimiter: str = ","
    preamble: str = ""
    """The BOM and the "sep=;" line, by which Excel reads it right."""
    quoted: bool = True
    """If not, a quotation mark is a character like any other, as in many TSV files."""

    @property
    def names(self) -> list[str]:
        return [_folded(name) for name in self.columns]

    def line(self, cells: Sequence[str], *, tabs: bool) -> str:
        if tabs and not self.quoted and not any(re.search("[\t\r\n]", cell) for cell in cells):
            return "\t".join(cells) + "\r\n"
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
    rows: Iterator[tuple[int, list[str]]]
    """Each after its line's number."""


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from taking the cell for a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def _folded(name: str) -> str:
    return name.strip().casefold()


def read_table(read: Callable[[], Iterable[str]], source: str, field: str, *, tabs: bool) -> Table:
    """`read` gives the file's lines each time. They are checked once before any row is given."""
    csv.field_size_limit(LONGEST_RECORD)

    def lines(skipped: int) -> Iterator[str]:
        for number, line in enumerate(whole_lines(read()), 1):
            if line is None:
                raise FormatError(source, number, TOO_LONG_A_RECORD)
            if number > skipped:
                yield line.removeprefix(_BOM) if number == 1 else line

    preamble = _BOM * next(iter(read()), "").startswith(_BOM)
    hint = _HINT.match(next(lines(0), ""))
    delimiters = hint[1] if hint else "\t,;" if tabs else ",;\t"
    top = list(islice(lines(bool(hint)), _TITLE_LINES))
    delimiter, above = _find_header(top, delimiters, field, source, bool(hint))
    quoted = _is_quoted(lines(above), delimiter, source, above)
    rows = _rows(lines(above), delimiter, above, quoting=csv.QUOTE_NONE * (not quoted))
    sheet = Sheet(tuple(next(rows)[1]), delimiter, preamble + (hint[0] if hint else ""), quoted)
    exact = field in sheet.columns
    column = sheet.columns.index(field) if exact else sheet.names.index(_folded(field))
    return Table(sheet, column, rows)


def _find_header(
    top: list[str], delimiters: str, field: str, source: str, skipped: int
) -> tuple[str, int]:
    """The delimiter that makes `field` a cell, and the number of lines above that row.

    They may hold a title: fewer cells than the header, or one cell and a blank line.
    """
    found, firsts = [], []
    for order, delimiter in enumerate(delimiters):
        widest, gap = 0, False
        for line, row in _rows(top, delimiter, skipped):
            filled = sum(bool(cell.strip()) for cell in row)
            named = row.count(field) == 1 or list(map(_folded, row)).count(_folded(field)) == 1
            if named and (filled > widest or (gap and widest == 1)):
                found.append((line, order, delimiter))
            firsts += [row] * (filled > 0 == widest)
            widest, gap = max(widest, filled), not filled
    if found:
        line, _, delimiter = min(found)
        return delimiter, line - 1
    names = max(map(", ".join, firsts), key=lambda row: row.count(", "), default="")[:200]
    problem = f'the first row should name one column "{field}", and has: {names}; '
    raise FormatError(source, 1 + skipped, problem + "name the text's column with --field")


def _rows(
    lines: Iterable[str], delimiter: str, above: int, **options: Any
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, **options)
    line = above + 1
    for row in reader:
        yield line, row
        line = above + reader.line_num + 1


def _is_quoted(lines: Iterable[str], delimiter: str, source: str, above: int) -> bool:
    """Excel quotes the cells of a TSV file that need it. Google Sheets and `cut` quote none."""
    written = io.StringIO(newline="")
    line, width, needed = above + 1, 0, False

    def noted() -> Iterator[str]:
        for text in lines:
            written.write(text)
            yield text

    try:
        for row in (reader := csv.reader(noted(), delimiter=delimiter, strict=True)):
            width = width or len(row)
            if delimiter == "\t" and '"' in (text := written.getvalue()):
                paired = all(cell.replace('"', '""') in text for cell in row)
                if not paired or text.count('"') % 2 or _are_rows(text, width):
                    return False
                needed |= line == above + 1 or any(map(_NEEDS_QUOTES.search, row))
            line = above + reader.line_num + 1
            written.truncate(written.seek(0))
    except csv.Error as error:
        if delimiter == "\t":
            return False
        problem = f"a cell's quotes do not pair: {error}"
        raise FormatError(
            source, line, TOO_LONG_A_RECORD if "limit" in problem else problem
        ) from None
    return needed or delimiter != "\t"


def _are_rows(text: str, width: int) -> bool:
    """Whether lines that quotes would join have each the cells of a whole row."""
    lines = re.findall(r"[^\r\n]+", text)
    return min(len(lines), width) > 1 and all(line.count("\t") == width - 1 for line in lines)
