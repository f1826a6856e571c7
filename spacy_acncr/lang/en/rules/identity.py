"""Facts that keep two people apart however well their mentions score: Mr. and Mrs. Bennet.

Pair scores see one antecedent at a time, so in a long text one wrong pronoun can lead a
whole name into another's cluster. These checks look at the cluster.
"""

from collections import Counter
from typing import NamedTuple

from spacy.tokens import Span

from ...traits import Gender, Kind, Number, Traits
from .. import lexicon
from ..agreement import lemma, name_tokens
from ..names import (
    SURNAMES_TOO,
    gender_of,
    is_nickname,
    is_office,
    same_given_name,
    split_name,
    status_of,
)


class Name(NamedTuple):
    title: str
    words: tuple[str, ...]
    personal: bool = True


class Identity(NamedTuple):
    """Only what the words make certain."""

    gender: Gender = Gender.UNKNOWN
    number: Number = Number.UNKNOWN
    """SINGULAR for one person, PLURAL for a plural noun."""
    name: Name | None = None


UNKNOWN = Identity()
_PLACES = ("GPE", "LOC", "FAC", "NORP")


def identify(span: Span, head_index: int, traits: Traits, in_cast: bool = False) -> Identity:
    head = span.doc[head_index]
    named = head.ent_type_ == "PERSON" or in_cast
    if any(token.lower_ in ("and", "&") for token in span):
        joined = head.i + 1 < span.end and head.nbor().lower_ == "and"
        return Identity(number=Number.PLURAL) if named and joined else UNKNOWN
    gendered = traits.gender in (Gender.MALE, Gender.FEMALE)
    if traits.kind == Kind.NAME:
        titles, words = split_name([t.lower_ for t in name_tokens(head) if t.i >= span.start])
        if is_office(words) and not (titles and words[-1] in SURNAMES_TOO):
            return Identity(gender_of(titles))
        if head.ent_type_ in _PLACES and not (titles or in_cast):
            return UNKNOWN  # Great Britain, the United Kingdom
        if not (titles or gendered or named) or traits.number == Number.PLURAL:
            whole = len(words) > 1 and span[-1].lower_ in (words[-1], "'s", "’s")
            return Identity(name=Name("", tuple(words), personal=False)) if whole else UNKNOWN
        number = Number.SINGULAR if titles or gendered else Number.UNKNOWN
        return Identity(gender_of(titles), number, Name(status_of(titles), tuple(words)))
    if traits.kind == Kind.NOUN and traits.number == Number.PLURAL:
        return UNKNOWN if head.is_title else Identity(number=Number.PLURAL)  # Chalmers
    if gendered and (traits.kind == Kind.PRONOUN or traits.number == Number.SINGULAR):
        return Identity(traits.gender, Number.SINGULAR)
    one = traits.number == Number.SINGULAR and lemma(head) in lexicon.PERSON_NOUNS
    return Identity(number=Number.SINGULAR if one else Number.UNKNOWN)


def clashes(own: Identity, members: Counter[Identity]) -> bool:
    """Whether a mention cannot be one with these. Gender and number go by the majority."""
    for aspect, value in enumerate(own[:2]):
        votes = (
            n if other[aspect] == value else -n for other, n in members.items() if other[aspect]
        )
        if value and sum(votes) < 0:
            return True
    names = [other.name for other in members if other.name]
    if own.name is None:
        return False
    # A thing has nicknames and acronyms, so only its names of several words are compared.
    names = [
        n
        for n in names
        if (n.personal and own.name.personal) or min(len(n.words), len(own.name.words)) > 1
    ]
    if not names:
        return False
    return any(_relatives(own.name, name) for name in names) or not any(
        _alike(own.name, name) for name in names
    )


def _alike(a: Name, b: Name) -> bool:
    """Whether they share a word, or one has a short form of the other's: Liz, Elizabeth."""
    return any(
        x[:3] in y or y[:3] in x or is_nickname(x, y)
        for x in a.words
        for y in b.words
        if x == y or min(len(x), len(y)) > 2
    )


def _relatives(a: Name, b: Name) -> bool:
    if a.title and b.title and a.title != b.title:
        return True
    surname = len(a.words) > 1 and len(b.words) > 1 and a.words[-1] == b.words[-1]
    pairs = ((x, y) for x in a.words[:-1] for y in b.words[:-1])
    return surname and not any(same_given_name(x, y) or _respelt(x, y) for x, y in pairs)


def _respelt(a: str, b: str) -> bool:
    """Mohamed and Mohammed, but not Dan and Dana, or Mario and Maria."""
    return a[:3] == b[:3] and a[-1] == b[-1]
