"""From labelled passages to lessons for the syntax heads: with other names, cut short, or hasty."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from label_syntax import BREAKS_KEY
from spacy.tokens import Doc

NAMES = Path(__file__).parent.parent / "assets" / "names.txt"
_RENAMED, _CUT, _LOWER_CASE, _UNPUNCTUATED = 0.5, 0.25, 0.05, 0.4
"""Shares of the passages. The last is of those in lower case."""
_TYPED = {"questions": 0.4, "chats": 0.4, "model-labelled": 0.12}
"""The share in lower case, of the kinds that people type so."""
_PARTICLES = ("de", "de la", "van", "van der", "von", "da", "di", "bin", "al -", "del", "dos")
_TRADES = "Systems Labs Heating Steel Foods Bank Group Energy Logistics Software GmbH Ltd Inc. AS"


@dataclass(eq=False)
class Word:
    text: str
    space: bool
    analysis: tuple[str, str, str]
    lemma: str
    relation: str
    entity: str
    begins_entity: bool
    starts_sentence: bool
    after_break: bool
    head: "Word | None" = None


def words_of(doc: Doc) -> list[Word]:
    breaks = set(doc.user_data[BREAKS_KEY])
    words = [
        Word(
            t.text,
            bool(t.whitespace_),
            (t.tag_, t.pos_, str(t.morph)),
            t.lemma_,
            t.dep_,
            t.ent_type_,
            t.ent_iob_ == "B",
            bool(t.is_sent_start),
            t.i in breaks,
        )
        for t in doc
    ]
    for word, token in zip(words, doc, strict=True):
        word.head = words[token.head.i]
    return words


class Namer:
    """Names of many cultures, and invented ones, which serve for people and firms alike."""

    def __init__(self, passages: Sequence[list[Word]], draw: random.Random) -> None:
        words = [word for passage in passages for word in passage]
        self._draw, self._listed = draw, NAMES.read_text("utf-8").split()
        people = {w.text for w in words if w.entity == "PERSON" and _is_name(w)}
        self._met = sorted(people) or self._listed
        self._common = {
            t for t, n in Counter(w.text for w in words).items() if n > 3 and t.islower()
        }
        self._following = defaultdict(list)
        for name in (f"^^{name}$" for name in self._met + self._listed):
            for i in range(2, len(name)):
                self._following[name[i - 2 : i]].append(name[i])

    def _invented(self) -> str:
        name = "^^"
        while not name.endswith("$"):
            name += self._draw.choice(self._following[name[-2:]])
        return name[2:-1] if 7 <= len(name) <= 13 else self._invented()

    def _person(self, first: bool, last: bool) -> list[str]:
        draw = self._draw

        def one() -> str:
            pool = draw.choice((self._listed, self._listed, self._met, None))
            return draw.choice(pool) if pool else self._invented()

        shape = draw.random()
        if shape < 0.06:
            return [one(), "-", one()]
        if shape < 0.16 and last and not first:
            return [*draw.choice(_PARTICLES).split(), one()]
        if shape < 0.11 and first and not last:
            return [f"{one()[0]}." for _ in range(draw.choice((1, 2)))]
        return [one()]

    def _thing(self, word: Word, alone: bool) -> list[str]:
        if not alone and word.text.lower() in self._common:
            return [word.text]  # the "Bank" of a bank
        trade = alone and word.entity == "ORG" and self._draw.random() < 0.25
        return [self._invented(), *[self._draw.choice(_TRADES.split())] * trade]

    def renamed(self, words: list[Word]) -> list[Word]:
        """A new name's last word takes the old word's place in the tree; the rest hang on it."""
        names: dict[tuple[str, str], list[str]] = {}
        result = []
        for word, following in zip(words, [*words[1:], None], strict=True):
            if word.entity in ("PERSON", "ORG", "PRODUCT") and _is_name(word):
                goes_on = following and following.entity and not following.begins_entity
                first, last = (
                    word.begins_entity,
                    not (following and goes_on and _is_name(following)),
                )
                if (key := (word.text, word.entity)) not in names:
                    person = word.entity == "PERSON"
                    names[key] = (
                        self._person(first, last) if person else self._thing(word, first and last)
                    )
                *before, name = names[key]
                word.text = word.lemma = name
                for text, after in zip(before, names[key][1:], strict=True):
                    analysis = ("HYPH", "PUNCT", "PunctType=Dash") if text == "-" else word.analysis
                    part = replace(word, text=text, lemma=text, analysis=analysis, head=word)
                    part.relation = "punct" if text == "-" else "compound"
                    part.space = "-" not in (text, after)
                    word.begins_entity = word.starts_sentence = word.after_break = False
                    result.append(part)
            result.append(word)
        return result


def _is_name(word: Word) -> bool:
    return word.analysis[0] == "NNP" and word.text.istitle() and word.text.isalpha()


def _short_texts(words: list[Word], draw: random.Random) -> Iterator[list[Word]]:
    """Of one to three sentences. An encoder reads those otherwise than within a long text."""
    starts = [i for i, word in enumerate(words) if word.starts_sentence]
    while starts:
        first, starts = starts[0], starts[draw.choice((1, 2, 2, 3)) :]
        words[first].after_break = False
        yield words[first : starts[0] if starts else None]


def _hasty(words: list[Word], draw: random.Random) -> list[Word]:
    for word in words:
        word.text, word.lemma = word.text.lower(), word.lemma.lower()
    if draw.random() >= _UNPUNCTUATED:
        return words
    needed = {word.head for word in words}
    kept: list[Word] = []
    for word in words:
        if word.text in (".", ",", "?", "!") and not (word in needed or word.starts_sentence):
            kept[-1].space = True
        else:
            kept.append(word)
    return kept


def lessons(
    passages: Sequence[tuple[str, list[Word]]], draw: random.Random
) -> Iterator[list[Word]]:
    """Each passage comes after its kind, and is changed in place."""
    namer = Namer([words for _, words in passages], draw)
    for kind, words in passages:
        words = namer.renamed(words) if draw.random() < _RENAMED else words
        for text in _short_texts(words, draw) if draw.random() < _CUT else [words]:
            yield _hasty(text, draw) if draw.random() < _TYPED.get(kind, _LOWER_CASE) else text
