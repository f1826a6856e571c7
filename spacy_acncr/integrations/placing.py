"""Finding where a splitter's chunks lie in the text that it split.

Chunks may overlap, repeat and differ from the text in their whitespace. Of the ways to lay them
out in order, this takes the one that covers the text with the most even overlaps.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.markup import Offsets

_IGNORED = re.compile(r"[\s\ufffd]+")  # token splitters leave U+FFFD where they cut a character
_BEAM = 30


class _Way(NamedTuple):
    skipped: int
    uneven: float
    start: int
    end: int
    before: "_Way | None"


def place(text: str, chunks: Sequence[str]) -> list[Offsets]:
    kept = [match.start() for match in re.finditer(r"[^\s\ufffd]", text)]
    bare, pieces = _IGNORED.sub("", text), [_IGNORED.sub("", chunk) for chunk in chunks]
    starts = (s for run in _runs(bare, list(filter(None, pieces))) for s in _starts(bare, run))
    found, end = [], 0
    for chunk, piece in zip(chunks, pieces, strict=True):
        start = end
        if piece:
            first = next(starts)
            start, end = kept[first], kept[first + len(piece) - 1] + 1
            indented = start - (len(chunk) - len(chunk.lstrip()))
            if indented >= 0 and text.startswith(chunk, indented):
                start, end = indented, indented + len(chunk)
        found.append((start, end))
    return found


def _runs(text: str, pieces: list[str]) -> Iterator[list[str]]:
    """A hierarchical splitter goes over the text several times."""
    first, start = 0, 0
    for i, piece in enumerate(pieces):
        start = text.find(piece, start)
        if start < 0:
            if (start := text.find(piece)) < 0:
                raise ValueError(
                    f"The splitter gave a chunk that is not in its text: {piece[:60]!r}. "
                    "Wrap a splitter that only cuts, and changes nothing but whitespace."
                )
            yield pieces[first:i]
            first = i
    if pieces:
        yield pieces[first:]


def _starts(text: str, pieces: list[str]) -> list[int]:
    latest = [len(text)]
    for piece in reversed(pieces):
        latest.append(text.rfind(piece, 0, latest[-1] + len(piece)))
    overlap = (sum(map(len, pieces)) - len(text)) / max(1, len(pieces) - 1)
    ways = [_Way(0, 0.0, 0, 0, None)]
    for piece, last in zip(pieces, reversed(latest), strict=False):
        options = []
        for start in _places(text, piece, ways, last):
            steps = (
                _Way(
                    way.skipped + max(0, start - way.end),
                    way.uneven + (way.end - start - overlap) ** 2,
                    start,
                    start + len(piece),
                    way,
                )
                for way in ways
                if way.start <= start
            )
            options.append(min(steps, key=lambda step: step[:2]))
        ways = sorted(options, key=lambda way: way[:2])[:_BEAM]
    starts = []
    best = min(ways, key=lambda way: (way.skipped - way.end, way.uneven))
    while best.before:
        starts.append(best.start)
        best = best.before
    return starts[::-1]


def _places(text: str, piece: str, ways: list[_Way], last: int) -> Iterator[int]:
    """From the earliest start so far to the first place that overlaps nothing."""
    start, clear = min(way.start for way in ways) - 1, max(way.end for way in ways)
    while start < clear and (start := text.find(piece, start + 1, last + len(piece))) >= 0:
        yield start
