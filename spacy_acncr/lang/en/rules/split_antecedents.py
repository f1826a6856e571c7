"""A "they" with two antecedents: "Orla phoned Fenwick. They agreed on a date."."""

from collections.abc import Iterator

import numpy as np
from spacy.tokens import Token

from ....text.text import Bounds, Text
from ...traits import Gender, Kind, Number, Traits
from ..agreement import pronoun_class, traits_of
from ..lexicon import PRONOUNS, Lexicon
from .by_head import EntitiesByHead
from .cast import Cast

_SUBJECTS = ("nsubj", "nsubjpass")
_MUTUAL = frozenset("marry married meet join merge divorce date partner team wed befriend".split())
_PARTNERS = ("with", "to", "by")
_LONGEST = 80


class SplitAntecedents:
    """Only a subject and an object of one verb, just before, with no plural that could be meant."""

    def __init__(self, text: Text, lexicon: Lexicon, cast: Cast, clusters: EntitiesByHead) -> None:
        self._text, self._lexicon, self._cast, self._clusters = text, lexicon, cast, clusters

    def find(self) -> dict[Bounds, list[Bounds]]:
        text, clusters = self._text, self._clusters
        found: dict[Bounds, list[Bounds]] = {}
        plurals = [i for i, word in enumerate(text.lower) if PRONOUNS.get(word) == "they"]
        for place, i in enumerate(plurals if text.parsed else ()):
            if (i, i + 1) in found or not (pair := self._pair_before(i)):
                continue
            parts = [mention for head in pair if (mention := clusters.at(head.i))]
            own = clusters.alone_at(i)
            if own is None or len(parts) < 2 or clusters.together(*parts):
                continue
            verb = pair[0].head.lemma_ if pair[0].dep_ in _SUBJECTS else pair[0].nbor().lower_
            if not self._is_free(own, parts, mutual=verb in _MUTUAL):
                continue
            # The pronouns that follow it in its cluster, without a gap, are the same two.
            chain = [own]
            for later in plurals[place + 1 : place + 20]:
                mention = later, later + 1
                near = text.segments[later] - text.segments[chain[-1][0]] <= 1
                if not (near and mention in clusters.heads and clusters.together(mention, own)):
                    break
                chain.append(mention)
            clusters.detach(own)
            for mention in chain[1:]:
                clusters.move(mention, own, "parts", clusters.confidence(mention))
            found |= dict.fromkeys(chain, sorted(parts))
        return found

    def _is_free(self, own: Bounds, parts: list[Bounds], *, mutual: bool) -> bool:
        """Whether the linker has no better antecedent than the pair."""
        clusters = self._clusters
        if not any(mention < own for mention in clusters.members(own)):
            return True
        if any(clusters.together(own, part) for part in parts):
            # A singular "they" is for a person of no known gender, or a group.
            part = next(part for part in parts if clusters.together(own, part))
            gendered = self._traits(clusters.heads[part]).gender in (Gender.MALE, Gender.FEMALE)
            return mutual or gendered or self._text.lower[own[0]] == "they"
        return mutual or clusters.confidence(own) < 0.5

    def _traits(self, head: int) -> Traits:
        return traits_of(self._text.doc[head], self._lexicon)

    def _pair_before(self, pronoun: int) -> tuple[Token, Token] | None:
        text = self._text
        start = int(np.searchsorted(text.segments, text.segments[pronoun] - 1))
        if pronoun - start > _LONGEST or text.quotes[start] != text.quotes[pronoun]:
            return None
        pair = None
        for token in text.doc[start:pronoun]:
            if self._is_plural(token):
                return None
            if token.dep_ in _SUBJECTS and (kind := self._kind(token)):
                others = [t for t in _partners(token.head) if t.i < pronoun and self._kind(t)]
                alike = len(others) == 1 and {kind, self._kind(others[0])} != {"person", "group"}
                if alike and (kind != "group" or token.head.lemma_ in _MUTUAL):
                    pair = token, others[0]
            elif _is_mistaken_verb(token) and self._kind(token.nbor(-1)) and self._kind(token.head):
                pair = token.nbor(-1), token.head
        return pair

    def _is_plural(self, token: Token) -> bool:
        """Whether "they" could mean it. "For years" and "last week" are not meant."""
        if token.ent_type_ in ("DATE", "TIME", "QUANTITY", "MONEY") or token.dep_ == "compound":
            return False
        joined = token.dep_ == "conj" and token.pos_ in ("NOUN", "PROPN", "PRON")
        return joined or self._traits(token.i).number == Number.PLURAL

    def _kind(self, token: Token) -> str | None:
        traits = self._traits(token.i)
        if traits.kind == Kind.PRONOUN:
            return (
                "person" if pronoun_class(token) in ("he", "she") and token.tag_ == "PRP" else None
            )
        if token.i in self._cast.at or traits.gender in (Gender.MALE, Gender.FEMALE, Gender.PERSON):
            # The tagger takes many a firm for a person, and the other way round.
            return (
                "name" if traits.kind == Kind.NAME and traits.gender == Gender.PERSON else "person"
            )
        if traits.kind != Kind.NAME or token.ent_type_ in ("DATE", "WORK_OF_ART"):
            return None
        return "group" if token.head.lemma_ in _MUTUAL or traits.gender else "name"


def _is_mistaken_verb(token: Token) -> bool:
    """Between two names, parsers often take a past tense for an adjective."""
    verbless = token.dep_ == "amod" and token.head.dep_ == "ROOT" and token.head.pos_ == "PROPN"
    return verbless and token.i > 0 and token.text.endswith("ed") and token.nbor(-1).is_title


def _partners(verb: Token) -> Iterator[Token]:
    for child in verb.rights:
        if child.dep_ in ("dobj", "dative") and child.pos_ != "ADP":
            yield child
        elif child.lower_ in _PARTNERS:
            yield from (token for token in child.rights if token.dep_ == "pobj")
