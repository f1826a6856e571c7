"""Cutting a text into windows of wordpieces."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...text.text import Bounds, Ints, Text

MAX_PIECES_PER_TOKEN = 16
"""The rest of a longer token, such as a URL, is not read."""
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")


class Window(NamedTuple):
    bounds: Bounds
    ids: list[int]
    pieces: Ints
    """[tokens, 2]: each token's range in `ids`."""


def encode(tokenizer: Any, text: str) -> Any:
    """All the pieces of a text. The tokenizer is changed only once, since threads share it."""
    backend = tokenizer.backend_tokenizer
    if not backend.encode_special_tokens:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # "<s>" in a text is text
    return backend.encode(text.translate(_PLAIN_QUOTES), add_special_tokens=False)


def wordpiece_windows(tokenizer: Any, text: Text, size: int) -> list[Window]:
    """Windows of about equal size that end at sentence ends, where a sentence fits."""
    encoding = encode(tokenizer, text.joined)
    offsets = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2)
    chars = text.doc.to_array(["IDX", "LENGTH"]).astype(np.int64).cumsum(1)
    first = np.searchsorted(offsets[:, 1], chars[:, 0], side="right")
    last = np.searchsorted(offsets[:, 0], chars[:, 1], side="left")
    last = np.clip(last, first, first + MAX_PIECES_PER_TOKEN)
    changes = np.zeros(len(offsets) + 1, dtype=np.int64)
    np.add.at(changes, first, 1)
    np.add.at(changes, last, -1)
    read = changes.cumsum()[:-1] > 0
    ids = np.array(encoding.ids, dtype=np.int64)[read]
    pieces = np.concatenate([[0], read.cumsum()])[np.stack([first, last], 1)]

    windows = []
    for start, end in cut(pieces, text.segments, size - 2):
        low, high = pieces[start, 0], pieces[end - 1, 1]
        framed = [tokenizer.cls_token_id, *ids[low:high].tolist()]
        framed.append(tokenizer.sep_token_id)
        windows.append(Window((start, end), framed, pieces[start:end] - low + 1))
    return windows


def cut(pieces: Ints, segments: Ints, budget: int) -> Iterator[Bounds]:
    """Cut the tokens into runs of at most `budget` pieces, and as many tokens."""
    count, start = len(pieces), 0
    ends = np.ascontiguousarray(pieces[:, 1])
    boundaries = np.flatnonzero(np.diff(segments, append=-1)) + 1
    while start < count:
        low = pieces[start, 0]
        limit = min(int(np.searchsorted(ends, low + budget, side="right")), start + budget)
        end = limit
        a, b = np.searchsorted(boundaries, [start, limit], side="right")
        if limit < count and a < b:
            remaining = ends[-1] - low
            aim = low + remaining / max(1, math.ceil(remaining / (0.95 * budget)))
            options = boundaries[a:b]
            end = int(options[min(np.searchsorted(ends[options - 1], aim), len(options) - 1)])
        yield start, end
        start = end
