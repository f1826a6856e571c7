"""From the tokens of a Doc to the words of its prose: no whitespace, markup or speakers' labels."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Token

from .markup import Markup, Offsets
from .text import SPEAKERS_KEY, Ints, Turn, speaker_numbers, strings

_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”]+|['’](s|m|d|re|ve|ll)|n['’]t", re.IGNORECASE)
_JOINS_RIGHT = frozenset("([{“$")
_LONGEST_RUN = 8
_SHORTEST_NAME, _LONGEST_NAME = 6, 30


class Layout(NamedTuple):
    """As in a Text."""

    words: list[str]
    spaces: list[bool]
    source: Ints
    ends: Ints
    offsets: Ints
    verbatim: list[int]
    speakers: Ints
    rows: Ints
    breaks: list[int]


def lay_out(doc: Doc, text: str, markup: Markup, turns: Sequence[Turn], *, labels: bool) -> Layout:
    if len(doc) and not doc[0].lower:
        raise ValueError(
            "This Doc was read with a bare Vocab(), which leaves its words without attributes. "
            'Read it with a pipeline\'s, such as spacy.blank("en").vocab.'
        )
    columns = doc.to_array(["IS_SPACE", "IDX", "LENGTH"]).astype(np.int64).reshape(-1, 3)
    source = np.flatnonzero((columns[:, 0] == 0) & ~_in_long_runs(doc))
    ends, offsets, verbatim = source + 1, columns[source, 1:].cumsum(1), list[int]()
    every_word = strings(doc, "ORTH")
    words = [every_word[i] for i in source.tolist()]
    spaces = (offsets[1:, 0] > offsets[:-1, 1]).tolist()
    hidden = [*markup.hidden, *(turn.heading for turn in turns if not labels)]
    if hidden or markup.verbatim:
        source, ends, offsets, verbatim = _visible(source, offsets, hidden, markup.verbatim)
        words = [text[start:end] for start, end in offsets.tolist()]
        for i in verbatim:
            words[i] = _as_name(words[i])
        gaps = zip(offsets[:-1, 1].tolist(), offsets[1:, 0].tolist(), strict=True)
        spaces = [bool(re.search(r"[\s|]", text[start:end])) for start, end in gaps]
    if doc.has_unknown_spaces:
        spaces = guess_spaces(words)[:-1]
    spaces += [False] * bool(words)

    speakers = _given_speakers(doc)[source]
    if turns:
        numbers = speaker_numbers(turns)
        turn = np.searchsorted([turn.heading[0] for turn in turns], offsets[:, 0], side="right")
        speakers = np.array([0, *(numbers[turn.speaker] for turn in turns)])[turn]
    changes = (speakers[1:] != speakers[:-1]) & (speakers[1:] != 0) & (speakers[:-1] != 0)
    breaks = set((np.flatnonzero(changes) + 1).tolist())
    breaks |= set(np.searchsorted(offsets[:, 0], markup.blocks).tolist())
    breaks |= set(np.searchsorted(offsets[:, 0], [turn.heading[0] for turn in turns]).tolist())
    for i in (np.flatnonzero(source[1:] > ends[:-1]) + 1).tolist():
        if not words[i][0].islower() and any(map(is_blank_line, doc[ends[i - 1] : source[i]])):
            breaks.add(i)
    rows = np.zeros(len(words), dtype=np.int64)
    for number, row in enumerate(markup.rows, 1):
        rows[slice(*np.searchsorted(offsets[:, 0], row))] = number
    inside = sorted(breaks - {0, len(words)})
    return Layout(words, spaces, source, ends, offsets, verbatim, speakers, rows, inside)


def _in_long_runs(doc: Doc) -> Any:
    """spaCy makes a token of each "=" in a line of them. All but the first few are layout."""
    orths, alpha, digit, spaced = (
        doc.to_array(["ORTH", "IS_ALPHA", "IS_DIGIT", "SPACY"]).reshape(-1, 4).T
    )
    repeats = np.zeros(len(doc), dtype=bool)
    repeats[1:] = (orths[1:] == orths[:-1]) & (alpha + digit + np.roll(spaced, 1) == 0)[1:]
    places = np.arange(len(doc))
    return places - np.maximum.accumulate(np.where(repeats, 0, places)) >= _LONGEST_RUN


def _visible(
    source: Ints, offsets: Ints, hidden: list[Offsets], verbatim: list[Offsets]
) -> tuple[Ints, Ints, Ints, list[int]]:
    """The first stretch of each token that is not hidden. Verbatim text is one word."""
    kinds = np.zeros(max(end for _, end in [*offsets[-1:], *hidden, *verbatim]), dtype=np.int64)
    for number, (start, end) in enumerate(verbatim, 1):
        kinds[start:end] = number
    for start, end in hidden:
        kinds[start:end] = -1
    marked = np.concatenate([[0], np.cumsum(kinds != 0)])
    touched = (marked[offsets[:, 1]] > marked[offsets[:, 0]]).tolist()
    rows: list[list[int]] = []
    places: dict[int, int] = {}
    for token, (start, end), changed in zip(
        source.tolist(), offsets.tolist(), touched, strict=True
    ):
        if changed:
            own = kinds[start:end]
            if (number := int(own.max())) < 0:
                continue
            if number in places:
                rows[places[number]][1] = token + 1
                continue
            if number:
                places[number], (start, end) = len(rows), verbatim[number - 1]
            else:
                first = int(own.argmax())
                start, end = start + first, start + first + int(np.append(own[first:], -1).argmin())
        rows.append([token, token + 1, start, end])
    table = np.array(rows, dtype=np.int64).reshape(-1, 4)
    return table[:, 0], table[:, 1], table[:, 2:], sorted(places.values())


def _as_name(code: str) -> str:
    """A word that reads as a name, and as the same one for the same code. `it` is no pronoun."""
    parts = re.findall(r"[^\W_]+", re.sub(r"(?i)</?(code|kbd|tt|samp|pre|var)[^<>]*>", "", code))
    name = "".join(map(str.capitalize, parts))[:_LONGEST_NAME]
    return name if len(parts) > 1 and len(name) >= _SHORTEST_NAME else f"X{name.lower()}"


def guess_spaces(words: list[str]) -> list[bool]:
    """Whether a space follows each word, for corpora that do not say."""
    spaces, quoted = [], False
    for word, following in pairwise([*words, "."]):
        quoted ^= word == '"'
        opens = word in _JOINS_RIGHT or (word == '"' and quoted)
        closes = _JOINS_LEFT.fullmatch(following) or (following == '"' and quoted)
        spaces.append(not (opens or closes))
    return spaces


def is_blank_line(gap: Token) -> bool:
    return gap.is_space and len(f"x{gap.text}x".replace("\r\r\n", "\n").splitlines()) > 2


def _given_speakers(doc: Doc) -> Ints:
    speakers = np.zeros(len(doc), dtype=np.int64)
    numbers: dict[int, int] = {}
    for span in sorted(doc.spans.get(SPEAKERS_KEY, []), key=lambda s: (s.start, -s.end)):
        speakers[span.start : span.end] = numbers.setdefault(span.label, len(numbers) + 1)
    return speakers
