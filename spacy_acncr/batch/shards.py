"""JSON Lines and Parquet in small shards, each of which becomes one part of the output."""

import json
import math
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from ..formats.records import FormatError, Report
from ..formats.streams import name_of, suffix_of
from .jobs import check_text
from .texts import extend, read_jsonl

MAX_CHARACTERS, MAX_RECORDS = 50_000, 500
"""A shard ends when it has either. That is about 15 seconds of work for en-base."""
_TEXT, _NUMBER = pa.string(), pa.int64()
_ENTITY = {
    "cluster": _NUMBER,
    "name": _TEXT,
    "aliases": pa.list_(_TEXT),
    "label": _TEXT,
    "kb_id": _TEXT,
}
_CHUNK = {
    "text": _TEXT,
    "start": _NUMBER,
    "end": _NUMBER,
    "entities": pa.list_(_TEXT),
    "headings": pa.list_(_TEXT),
    "speaker": _TEXT,
}
_ADDED_TYPES = {
    "resolved": _TEXT,
    "clusters": pa.list_(pa.list_(pa.list_(_NUMBER))),
    "scores": pa.list_(pa.list_(pa.float64())),
    "entities": pa.list_(pa.struct(_ENTITY)),
    "chunks": pa.list_(pa.struct(_CHUNK)),
}
_VIEWS = {pa.string_view(): _TEXT, pa.binary_view(): pa.binary()}
OTHER_FIELDS = "other_fields"
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class Row(NamedTuple):
    place: str
    text: str
    record: str | pa.RecordBatch
    """A JSON object as text, or one row of a table."""


class Reader(NamedTuple):
    field: str
    encoding: str
    added: list[str]
    numbered: tuple[str, ...] = ()
    """The partition columns that hold integers."""

    def _partition(self, path: Path, own: pa.Schema) -> dict[str, pa.Scalar]:
        return {
            name: pa.scalar(value, _TEXT).cast(_NUMBER if name in self.numbered else _TEXT)
            for name, value in _partition(path).items()
            if name not in own.names
        }

    def columns(self, path: Path) -> pa.Schema:
        """Those of a Parquet file's rows."""
        own = plain_columns(pq.read_schema(path))
        return pa.schema([*own, *((k, v.type) for k, v in self._partition(path, own).items())])

    def rows(self, path: Path, report: Report) -> Iterator[Row]:
        try:
            if suffix_of(path) == ".parquet":
                yield from self._parquet(path, report)
            else:
                items = read_jsonl(path, self.encoding, self.field, self.added, report)
                yield from (Row(i.place, i.text, i.record) for i in items)
        except FormatError as error:
            report(error)

    def _parquet(self, path: Path, report: Report) -> Iterator[Row]:
        source = name_of(path)
        try:
            file = pq.ParquetFile(path)
            columns = plain_columns(file.schema_arrow)
            partition = self._partition(path, columns)
            names = [*columns.names, *partition]
            if self.field not in names:
                raise ValueError(f'no column "{self.field}"; name the text\'s column with --field')
            if taken := [name for name in self.added if name in names]:
                raise ValueError(f'the column "{taken[0]}" would be overwritten; give --prefix')
            batches = (_with(b.cast(columns), partition) for b in file.iter_batches(MAX_RECORDS))
            rows = (batch.take([i]) for batch in batches for i in range(len(batch)))
            for number, row in enumerate(rows, 1):
                try:
                    text = check_text(row[self.field][0].as_py(), self.field)
                except ValueError as error:
                    report(FormatError(f"{source}: row {number}", None, str(error)))
                else:
                    yield Row(f"{source}: row {number}", text, row)
        except (OSError, ValueError, pa.ArrowException) as error:
            raise FormatError(source, None, str(error)) from error

    def shards(self, path: Path) -> Iterator[tuple[list[Row], list[str]]]:
        """Runs of good records, each with the faults that were met on the way."""
        rows: list[Row] = []
        faults: list[FormatError] = []
        size = 0
        for row in self.rows(path, faults.append):
            rows.append(row)
            size += len(row.text)
            if size >= MAX_CHARACTERS or len(rows) >= MAX_RECORDS:
                yield rows, list(map(str, faults))
                rows, size = [], 0
                faults.clear()
        if rows or faults:
            yield rows, list(map(str, faults))


