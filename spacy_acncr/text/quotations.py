"""Finding quotations by their marks: straight or curly, double or single, and nested."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

_MARK = re.compile(r"``|''|[\"“”‘’'«»„`]")
_ELIDED = re.compile(r"(?i)(tis|twas|twere|twill|twould|em|n|cause|till?|bout|round|\d\ds?)\b")
_CLITIC = re.compile(r"(s|d|m|ll|re|ve)\b")
_BEFORE_OPENING, _BEFORE_CLOSING = " ([{—–-:\"“‘'", ".,;:!?—–-…"
_DEEPEST = 4
_UNCLOSED = 400
"""Tokens. A quotation that is left open lasts to the end of its paragraph, or for so long."""


class Quotation(NamedTuple):
    start: int
    end: int
    """Tokens, the marks included."""
    depth: int
    """0 unless it is within another."""


class _Open(NamedTuple):
    start: int
    single: bool
    maybe_end: int = 0
    """After a mark that may close it, or may be the apostrophe of "the boys' room"."""


def find_quotations(doc: Doc, text: str, breaks: Sequence[int]) -> list[Quotation]:
    """In text order. One that runs over several paragraphs opens each of them anew."""
    if not _MARK.search(text):
        return []
    starts = doc.to_array("IDX").astype(np.int64)
    edges = [*starts.tolist(), len(text)]
    found: list[Quotation] = []
    running: _Open | None = None
    for first, last in pairwise([0, *breaks, len(doc)]):
        paragraph = text[edges[first] : edges[last]].rstrip()
        stack: list[_Open] = []
        for offset, single, side in _marks(paragraph):
            token = int(np.searchsorted(starts, edges[first] + offset, side="right")) - 1
            if running and offset == 0 and single == running.single and side == "open":
                found.pop()
                stack.append(_Open(running.start, single))
            else:
                found += _step(stack, token, single, side)
        running = None
        if stack and not stack[0].maybe_end:
            opens_speech = not stack[0].single or stack[0].start <= first
            if opens_speech and last - max(first, stack[0].start) <= _UNCLOSED:
                running = stack.pop(0)
        found += _abandon(stack, 0, last)
        found += [Quotation(running.start, last, 0)] if running else []
    return _with_depths(found)


def _marks(text: str) -> Iterator[tuple[int, bool, str]]:
    """The offset of each mark, whether it is single, and which side of a quotation it is on."""
    for match in _MARK.finditer(text):
        mark, (start, end) = match[0], match.span()
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        opens = before in _BEFORE_OPENING and after not in " ,;:)!?"
        if mark in "“«„" or mark == "``":
            yield start, False, "open"
        elif mark in "”»" or mark == "''":
            yield start, False, "close"
        elif mark == '"':
            unsure = before == after == " " or (before in _BEFORE_CLOSING and after.isalpha())
            yield start, False, "either" if unsure else "open" if opens else "close"
        elif mark == "‘" or (mark != "’" and opens):
            if not (_ELIDED.match(text, end) or _CLITIC.match(text, end)):
                yield start, True, "open"
        elif mark != "`" and not after.isalnum():
            elides = text.endswith(("s", "in", " an", " o"), 0, start) and after not in '"”'
            yield start, True, "maybe" if elides else "close"


def _step(stack: list[_Open], token: int, single: bool, side: str) -> list[Quotation]:
    """Open or close a quotation, and return those that end here."""
    level = max((i for i, own in enumerate(stack) if own.single == single), default=None)
    if side == "open" or (side == "either" and level is None):
        # Marks alternate as they nest, so an open one of the same kind was never closed.
        restarts = level == len(stack) - 1 or len(stack) == _DEEPEST
        ended = _abandon(stack, len(stack) - 1, token) if restarts else []
        stack.append(_Open(token, single))
        return ended
    if level is None:
        return []
    if side == "maybe":
        stack[level] = stack[level]._replace(maybe_end=stack[level].maybe_end or token + 1)
        return []
    return [*_abandon(stack, level + 1, token), Quotation(stack.pop().start, token + 1, 0)]


def _abandon(stack: list[_Open], level: int, end: int) -> list[Quotation]:
    """End those from this level on. A single mark that nothing closes was an apostrophe."""
    left, stack[level:] = stack[level:], []
    return [
        Quotation(own.start, own.maybe_end or end, 0)
        for own in left
        if own.maybe_end or (not own.single and end - own.start <= _UNCLOSED)
    ]


def _with_depths(found: list[Quotation]) -> list[Quotation]:
    ends: list[int] = []
    nested = []
    for start, end, _ in sorted(found, key=lambda q: (q.start, -q.end)):
        ends = [outer for outer in ends if outer > start + 1]
        if end - start > 2:
            ends.append(min([end, *ends]))
            nested.append(Quotation(start, ends[-1], len(ends) - 1))
    return nested
