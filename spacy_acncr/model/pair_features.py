"""The candidate antecedents of each mention, and categorical features of those pairs."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..lang.base import Lang
from ..lang.traits import PRONOUN_CLASSES, Kind
from ..text.text import Ints, Text

REMEMBERED = 6
"""Mentions kept for each head word and each full text, however long ago they were."""
_CONTENT_WORDS = 5
_TOKEN_GAPS = np.array([1, 2, 3, 5, 8, 12, 18, 28, 45, 75, 130, 250, 500])
_SENTENCE_GAPS = np.array([1, 2, 3, 4, 6, 10, 20])
_TOKEN_BUCKETS, _SENTENCE_BUCKETS = (
    np.searchsorted(gaps, np.arange(gaps[-1] + 1), side="right")
    for gaps in (_TOKEN_GAPS, _SENTENCE_GAPS)
)
_ROLES = {"nsubj": 1, "nsubjpass": 1, "dobj": 2, "dative": 2, "poss": 3, "pobj": 4, "compound": 5}
_CLASSES = len(PRONOUN_CLASSES) + 5

PAIR_SIZES = (
    (len(_TOKEN_GAPS) + 1) * 2,  # distance in tokens, for a pronoun or not
    (len(_SENTENCE_GAPS) + 1) * 4,  # distance in sentences, by kind of anaphor
    4 * 16,  # speakers, by the persons of both
    5 * 16,  # quotations, by the persons of both
    5 * 16,  # string match, by the kinds of both
    6 * 4,  # shared words, by kind of anaphor
    5,  # nesting
    25,  # genders
    9,  # numbers
    _CLASSES**2,  # pronoun class or determiner of both
    7 * 7,  # grammatical roles
    5 * 3,  # place in the parse, for a reflexive, a pleonastic "it" or neither
)


def _number(keys: Iterable[Hashable]) -> Ints:
    """Equal keys get equal numbers, from 1; an empty key gets 0."""
    numbers: dict[Hashable, int] = {}
    ids = [numbers.setdefault(key, len(numbers) + 1) if key else 0 for key in keys]
    return np.array(ids, dtype=np.int64)


class MentionTable:
    """One array for each attribute of the mentions, which are in text order."""

    def __init__(self, text: Text, bounds: Ints, heads: Ints, lang: Lang) -> None:
        self._text = text
        self.starts, self.ends = bounds.T
        self.heads = heads
        tokens = [text.doc[head] for head in heads.tolist()]
        phrases = [text.lower[a:b] for a, b in bounds.tolist()]
        cached = {head: lang.traits(text.doc[head]) for head in set(heads.tolist())}
        traits = np.array([cached[token.i] for token in tokens], dtype=np.int64).reshape(-1, 4)
        self.kind, self.gender, self.number, _ = traits.T
        self.pronouns = classes = list(map(lang.pronoun_class, tokens))
        openings = map(partial(_phrase_class, lang), classes, phrases)
        self.phrase_class = np.array(list(openings), dtype=np.int64)
        self.apart = np.array([token.dep_ in lang.unlinked_roles for token in tokens], dtype=bool)
        self.person = np.where(self.phrase_class < 3, self.phrase_class + 1, 0)  # I, we, you
        self.speaker = text.speakers[heads]
        self._addressee = _previous_speakers(text.speakers)[heads]

        self._exact = _number(tuple(phrase) for phrase in phrases)
        slight = lang.determiners | lang.possessive_endings
        self.core = _number(tuple(w for w in phrase if w not in slight) for phrase in phrases)
        self.head_word = _number(c or text.lower[t.i] for c, t in zip(classes, tokens, strict=True))
        self._stem = _number((token.lemma_ or token.text).lower()[:5] for token in tokens)
        self._content, self._initials = _content_words(phrases, lang.function_words | lang.titles)
        self._sizes = (self._content > 0).sum(0, dtype=np.int8)
        self._sentence, self._quote = text.sentences[heads], text.quotes[heads]

        self._role = np.array([_ROLES.get(t.dep_, 6) * text.parsed for t in tokens], dtype=np.int64)
        self._governor = text.governors[heads]
        self._above = text.governors[self._governor]
        self._special = np.array(
            [2 if lang.is_pleonastic(t) else lang.is_reflexive(t) for t in tokens],
            dtype=np.int64,
        )

    def __len__(self) -> int:
        return len(self.heads)

    def remember(self, likely: Ints, window: int) -> Ints:
        """[mentions, 2 * REMEMBERED]: likely mentions from before the window, or -1.

        They share the mention's head word or text, and for "I" its speaker too, so a name
        finds its cluster any number of pages later.
        """
        found = np.full((len(self), 2 * REMEMBERED), -1, dtype=np.int64)
        memory: dict[tuple[int, ...], deque[int]] = defaultdict(lambda: deque(maxlen=REMEMBERED))
        voice = self.speaker * (self.person == 1)
        heads = self.head_word * ((self.kind != Kind.PRONOUN) | (self.person > 0))
        keys = [
            [(head, speaker), (core,)] if head else []
            for head, speaker, core in np.stack([heads, voice, self.core], 1).tolist()
        ]
        for mention in range(window + 1, len(self)):
            leaving = mention - window - 1
            for key in keys[leaving] if likely[leaving] else ():
                memory[key].append(leaving)
            earlier = sorted({m for key in keys[mention] for m in memory.get(key, ())})
            found[mention, : len(earlier)] = earlier
        return found

    def features(self, rows: Ints, j: Ints) -> NDArray[np.int16]:
        """[rows, candidates, features] for the mentions `rows` and their candidates `j`."""
        i = rows[:, None]
        text, kind = self._text, self.kind

        def same(values: Ints) -> NDArray[np.bool_]:
            return values[j] == np.where(values[i] > 0, values[i], -1)

        def both(values: Ints, size: int) -> Ints:
            return values[i] * size + values[j]

        def case(*conditions: NDArray[Any]) -> NDArray[np.int16]:
            """The number of the first condition that holds, or 0."""
            numbers = np.zeros(j.shape, dtype=np.int16)
            for number in range(len(conditions), 0, -1):
                np.copyto(numbers, number, where=conditions[number - 1])
            return numbers

        sentence, quote = self._sentence, self._quote
        gap = _TOKEN_BUCKETS.take(self.starts[i] - self.ends[j], mode="clip")
        sentence_gap = _SENTENCE_BUCKETS.take(sentence[i] - sentence[j], mode="clip")
        known = (self.speaker[i] > 0) & (self.speaker[j] > 0)
        speakers = case(same(self.speaker), known & (self._addressee[i] == self.speaker[j]), known)
        quoting = case(same(quote), (quote[i] > 0) & (quote[j] > 0), quote[i] > 0, quote[j] > 0)
        match = case(same(self._exact), same(self.core), same(self.head_word), same(self._stem))

        mine, theirs = self._content[:, i], [words[j] for words in self._content]
        shared = np.zeros(j.shape, dtype=np.int8)
        for word in np.where(mine > 0, mine, -1):
            shared += reduce(np.logical_or, (word == other for other in theirs))
        own_size, size = self._sizes[i], self._sizes[j]
        acronym = (own_size == 1) & (mine[0] == self._initials[j])
        acronym |= (size == 1) & (theirs[0] == self._initials[i])
        some = shared > 0
        overlap = case(
            acronym, some & (shared == own_size), some & (shared == size), shared > 1, some
        )
        touching = self.starts[i] < self.ends[j]
        nesting = case(
            self.heads[i] == self.heads[j],
            touching & (self.ends[i] > self.ends[j]),
            self.starts[i] == self.starts[j],
            touching,
        )
        place = text.parsed * case(
            self._governor[i] == self.heads[j],
            self._governor[i] == self._governor[j],
            self._above[i] == self._governor[j],
            self._above[i] == self.heads[j],
        )
        persons = both(self.person, 4)
        columns = [
            gap * 2 + (kind[i] == Kind.PRONOUN),
            sentence_gap * 4 + kind[i],
            speakers * 16 + persons,
            quoting * 16 + persons,
            match * 16 + both(kind, 4),
            overlap * 4 + kind[i],
            nesting,
            both(self.gender, 5),
            both(self.number, 3),
            both(self.phrase_class, _CLASSES),
            both(self._role, 7),
            place * 3 + self._special[i],
        ]
        return np.stack(columns, 2, dtype=np.int16)


def _phrase_class(lang: Lang, pronoun: str | None, phrase: list[str]) -> int:
    if pronoun:
        return PRONOUN_CLASSES.index(pronoun)
    opening = (
        phrase[0] in words for words in (*lang.articles, lang.determiners, lang.function_words)
    )
    return len(PRONOUN_CLASSES) + (*opening, True).index(True)


def _previous_speakers(speakers: Ints) -> Ints:
    """For each token, the last speaker before its own: most often the one addressed."""
    previous, current, before = [], 0, 0
    for speaker in speakers.tolist():
        if speaker and speaker != current:
            current, before = speaker, current
        previous.append(before)
    return np.array(previous, dtype=np.int64)


def _content_words(
    phrases: list[list[str]], slight: frozenset[str]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """[words, phrases]: the first content words, padded with 0; and their initials as one word."""
    keys = []
    for phrase in phrases:
        words = [w for w in phrase if w not in slight and w[0].isalnum()]
        initials = "".join(word[0] for word in words) if len(words) > 1 else ""
        distinct = [word.replace(".", "") for word in dict.fromkeys(words)]
        keys += [initials, *(distinct + [""] * _CONTENT_WORDS)[:_CONTENT_WORDS]]
    table = _number(keys).reshape(-1, 1 + _CONTENT_WORDS).T.astype(np.int32, order="C")
    return table[1:], table[0]