def _partition(path: Path) -> dict[str, str | None]:
    """Hive keeps a column's value in a folder's name, such as "year=2020"."""
    folders = takewhile(lambda name: "=" in name[1:], reversed(path.absolute().parent.parts))
    pairs = (map(unquote, name.split("=", 1)) for name in reversed(list(folders)))
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def numbered(paths: Iterable[Path]) -> tuple[str, ...]:
    """The partition columns whose every value is an integer as a program would print it."""
    pairs = {pair for path in paths for pair in _partition(path).items() if pair[1] is not None}
    other = {key for key, value in pairs if not re.fullmatch(r"0|-?[1-9][0-9]{0,17}", str(value))}
    return tuple(sorted({key for key, _ in pairs} - other))


def _with(batch: pa.RecordBatch, values: dict[str, pa.Scalar]) -> pa.RecordBatch:
    for name, value in values.items():
        batch = batch.append_column(name, pa.repeat(value, len(batch)))
    return batch


def plain_columns(schema: pa.Schema) -> pa.Schema:
    """One row of a dictionary or a view holds the values of all, so each becomes its plain type."""
    return pa.schema(map(_plain, schema))


def _plain(field: pa.Field) -> pa.Field:
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(_plain, kind))
    elif pa.types.is_list(kind):
        kind = pa.list_(_plain(kind.value_field))
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_plain(kind.value_field))
    elif pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_plain(kind.value_field), kind.list_size)
    elif pa.types.is_map(kind):
        kind = pa.map_(_plain(kind.key_field), _plain(kind.item_field), kind.keys_sorted)
    return field.with_type(_VIEWS.get(kind, kind))


def _as_json(value: Any) -> Any:
    """JSON has no bytes, infinity or NaN, which is how many tables spell a missing number."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _values(record: str | pa.RecordBatch) -> dict[str, Any]:
    return json.loads(record) if isinstance(record, str) else record.to_pylist()[0]


def as_jsonl(results: list[tuple[Row, dict[str, Any]]]) -> bytes:
    def line(record: str | pa.RecordBatch) -> str:
        if isinstance(record, str):
            return record
        return json.dumps(_as_json(_values(record)), ensure_ascii=False, default=str)

    return "".join(extend(line(row.record), fields) for row, fields in results).encode()


def columns_like(row: Row) -> pa.Schema:
    """The columns that hold records like this one. Parquet needs the same in every part."""
    if not isinstance(row.record, str):
        return row.record.schema.remove_metadata()
    plain = {k: _SCALARS[type(v)] for k, v in _values(row.record).items() if type(v) in _SCALARS}
    return pa.schema(plain | {OTHER_FIELDS: pa.string()})


def _fitted(row: Row, columns: pa.Schema) -> pa.RecordBatch:
    """A JSON field that has no column of its name and type is kept in OTHER_FIELDS."""
    if not isinstance(row.record, str):
        return row.record.select(columns.names).cast(columns)
    own: dict[str, Any] = {}
    other: dict[str, Any] = {}
    for name, value in _values(row.record).items():
        kind = columns.field(name).type if name in columns.names and name != OTHER_FIELDS else None
        try:
            fits = kind is not None and pa.scalar(value, kind).as_py() == value
        except (ValueError, TypeError, OverflowError):
            fits = False
        (own if fits else other)[name] = value
    rest = {OTHER_FIELDS: json.dumps(_as_json(other)) if other else None}
    return pa.RecordBatch.from_pylist([own | rest], columns)


def added_type(name: str) -> pa.DataType:
    """That of a field that a Job adds, under any prefix."""
    return next(kind for ending, kind in _ADDED_TYPES.items() if name.endswith(ending))


def as_parquet(results: list[tuple[Row, dict[str, Any]]], columns: pa.Schema) -> bytes:
    table = pa.Table.from_batches([_fitted(row, columns) for row, _ in results], columns)
    for name in results[0][1]:
        values = [fields[name] for _, fields in results]
        table = table.append_column(name, pa.array(values, added_type(name)))
    sink = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks(), sink)
    return sink.getvalue().to_pybytes()


def join_parquet(parts: list[Path], output: Path) -> None:
    with pq.ParquetWriter(output, pq.read_schema(parts[0])) as writer:
        for part in parts:
            writer.write_table(pq.ParquetFile(part).read())
