"""Resolving a corpus on Ray Data. It needs the extra `spacy-acncr[ray]`."""

from typing import Any

import pyarrow as pa

from .batch.jobs import Job, check_text
from .batch.shards import added_type


class BatchResolver:
    """For `Dataset.map_batches`: each actor loads the model once.

    It adds the columns `resolved`, `clusters`, `scores` and `error`. A bad record has its
    reason in `error` and null in the others; a skipped one has both. `options` are those of
    `acncr resolve`.
    """

    def __init__(self, field: str = "text", **options: Any) -> None:
        self._field = field
        self._job = Job(**options)
        self._job.process("")  # a model that cannot load must fail here, not record by record

    def __call__(self, batch: Any) -> pa.Table:
        table, job = pa.table(batch), self._job
        names = [*job.added, f"{job.prefix}error"]
        if self._field not in table.column_names:
            raise ValueError(f'No column "{self._field}" among {table.column_names}: set `field`.')
        if taken := [name for name in names if name in table.column_names]:
            raise ValueError(f'The column "{taken[0]}" would be overwritten: set `prefix`.')
        rows = []
        for text in table[self._field]:
            try:
                fields, problem = job.attempt(check_text(text.as_py(), self._field), job.fields)
            except ValueError as error:
                fields, problem = None, str(error)
            rows.append([*(fields or dict.fromkeys(job.added)).values(), problem])
        for i, (name, kind) in enumerate(
            zip(names, (*map(added_type, job.added), pa.string()), strict=True)
        ):
            table = table.append_column(name, pa.array([row[i] for row in rows], kind))
        return table
