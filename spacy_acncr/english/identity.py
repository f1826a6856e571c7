"""Facts that keep two people apart however well their mentions score: Mr. and Mrs. Bennet.

Pair scores see one antecedent at a time, so in a long text one wrong pronoun can lead a
whole name into another's cluster. These checks look at the cluster.
"""

from collections import Counter
from collections.abc import Callable, Container
from functools import cache
from typing import NamedTuple

from spacy.tokens import Doc, Span

from . import lexicon as words
from .agreement import Kind, Traits, lemma, name_tokens
from .lexicon import Gender, Number

_STATUSES = ("mr", "mrs", "miss")
_SETTLED = 8
"""A name that is in one cluster this often has its home there."""


class Name(NamedTuple):
    title: str
    parts: tuple[str, ...]


class Identity(NamedTuple):
    """Only what the words make certain."""

    gender: Gender = Gender.UNKNOWN
    number: Number = Number.UNKNOWN
    """SINGULAR for one person, PLURAL for a plural noun."""
    name: Name | None = None


_UNKNOWN = Identity()


def personal_names(doc: Doc) -> set[str]:
    """Words that end a person's name more than once. The tagger misses them elsewhere."""
    counts = Counter(entity[-1].text for entity in doc.ents if entity.label_ == "PERSON")
    return {word for word, count in counts.items() if count > 1}


def identify(span: Span, head_index: int, traits: Traits, people: Container[str] = ()) -> Identity:
    head = span.doc[head_index]
    named = head.ent_type_ == "PERSON" or head.text in people
    if any(token.lower_ in ("and", "&") for token in span):
        joined = head.i + 1 < span.end and head.nbor().lower_ == "and"
        return Identity(number=Number.PLURAL) if named and joined else _UNKNOWN
    gendered = traits.gender in (Gender.MALE, Gender.FEMALE)
    if traits.kind == Kind.NAME:
        tokens = [token for token in name_tokens(head) if token.i >= span.start]
        titles = [token.lower_ for token in tokens if token.lower_ in words.TITLES]
        parts = tuple(token.lower_ for token in tokens if token.lower_ not in words.TITLES)
        person = titles or gendered or named
        if not (person and parts) or traits.number == Number.PLURAL:
            return Identity()
        titled = gendered and bool(set(titles) & (words.MALE_TITLES | words.FEMALE_TITLES))
        status = next((s for s in _STATUSES if s in titles or f"{s}." in titles), "")
        number = Number.SINGULAR if titles or gendered else Number.UNKNOWN
        return Identity(traits.gender if titled else Gender.UNKNOWN, number, Name(status, parts))
    if traits.kind == Kind.NOUN and traits.number == Number.PLURAL:
        return Identity(number=Number.PLURAL)
    if gendered and (traits.kind == Kind.PRONOUN or traits.number == Number.SINGULAR):
        return Identity(traits.gender, Number.SINGULAR)
    one = traits.number == Number.SINGULAR and lemma(head) in words.PERSON_NOUNS
    return Identity(number=Number.SINGULAR if one else Number.UNKNOWN)


class Identities:
    """Keeps the identities of each cluster, which is named by its first mention.

    With `homes`, a personal name that has settled in a cluster stays there.
    """

    def __init__(self, identity_of: Callable[[int], Identity], *, homes: bool = False) -> None:
        self._keeps_homes = homes
        self._homes: dict[Identity, int] = {}
        self._identity = cache(identity_of)
        self._clusters: dict[int, Counter[Identity]] = {}

    def _of(self, cluster: int) -> Counter[Identity]:
        if cluster not in self._clusters:
            self._clusters[cluster] = Counter([self._identity(cluster)])
        return self._clusters[cluster]

    def add(self, mention: int, cluster: int) -> None:
        own, members = self._identity(mention), self._of(cluster)
        members[own] += 1
        if self._keeps_homes and own.name and members[own] >= _SETTLED:
            self._homes[own] = mention

    def demands(self, mention: int) -> int | None:
        """The last mention of this one's name in its home, if it has one."""
        return self._homes.get(self._identity(mention)) if self._homes else None

    def forbids(self, mention: int, cluster: int) -> bool:
        own = self._identity(mention)
        if own == _UNKNOWN:
            return False
        members = self._of(cluster)
        for aspect, value in enumerate(own[:2]):
            votes = (
                n if other[aspect] == value else -n for other, n in members.items() if other[aspect]
            )
            if value and sum(votes) < 0:
                return True
        names = [other.name for other in members if other.name]
        if own.name is None or not names:
            return False
        return any(_relatives(own.name, name) for name in names) or not any(
            _alike(own.name, name) for name in names
        )


def _alike(a: Name, b: Name) -> bool:
    """Whether they share a word, or one has a short form of the other's: Liz, Elizabeth."""
    return any(
        x[:3] in y or y[:3] in x
        for x in a.parts
        for y in b.parts
        if x == y or min(len(x), len(y)) > 2
    )


def _relatives(a: Name, b: Name) -> bool:
    if a.title and b.title and a.title != b.title:
        return True
    surname = len(a.parts) > 1 and len(b.parts) > 1 and a.parts[-1] == b.parts[-1]
    return surname and not {part[0] for part in a.parts[:-1]} & {part[0] for part in b.parts[:-1]}
