"""The possible links of a text for the adaptive resolver, each with its sieves and features."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..lang.en.agreement import genders_agree
from ..lang.en.lexicon import Lexicon
from ..lang.en.neutral import SENTENCES_BACK, by_salience
from ..lang.traits import Gender, Kind
from ..text.text import Text
from . import sieves
from .phrases import Phrase

RECENT = 60
"""How many mentions back a pronoun looks, at most."""
PRONOUN_CANDIDATES = 10
PER_WORD = 5
"""Mentions remembered for each word, at any distance."""


class PossibleLink(NamedTuple):
    antecedent: int
    sieves: list[str]
    features: list[str]


def bucket(value: int) -> int:
    return bisect_right((1, 2, 3, 4, 6, 10, 20, 50), value)


def category(phrase: Phrase) -> str:
    return phrase.pronoun or phrase.opening


def possible_links(
    text: Text, phrases: Sequence[Phrase], lexicon: Lexicon
) -> Iterator[list[PossibleLink]]:
    """For each mention, a bounded list of earlier ones, the most promising first."""
    memory: dict[object, deque[int]] = defaultdict(lambda: deque(maxlen=PER_WORD))
    for i, phrase in enumerate(phrases):
        near = [
            j
            for j in range(max(0, i - RECENT), i)
            if phrase.sentence - phrases[j].sentence <= SENTENCES_BACK
        ]
        keys = _keys(phrase)
        aliases = lexicon.aliases.get(" ".join(phrase.name), ())
        remembered = {j for key in (*keys, *aliases) for j in memory.get(key, ())}
        if phrase.traits.person < 3:
            links = _participant_links(phrase, phrases, remembered, near)
        elif phrase.pronoun:
            links = _pronoun_links(text, phrase, phrases, remembered, near)
        else:
            links = _nominal_links(phrase, phrases, remembered, near, lexicon)
        yield list(links)
        for key in keys:
            memory[key].append(i)


def _keys(phrase: Phrase) -> set[object]:
    if phrase.traits.person < 3:
        return {("person", 0), (phrase.pronoun, phrase.speaker, bool(phrase.quote))}
    if phrase.pronoun:
        return {phrase.traits.gender} if phrase.pronoun in ("he", "she") else set()
    keys: set[object] = {phrase.stem, phrase.word, phrase.text, *phrase.name}
    if phrase.name:
        keys |= {" ".join(phrase.name), phrase.initials, phrase.word.replace(".", "")} - {""}
    return keys


def _participant_links(
    phrase: Phrase, phrases: Sequence[Phrase], remembered: set[int], near: list[int]
) -> Iterator[PossibleLink]:
    speakers = [j for j in near if sieves.quotes_speaker(phrase, phrases[j])]
    for j in sorted({*remembered, *speakers}, reverse=True):
        other = phrases[j]
        pair = f"{phrase.pronoun}>{category(other)}"
        voice = "unknown" if not phrase.speaker else phrase.speaker == other.speaker
        quoting = f"{bool(phrase.quote)} {bool(other.quote)} {phrase.quote == other.quote}"
        gap = bucket(phrase.sentence - other.sentence)
        features = [
            f"{pair} speaker {voice}",
            f"{pair} speaker {voice} gap {gap}",
            f"{pair} quotes {quoting}",
            f"{pair} {voice} verb {phrase.head.head.lower_}",
            f"{pair} {voice} earlier verb {other.head.head.lower_}",
        ]
        yield PossibleLink(j, ["discourse"] * sieves.discourse(phrase, other), features)


def _pronoun_links(
    text: Text, phrase: Phrase, phrases: Sequence[Phrase], remembered: set[int], near: list[int]
) -> Iterator[PossibleLink]:
    agreeing: dict[int, list[int]] = defaultdict(list)
    for j in near:
        if sieves.may_antecede(phrases[j], phrase):
            agreeing[phrases[j].head.i].append(j)
    ranked = [j for head in by_salience(text, phrase.head.i, agreeing) for j in agreeing[head]]
    ranked = ranked[:PRONOUN_CANDIDATES]
    distant = sorted(remembered - set(near), reverse=True)[:2]
    own, head = category(phrase), phrase.head
    neutral = phrase.word in ("it", "its")
    for rank, j in enumerate(ranked + distant):
        other = phrases[j]
        theirs, gap = category(other), bucket(phrase.sentence - other.sentence)
        features = [
            f"{own}>{theirs}",
            f"{own}>{theirs} gap {min(gap, 3)}",
            f"{phrase.word} gap {gap}",
            f"{own} gender {other.traits.gender} {other.traits.number} {other.traits.kind}",
            f"{own} entity {other.head.ent_type_}",
            f"{own} role {other.head.dep_}",
            f"pronoun roles {head.dep_} {other.head.dep_} {gap == 0}",
            f"pronoun words {bucket((phrase.start - other.end) // 3)} {head.dep_ == 'poss'}",
            f"pronoun above {other.head.head.is_ancestor(head)} {other.head.dep_} {head.dep_}",
            f"pronoun voice {phrase.speaker == other.speaker} {phrase.quote == other.quote}",
            f"pronoun verb {head.head.lemma == other.head.head.lemma} {other.contains(phrase)}",
            f"{own} head {other.stem}",
            f"{own} governor {head.head.lower_}",
            f"{own} next {text.lower[phrase.end : phrase.end + 1]}",
            f"{own} previous {text.lower[phrase.start - 1 : phrase.start]}",
            f"pronoun antecedent width {bucket(other.end - other.start)} {other.coordinated}",
        ]
        if not neutral:  # theirs is the salience feature
            features.append(f"{own} rank {bucket(rank)}")
        fired = []
        if rank == 0 and ranked and phrase.pronoun not in ("this", "these"):
            fired.append(sieves.pronoun_sieve(phrase))
        if sieves.discourse(phrase, other):
            fired.append("discourse")
        yield PossibleLink(j, fired, features)


def _nominal_links(
    phrase: Phrase,
    phrases: Sequence[Phrase],
    remembered: set[int],
    near: list[int],
    lexicon: Lexicon,
) -> Iterator[PossibleLink]:
    related = lexicon.related.get(phrase.stem, ())
    described = phrase.opening in ("the", "this") and len(phrase.content) == 1
    for j in near:
        other = phrases[j]
        person = phrase.traits.gender not in (Gender.UNKNOWN, Gender.NEUTER)
        kinds_fit = other.name and other.traits.gender != Gender.NEUTER if person else False
        if sieves.quotes_speaker(other, phrase) or (
            described and (other.stem in related or kinds_fit)
        ):
            remembered.add(j)
    own, head = category(phrase), phrase.head
    links = []
    for rank, j in enumerate(sorted(remembered, reverse=True)):
        other = phrases[j]
        if other.pronoun:
            fired = ["discourse"] * sieves.discourse(phrase, other)
        else:
            fired = sieves.nominal_sieves(phrase, other, lexicon)
        match = _match(phrase, other)
        theirs, gap = category(other), bucket(phrase.sentence - other.sentence)
        mine_only, theirs_only = phrase.content - other.content, other.content - phrase.content
        group = (
            own if own == "name" else "definite" if own in ("the", "this", "possessed") else "other"
        )
        features = [
            f"{own} match {match}",
            f"{own}>{theirs} match {min(match, 3)}",
            f"{group} gap {gap}",
            f"{group} order {bucket(rank)}",
            f"{group} extra {min(len(mine_only), 3)} {min(len(theirs_only), 3)} {match < 4}",
            f"{group} modifiers {phrase.modifiers <= other.modifiers}"
            f" {other.modifiers <= phrase.modifiers}",
            f"{group} role {head.dep_}",
            f"{group} earlier role {other.head.dep_}",
            f"{group} width {bucket(phrase.end - phrase.start)} {match == 0}",
            f"{group} earlier width {bucket(other.end - other.start)} {match == 0}",
            f"{group} entities {head.ent_type_} {other.head.ent_type_} {match < 4}",
            f"{group} numbers {phrase.traits.number} {other.traits.number}",
            f"{group} nested {other.contains(phrase)}",
            f"{group} coordination {phrase.coordinated} {other.coordinated}",
            f"{group} genders {genders_agree(phrase.traits.gender, other.traits.gender)}",
            f"nominal head {phrase.stem}",
            f"nominal first {phrase.text[0]}",
        ]
        links.append((match, PossibleLink(j, fired, features)))
    return (link for _, link in sorted(links, key=lambda pair: pair[0]))


def _match(phrase: Phrase, other: Phrase) -> int:
    """How alike two phrases are, from 0 for the same text."""
    same_head = phrase.word == other.word
    levels = (
        phrase.text == other.text,
        same_head and phrase.up_to_head == other.up_to_head,
        same_head and phrase.modifiers <= other.modifiers,
        same_head,
        bool(phrase.name) and set(phrase.name) <= set(other.name),
        phrase.stem == other.stem,
        phrase.traits.kind == other.traits.kind == Kind.NAME,
        True,
    )
    return levels.index(True)
