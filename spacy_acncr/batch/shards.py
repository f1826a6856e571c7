"""JSON Lines and Parquet in small shards, each of which becomes one part of the output."""

import json
import math
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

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
_CHUNK = {"text": _TEXT, "start": _NUMBER, "end": _NUMBER, "entities": pa.list_(_TEXT)}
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

    def rows(self, path: Path, report: Report) -> Iterator[Row]:
        try:
            if suffix_of(path) == ".parquet":
                yield from self._parquet(path, report)
            else:
                items = read_jsonl(path, self.encoding, self.field, self.added, report)
                yield from (Row(f"{name_of(path)}: record {i.id}", i.text, i.record) for i in items)
        except FormatError as error:
            report(error)

    def _parquet(self, path: Path, report: Report) -> Iterator[Row]:
        source = name_of(path)
        try:
            file = pq.ParquetFile(path)
            names = file.schema_arrow.names
            if self.field not in names:
                raise ValueError(f'no column "{self.field}"; name the text\'s column with --field')
            if taken := [name for name in self.added if name in names]:
                raise ValueError(f'the column "{taken[0]}" would be overwritten; give --prefix')
            columns = plain_columns(file.schema_arrow)
            batches = (batch.cast(columns) for batch in file.iter_batches(MAX_RECORDS))
            rows = (batch.take([i]) for batch in batches for i in range(len(batch)))
            for number, row in enumerate(rows, 1):
                try:
                    text = check_text(row[self.field][0].as_py(), self.field)
                except ValueError as error:
                    report(FormatError(f"{source}: row {number}", None, str(error)))
                else:
                    yield Row(f"{source}: row {number}", text, row)
        except (OSError, ValueError) as error:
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
