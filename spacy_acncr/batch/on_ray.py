"""`acncr resolve --ray`

The input is cut into shards in a fixed way, and each shard's part is written whole, under its
own name, by this process alone. So no retry or rerun can lose or repeat a record.
"""

import json
import logging
import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from ..files import replacing
from ..formats.streams import suffix_of, write_chunks
from . import shards
from .faults import Faults
from .jobs import Job, Outcome
from .local_ray import local_ray
from .workers import share_cores

_JOB, _SUCCESS = "_job", "_SUCCESS"
_RETRIES = 5
_OPTIONAL = ("parts", "gloss", "entities", "chunk_size")


class _Worker:
    def __init__(self, job: Job, columns: pa.Schema | None) -> None:
        self._job, self._columns = job, columns
        job.process("")

    def __call__(self, shard: dict[str, Any]) -> dict[str, Any]:
        rows, faults = pickle.loads(shard["content"])
        results, outcomes = [], []
        for row in rows:
            fields, problem = self._job.attempt(row.text, self._job.fields)
            results += [(row, fields)] * (fields is not None)
            outcomes += [(row.place, Outcome(fields and True, problem))] * bool(problem)
        data = b""
        if results and self._columns is not None:
            data = shards.as_parquet(results, self._columns)
        elif results:
            data = shards.as_jsonl(results)
        return {
            "name": shard["name"],
            "content": pickle.dumps((data, len(results), faults, outcomes)),
        }


def _claim(folder: Path, description: dict[str, Any]) -> None:
    """Make the folder this job's, unless it has anything but this job's parts."""
    note, text = folder / _JOB, json.dumps(description, indent=1)
    for scratch in folder.glob(".acncr-*"):
        shutil.rmtree(scratch)
    if note.is_file() and note.read_text("utf-8") != text:
        raise FileExistsError(
            f"{folder} has the parts of a job with other input or options. Delete it to start anew."
        )
    if not note.is_file() and folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} has files, and is not an earlier job's to go on with.")
    write_chunks([text], note)


def _columns(reader: shards.Reader, paths: list[Path], first: shards.Row) -> pa.Schema:
    columns = shards.columns_like(first)
    for path in paths:
        if (suffix_of(path) == ".parquet") == isinstance(first.record, str):
            raise ValueError("for Parquet output, the input must be all Parquet or all JSON Lines.")
        try:
            same = isinstance(first.record, str) or reader.columns(path).equals(columns)
        except (OSError, ValueError):
            continue  # it is reported when its turn comes
        if not same:
            raise ValueError(f"{path} has other columns than the files before it.")
    return columns


@contextmanager
def connected(address: str | None, workers: int | None) -> Iterator[Any]:
    """Ray, at this address or started here, unless this process is connected already."""
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    import ray

    quiet: Any = {"logging_level": logging.ERROR, "log_to_driver": False}
    with ExitStack() as stack:
        if not ray.is_initialized():
            own = address in (None, "", "local")
            cpus = workers and share_cores(workers)[0]
            stack.enter_context(local_ray(cpus, **quiet) if own else ray.init(address, **quiet))
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = False
        context.target_max_block_size = 1  # bytes, so that each shard travels alone
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        try:
            yield ray
        except ray.exceptions.RayError as error:
            raise OSError(f"Ray failed; run the command again to go on. {error}") from error


def resolve_on_ray(
    job: Job,
    reader: shards.Reader,
    paths: list[Path],
    output: Path,
    *,
    parquet: bool,
    one_file: bool,
    address: str | None,
    workers: int | None,
    faults: Faults,
) -> None:
    """`output` is a folder of parts or, with `one_file`, is joined from such a folder."""
    first = next((row for path in paths for row in reader.rows(path, lambda _: None)), None)
    if first is None:
        for path in paths:
            list(reader.rows(path, faults))
        raise ValueError("the input has no record to resolve.")
    columns = _columns(reader, paths, first) if parquet else None
    replace(job).process("")  # a wrong model is told here, plainly, and not by every worker
    folder = output.with_name(f"{output.name}.parts") if one_file else output
    suffix = ".parquet" if parquet else ".jsonl"
    paths = [path.absolute() for path in paths]
    files = [(str(p), s.st_size, s.st_mtime_ns) for p in paths if p.exists() and (s := p.stat())]
    # Options that are off go unnamed, so a job that was begun without them can go on.
    options = {k: v for k, v in asdict(job).items() if v or k not in _OPTIONAL}
    _claim(folder, {"input": files, "job": options, "reader": reader[:3], "format": suffix})
    done = {part.name for part in folder.glob(f"part-*{suffix}")}

    def cut(file: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for number, (rows, found) in enumerate(reader.shards(paths[file["id"]])):
            name = f"part-{file['id']:06}-{number:07}{suffix}"
            if name not in done or found:
                yield {"name": name, "content": pickle.dumps(([] if name in done else rows, found))}

    with connected(address, workers) as ray:
        cpus = max(1, int(ray.cluster_resources().get("CPU", 1)))
        size = min(workers or cpus, cpus)
        results = (
            ray.data.from_items([{"id": number} for number in range(len(paths))])
            .flat_map(cut, num_cpus=0, compute=ray.data.TaskPoolStrategy(size=min(size, 4)))
            .map(
                _Worker,
                fn_constructor_args=(job, columns),
                compute=ray.data.ActorPoolStrategy(size=size),
                num_cpus=1,
                ray_remote_args_fn=lambda: {"max_task_retries": _RETRIES},
            )
        )
        with tqdm(unit=" texts", disable=None, leave=False) as progress:
            for batch in results.iter_batches(batch_size=None, batch_format="pyarrow"):
                for shard in batch.to_pylist():
                    data, count, found, outcomes = pickle.loads(shard["content"])
                    if count:
                        write_chunks([data], folder / shard["name"])
                    for fault in found:
                        faults(fault)
                    for place, outcome in outcomes:
                        faults.outcome(place, outcome)
                    progress.update(count)
    if not one_file:
        (folder / _SUCCESS).touch()
        return
    parts = sorted(folder.glob(f"part-*{suffix}"))
    if parts and parquet:
        with replacing(output) as scratch:
            shards.join_parquet(parts, scratch)
    elif parts:
        write_chunks((part.read_bytes() for part in parts), output)
    shutil.rmtree(folder)
