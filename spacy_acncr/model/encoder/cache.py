"""Keeping on disk the output of the layers that training leaves alone."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...files import replacing


def digest(tensors: Iterable[Tensor]) -> str:
    found = hashlib.sha256()
    for tensor in tensors:
        found.update(tensor.detach().cpu().numpy().tobytes())
    return found.hexdigest()[:20]


def cached(folder: Path, ids: list[int], compute: Callable[[], Tensor]) -> Tensor:
    """The output for these pieces, on the CPU. It is rounded to float16 the first time too."""
    path = folder / f"{digest([torch.tensor(ids, device='cpu')])}.npy"
    if not path.exists():
        with replacing(path) as scratch:
            np.save(scratch, compute().half().cpu().numpy())
    return torch.from_numpy(np.load(path)).float()
