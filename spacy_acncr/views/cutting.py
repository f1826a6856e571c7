"""Cutting a text into passages of a given size, where a reader would."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from ..text.markup import Offsets
from ..text.text import Text

_SPACE = re.compile(r"\s*")


class _Cut(IntEnum):
    """Where a passage may end, from worst to best."""

    WORD = 0
    LINE = 1
    SENTENCE = 2
    BLOCK = 3


def cut_up(words: Text, size: int) -> Iterator[Offsets]:
    """Passages of at most `size` characters, with only whitespace between them.

    A sentence, a table's row or a code block is cut only if it is longer than that.
    """
    text, (cuts, headings) = words.original, _cuts(words)
    places, start = sorted(cuts), 0
    while (gap := _SPACE.match(text, start)) and gap.end() < len(text):
        # The first line keeps its indentation, which Markdown reads.
        line = text.rfind("\n", start, gap.end()) + 1 or start
        start = line if text[line - 1 : line] in "\n" and gap.end() - line < size else gap.end()
        limit = start + size
        reach = spare.end() if (spare := _SPACE.match(text, limit)) else limit
        near = places[bisect_right(places, gap.end()) : bisect_right(places, reach)]
        sections = [place for place in near if headings.get(place)]
        # A heading stays with what follows it, and a paragraph whole if that wastes little.
        options = [
            (min(cuts[p], _Cut.BLOCK if 2 * (p - start) > size else _Cut.SENTENCE), p)
            for p in near
            if p not in headings
        ]
        fallback = (_Cut.WORD, near[-1] if near else limit)
        whole = len(text) if reach >= len(text) else max(options or [fallback])[1]
        end = sections[0] if sections else whole
        yield start, start + len(text[start:end].rstrip())
        start = end


def _cuts(words: Text) -> tuple[dict[int, _Cut], dict[int, bool]]:
    """Each possible cut; and the cuts at headings: True before a run of them, False after each."""
    text, markup = words.original, words.markup
    cuts = {gap.end(): _Cut.WORD for gap in re.finditer(r"\s+", text)}
    cuts |= {line.end(): _Cut.LINE for line in re.finditer(r"\n", text)}
    whole = bytearray(len(text))
    for start, end in (*markup.rows, *markup.links):
        whole[start + 1 : end] = b"\1" * (end - start - 1)
    for i in (np.flatnonzero(np.diff(words.sentences)) + 1).tolist():
        last = int(words.offsets[i - 1, 1])
        gap = text[last : words.offsets[i, 0]]
        # Opening marks and a speaker's label go with their sentence.
        space = gap.rfind("\n") if "\n" in gap else gap.rfind(" ")
        place = last + space + 1
        if space >= 0 and not whole[place] and words.segments[i] != words.segments[i - 1]:
            cuts[place] = (
                _Cut.BLOCK if words.paragraphs[i] != words.paragraphs[i - 1] else _Cut.SENTENCE
            )
    cuts |= dict.fromkeys(markup.lines, _Cut.BLOCK)
    headings = dict.fromkeys((start for start, _ in markup.headings), True)
    for _, end in markup.headings:
        after = gap_end.end() if (gap_end := _SPACE.match(text, end)) else end
        headings |= dict.fromkeys(range(end, after + 1), False)
    return cuts, headings
