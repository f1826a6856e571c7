"""Features of cluster pairs, kept up to date as the adaptive resolver joins clusters.

As in the sieves, only the first mention of a cluster looks for an antecedent. A pair's
features come from that mention's possible links into the earlier cluster.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..lang.en.english import English
from ..lang.en.neutral import NeutralPronouns
from ..lang.traits import Gender, Kind
from ..text.entities import Entities
from ..text.text import Text
from .clustering import Pair
from .links import PossibleLink, bucket, category, possible_links
from .phrases import Phrase
from .sieves import SIEVES


class _Summary(NamedTuple):
    """What is asked of a whole cluster. It changes only a few times as a cluster grows."""

    size: int
    genders: frozenset[int]
    numbers: frozenset[int]
    voices: frozenset[tuple[str | None, int]]
    name: tuple[str, ...]
    noun: int | None
    """The head of the first mention that is not a pronoun."""


class ClusterPairs:
    def __init__(
        self,
        entities: Entities,
        text: Text,
        phrases: Sequence[Phrase],
        lang: English,
        *,
        salience: bool = True,
        compatibility: bool = True,
    ) -> None:
        self.entities = entities
        self._phrases = phrases
        self._salience, self._compatibility = salience, compatibility
        self._summaries = {i: _summarise(phrase) for i, phrase in enumerate(phrases)}
        pronouns = NeutralPronouns(text, lang.lexicon, lang.lm)
        self._neutral = {
            i: pronouns.at(p.head.i) for i, p in enumerate(phrases) if p.pronoun == "it"
        }
        # By earlier cluster, then by later cluster: the links, each with its place in the list.
        self._links: dict[int, dict[int, list[tuple[int, PossibleLink]]]] = {
            i: {} for i in range(len(phrases))
        }
        self._earlier: dict[int, set[int]] = {}
        for i, links in enumerate(possible_links(text, phrases, lang.lexicon)):
            self._earlier[i] = {link.antecedent for link in links}
            for place, link in enumerate(links):
                self._links[link.antecedent][i] = [(place, link)]

    def pairs(self) -> Iterator[Pair]:
        return ((first, later) for first, links in self._links.items() for later in links)

    def __contains__(self, pair: Pair) -> bool:
        return pair[1] in self._links.get(pair[0], ())

    def join(self, pair: Pair) -> set[Pair]:
        first, second = pair
        self.entities.merge(first, second)
        for earlier in self._earlier.pop(second):
            del self._links[earlier][second]
        changed = set()
        for later, links in self._links.pop(second).items():
            self._links[first][later] = sorted(self._links[first].get(later, []) + links)
            self._earlier[later].remove(second)
            self._earlier[later].add(first)
            changed.add((first, later))
        old, other = self._summaries[first], self._summaries.pop(second)
        self._summaries[first] = new = _Summary(
            min(bucket(len(self.entities.members(first)) - 1), 6),
            old.genders | other.genders,
            old.numbers | other.numbers,
            old.voices | other.voices,
            old.name or other.name,
            other.noun if old.noun is None else old.noun,
        )
        if new != old:
            changed |= {(first, later) for later in self._links[first]}
            changed |= {(earlier, first) for earlier in self._earlier[first]}
        return changed

    def features(self, pair: Pair) -> dict[str, float]:
        first, later = pair
        links = [link for _, link in self._links[first][later]]
        theirs, ours = self._summaries[first], self._summaries[later]
        phrase = self._phrases[later]
        own = category(phrase)
        names = [f"sieve {sieve}" for link in links for sieve in link.sieves]
        names += [
            "link",
            f"{own} cluster size {theirs.size}",
            f"{own} own size {min(ours.size, 3)}",
            f"{own} links {min(len(links), 4)}",
            f"{own} cluster has {bool(theirs.name)} {theirs.noun is not None}",
            f"genders {bool(phrase.pronoun)} {_compare(theirs.genders, ours.genders)}",
            f"numbers {bool(phrase.pronoun)} {_compare(theirs.numbers, ours.numbers)}",
            f"voices {own} {_compare(theirs.voices, ours.voices)}",
            f"names {own} {_compare(frozenset(theirs.name), frozenset(ours.name))}",
        ]
        features = dict.fromkeys(names + links[0].features, 1.0)
        if pronoun := self._neutral.get(later):
            # Eq. 3 and 4 take the place of the Boolean sieve.
            features.pop(f"sieve {phrase.word}", None)
            heads = [self._phrases[link.antecedent].head.i for link in links]
            if self._salience:
                features[f"salience {phrase.word}"] = pronoun.salience(heads)
            fit = pronoun.compatibility(heads, theirs.noun) if self._compatibility else None
            if fit is not None:
                features[f"compatibility {phrase.word}"] = fit
        return features

    def precedence(self, pair: Pair) -> float:
        """The deterministic system as a score: by sieve, then in text order. 0 is no link."""
        first, later = pair
        theirs, ours = self._summaries[first], self._summaries[later]
        clash = "none" in (
            _compare(theirs.genders, ours.genders),
            _compare(theirs.voices, ours.voices),
        )
        best = min(
            (
                (SIEVES.index(sieve), place)
                for place, link in self._links[first][later]
                for sieve in link.sieves
                if not clash or sieve in ("exact string", "discourse")
            ),
            default=None,
        )
        if best is None:
            return 0.0
        return len(SIEVES) - best[0] - (later + best[1] / (best[1] + 1)) / (len(self._phrases) + 1)


def _summarise(phrase: Phrase) -> _Summary:
    traits = phrase.traits
    return _Summary(
        size=0,
        genders=frozenset({traits.gender} - {Gender.UNKNOWN, Gender.PERSON}),
        numbers=frozenset({traits.number} - {0}),
        voices=frozenset([(phrase.pronoun, phrase.speaker)] * (traits.person == 1)),
        name=phrase.name,
        noun=None if traits.kind == Kind.PRONOUN else phrase.head.i,
    )


def _compare(a: frozenset, b: frozenset) -> str:
    """How many of their values two clusters share."""
    return "unknown" if not (a and b) else "all" if a == b else "some" if a & b else "none"
