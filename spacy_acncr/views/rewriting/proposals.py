"""The edit that could be made of each mention, with what speaks against it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Span, Token

from ...lang.en.agreement import pronoun_class
from ...lang.traits import THIRD_PERSON
from ..referent import Referent
from . import gate, grammar, vetoes
from .page import Page
from .phrases import POSSESSIVE_ENDINGS, Naming, starts_sentence
from .wording import Wording, capital, in_case_of

_PARTS = 0.8
"""The confidence of a pronoun's several antecedents."""


class Change(NamedTuple):
    start: int
    end: int
    """Words of the Text. A gloss replaces none, and follows the word before `start`."""
    text: str


class Proposal(NamedTuple):
    cluster: int
    changes: list[Change]
    """They are made together or not at all: a pronoun and its verbs."""
    veto: str | None
    confidence: float
    evidence: gate.Evidence | None = None


class Proposer:
    def __init__(self, page: Page, wording: Wording, *, nouns: bool, gloss: bool) -> None:
        self._page, self._wording, self._nouns, self._gloss = page, wording, nouns, gloss

    def of_mention(self, referent: Referent, position: int) -> Proposal | None:
        mention, naming = referent.mentions[position], referent.naming
        if naming is None or (
            naming.words[0].i < mention.end and mention.start <= naming.words[-1].i
        ):
            return None
        if self._is_pronoun(mention):
            if pronoun_class(mention[0]) not in THIRD_PERSON and not naming.is_name:
                return None
            own, veto = None, None if self._gloss else vetoes.of_pronoun(referent, mention[0])
            changes = list(self._pronoun_changes([referent], mention[0]))
        elif (
            own := referent.cut_down(position) if self._nouns or self._gloss else None
        ) is None or (self._gloss and (own.is_name or not naming.is_name) and not self._nouns):
            return None
        else:
            veto, changes = vetoes.of_description(referent, own), self._noun_changes(referent, own)
            veto = veto if veto == "predicate" or not self._gloss else None
        veto = veto or vetoes.in_any_form(self._page, referent, naming, mention)
        if not changes:
            return None
        confidence, objection, found = gate.judge(referent, position, own)
        veto = veto or (None if self._gloss and objection == "clumsy" else objection)
        return Proposal(referent.number, changes, veto, confidence, found)

    def of_parts(self, number: int, parts: Sequence[Referent], mention: Span) -> Proposal | None:
        namings = [part.naming for part in parts if part.naming]
        if len(namings) < len(parts) or not self._is_pronoun(mention):
            return None
        reasons = [
            vetoes.in_any_form(self._page, *pair, mention)
            for pair in zip(parts, namings, strict=True)
        ]
        reasons += [vetoes.of_pronoun(parts[0], mention[0])] * (not self._gloss)
        changes = list(self._pronoun_changes(parts, mention[0]))
        return Proposal(number, changes, next(filter(None, reasons), None), _PARTS)

    def _is_pronoun(self, mention: Span) -> bool:
        """Whether it is one that may be edited, perhaps with its contraction."""
        kinds = (*THIRD_PERSON, "i", "you") if self._gloss else THIRD_PERSON
        alone = len(mention) == 1 or (len(mention) == 2 and not mention[0].whitespace_)
        return alone and pronoun_class(mention[0]) in kinds and "sel" not in mention[0].lower_

    def _pronoun_changes(self, parts: Sequence[Referent], pronoun: Token) -> Iterator[Change]:
        doc, end, naming = pronoun.doc, pronoun.i + 1, parts[0].naming
        if self._gloss:
            while end < len(doc) and grammar.spell_out(doc[end], singular=False):
                end += 1
            yield Change(end, end, self._wording.together(parts))
            return
        text = in_case_of(pronoun, self._wording.stand_in(parts, pronoun))
        singular = pronoun.lower_ == "they" and len(parts) == 1 and not (naming and naming.plural)
        while end < len(doc) and (
            verb := grammar.spell_out(doc[end], singular=singular and end == pronoun.i + 1)
        ):
            text += " " * verb.isalpha() + (verb.upper() if doc[end].is_upper else verb)
            end += 1
        yield Change(pronoun.i, end, text)
        for token, form in grammar.singular_verbs(pronoun) if singular else ():
            yield Change(token.i, token.i + 1, form)

    def _noun_changes(self, referent: Referent, own: Naming) -> list[Change]:
        first, end, text = own.words[0], own.words[-1].i + 1, self._wording.together([referent])
        naming = referent.naming or own
        new = {word.lower_ for word in naming.words if word.tag_ != "DT"}
        if new <= {word.lower_ for word in own.words}:
            return []  # it would say nothing new
        if self._gloss:
            return [Change(end, end, text)]
        if first.doc[end : min(end + 1, own.mention.end)].text in POSSESSIVE_ENDINGS:
            text, end = self._wording.possessive(referent, text), end + 1
        opens = starts_sentence(first) and not first.is_lower
        return [Change(first.i, end, capital(text) if opens else text)]
