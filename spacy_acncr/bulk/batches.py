"""Records in files, and an endless stream of batches of them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from ..files import replacing
from ..neural.network import neutral_inputs
from ..nn.settings import Settings
from .records import Record, reading
from .table import PLACES

Batch = dict[str, Tensor]
"""The arrays of a `Record` for documents laid end to end, with the `document` of each token.

The windows are packed into rows: READING.rows is [3, rows, window], with the id of each piece,
its position and its window. READING.members and READING.offsets give each token's pieces.
"""
SUFFIX = ".safetensors"
_LENGTHS = ".lengths"
_FILES_AT_ONCE = 4


def write_records(records: Sequence[Record], path: Path) -> None:
    arrays = {}
    for name in records[0]:
        arrays[name] = np.ascontiguousarray(np.concatenate([record[name] for record in records]))
        arrays[name + _LENGTHS] = np.array([len(record[name]) for record in records])
    with replacing(path) as scratch:
        safetensors.numpy.save_file(arrays, scratch)


def read_records(path: Path) -> list[Record]:
    arrays = safetensors.numpy.load_file(path)
    names = [name for name in arrays if not name.endswith(_LENGTHS)]
    columns = (np.split(arrays[name], arrays[name + _LENGTHS].cumsum()[:-1]) for name in names)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def record_files(folder: Path) -> list[Path]:
    if not (paths := sorted(folder.glob(f"*{SUFFIX}"))):
        raise FileNotFoundError(f"{folder} has no prepared documents. Run scripts/prepare.py.")
    return paths


def collate(records: Sequence[Record], models: Iterable[Settings]) -> Batch:
    sizes = [len(record["tokens"]) for record in records]
    starts = np.cumsum([0, *sizes[:-1]], dtype=np.int32)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([record[name] for record in records])

    def moved(name: str) -> np.ndarray:
        return joined(name) + starts.repeat([len(record[name]) for record in records])[:, None]

    arrays = {name: joined(name) for name in ("tokens", "attributes", "described")}
    arrays |= {name: moved(name) for name in ("spans", "pairs")}
    arrays["attributes"][:, : len(PLACES)] += starts.repeat(sizes)[:, None]
    arrays["document"] = np.arange(len(records)).repeat(sizes)
    if all("labels" in record for record in records):
        arrays["labels"] = joined("labels")
    for settings in models:
        name = reading(settings)
        arrays |= {f"{name}.{k}": v for k, v in _pack(records, name, settings.window).items()}
        arrays[f"{name}.neutral"] = neutral_inputs(joined("neutral"), settings)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _pack(records: Sequence[Record], name: str, width: int) -> Record:
    """The longest window first, each into the first row that has room."""
    if f"{name}.ids" not in records[0]:
        raise ValueError(f"The documents were not prepared for {name}. Prepare them again.")
    ids, sizes = (
        np.concatenate([r[f"{name}.{part}"] for r in records]) for part in ("ids", "sizes")
    )
    used, places = np.zeros_like(sizes), np.zeros_like(sizes)
    for window in np.argsort(-sizes).tolist():
        row = (used + sizes[window] <= width).argmax()
        places[window] = row * width + used[row]
        used[row] += sizes[window]
    positions = _ranges(sizes)
    cells = places.repeat(sizes) + positions
    rows = np.zeros((3, np.count_nonzero(used) * width), dtype=np.int32)
    rows[:, cells] = ids, positions, np.arange(1, len(sizes) + 1).repeat(sizes)
    before = np.cumsum([0, *(len(record[f"{name}.ids"]) for record in records)])
    first, last = np.concatenate(
        [record[f"{name}.pieces"] + at for record, at in zip(records, before, strict=False)]
    ).T
    counts = last - first
    members = cells[first.repeat(counts) + _ranges(counts)]
    return {
        "rows": rows.reshape(3, -1, width),
        "members": members,
        "offsets": counts.cumsum() - counts,
    }


def _ranges(sizes: np.ndarray) -> np.ndarray:
    """[2, 3] -> [0, 1, 0, 1, 2]"""
    return np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)


def grouped(records: Iterable[Record], tokens: int) -> Iterator[list[Record]]:
    group: list[Record] = []
    size = 0
    for record in records:
        group.append(record)
        if (size := size + len(record["tokens"])) >= tokens:
            yield group
            group, size = [], 0
    if group:
        yield group


class Stream(IterableDataset):
    """Batches of about `tokens`, in which each folder has its share of them."""

    def __init__(
        self, shares: Mapping[Path, float], tokens: int, models: Sequence[Settings], seed: int
    ) -> None:
        self._shares, self._tokens, self._models, self._seed = shares, tokens, models, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        draw = random.Random(f"{self._seed}-{worker.id if worker else 0}")
        return (collate(group, self._models) for group in grouped(self._mixed(draw), self._tokens))

    def _mixed(self, draw: random.Random) -> Iterator[Record]:
        sources = {folder: _endless(folder, draw) for folder in self._shares}
        taken = dict.fromkeys(sources, 0.0)
        while True:
            folder = min(taken, key=taken.__getitem__)
            yield (record := next(sources[folder]))
            taken[folder] += len(record["tokens"]) / self._shares[folder]


def _endless(folder: Path, draw: random.Random) -> Iterator[Record]:
    """The files that were read least come next, so a folder may still be growing."""
    reads: dict[Path, int] = defaultdict(int)
    while True:
        paths = sorted(record_files(folder), key=lambda path: reads[path] + draw.random())
        records = []
        for path in paths[:_FILES_AT_ONCE]:
            reads[path] += 1
            records += read_records(path)
        draw.shuffle(records)
        yield from records
