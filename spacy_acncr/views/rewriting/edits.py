"""The edits that replace mentions by their cluster's main mention."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from spacy.tokens import Span, Token

from ...lang.en.agreement import pronoun_class
from ..referent import Referent
from . import grammar, guards
from .naming import cut_down, starts_sentence
from .page import Page
from .trimming import POSSESSIVE_ENDINGS
from .wording import Lookup, Wording, capital, in_case_of

_PARTS = 0.8
"""The confidence of a pronoun's several antecedents."""
_MARKS = re.compile(r"[*\[\]<>|~\\`$]|\b_|_\b|^([#+=-]|\d+[.)])", re.M)
_CODE = re.compile(r"(`+)[^|>]*?\1")


class Edit(NamedTuple):
    """`doc.text[start:end]` becomes `text`, which is `resolved[new_start:new_end]`."""

    start: int
    end: int
    text: str
    new_start: int
    new_end: int
    cluster: int


class Options(NamedTuple):
    nouns: bool
    parts: bool
    min_confidence: float


class _Change(NamedTuple):
    start: int
    end: int
    """Words of the prose."""
    text: str


Plurals = Mapping[int, tuple[int, list[Referent]]]
"""By the word of each pronoun with several antecedents: its own cluster's number, and theirs."""
_Group = tuple[int, list[_Change]]
"""A cluster's number, and changes that are made together or not at all: a pronoun and its verbs."""


class Rewriter:
    def __init__(self, page: Page, lookup: Lookup, plurals: Plurals, options: Options) -> None:
        self._page, self._doc = page, page.text.doc
        self._lookup, self._plurals, self._options = lookup, plurals, options
        self._wording = Wording(page, lookup, options.min_confidence)

    def edits(self, start: int, end: int, protect: Iterable[Span]) -> list[Edit]:
        """Every replacement within these characters."""
        words = self._page.text.between(start, end)
        groups = [self._plural_changes(word) for word in words if word.i in self._plurals]
        for referent, position in self._lookup(words.start, words.end):
            groups.append((referent.number, self._changes(referent, position)))
        return self._placed(groups, start, words, {token.i for span in protect for token in span})

    def fewest_edits(self, start: int, end: int) -> list[Edit]:
        """Those that name each entity once within these characters."""
        words = self._page.text.between(start, end)
        mentions = [(r.mentions[i].start, r, i) for r, i in self._lookup(words.start, words.end)]
        steps: list[tuple[int, Referent | None, int]] = [
            *((word.i, None, 0) for word in words if word.i in self._plurals),
            *mentions,
        ]
        groups: list[_Group] = []
        named: set[int] = set()
        covered = -1
        for place, referent, position in sorted(steps, key=lambda step: step[0]):
            if referent is None:
                number, parts = self._plurals[place]
                unnamed = (
                    p for p in parts if p.number not in named and not _shown(p, words, place)
                )
                if number not in named and any(unnamed):
                    groups.append(self._plural_changes(self._doc[place]))
                    named |= {number, *(part.number for part in parts)} - {0}
                continue
            if referent.number in named or referent.naming is None or place < covered:
                continue
            mention = referent.mentions[position]
            is_pronoun = (
                len(mention) <= 2 and pronoun_class(mention[0]) and pronoun_class(mention.root)
            )
            if is_pronoun:
                stands = _shown(referent, words, place)
            else:
                own = cut_down(mention, referent.pronouns)
                stands = own is not None and (own.is_name or not referent.naming.is_name)
                stands |= _shown(referent, words, mention.end)
            changes = [] if stands else self._changes(referent, position)
            if stands or changes:
                named.add(referent.number)
                groups.append((referent.number, changes))
                covered = changes[0].end if changes else covered
        return self._placed(groups, start, words, set())

    def _placed(self, groups: list[_Group], start: int, words: Span, taken: set[int]) -> list[Edit]:
        changes = []
        for number, group in groups:
            touched = {i for change in group for i in range(change.start, change.end)}
            if taken.isdisjoint(touched) and all(map(self._keeps_markup, group)):
                taken |= touched
                inside = (c for c in group if words.start <= c.start and c.end <= words.end)
                changes += [(change, number) for change in inside]
        edits, shift = [], -start
        for change, number in sorted(changes):
            first, last = self._page.text.characters(change.start, change.end)
            if self._page.text.original[first:last] != change.text:
                new = first + shift
                edits.append(Edit(first, last, change.text, new, new + len(change.text), number))
                shift += len(change.text) - (last - first)
        return edits

    def _keeps_markup(self, change: _Change) -> bool:
        page = self._page
        if "`" in change.text and not (page.marked and page.takes_code(change.start)):
            return False
        old = page.text.original[slice(*page.text.characters(change.start, change.end))]
        has_marks = page.marked and _MARKS.search(_CODE.sub("x", change.text) + "\n" + old)
        return not has_marks and page.may_edit(change.start, change.end)

    def _changes(self, referent: Referent, position: int) -> list[_Change]:
        mention, naming = referent.mentions[position], referent.naming
        if naming is None or referent.confidences[position] < self._options.min_confidence:
            return []
        if naming.words[0].i <= mention.start <= naming.words[-1].i:
            return []
        if not guards.may_copy(self._page, naming, mention):
            return []
        if guards.is_replaceable(mention):
            pronoun = mention[0]
            if not (guards.is_sure(referent, position) and guards.fits(referent, naming, pronoun)):
                return []
            text = in_case_of(pronoun, self._wording.stand_in(referent, pronoun))
            singular = pronoun.lower_ == "they" and not naming.plural
            changes = list(self._pronoun_changes(pronoun, text, singular=singular))
            unchanged = singular and len(changes) == 1 and changes[0].end == pronoun.i + 1
            return [] if unchanged and grammar.may_agree(pronoun) else changes
        return self._noun_changes(referent, mention) if self._options.nouns else []

    def _plural_changes(self, pronoun: Token) -> _Group:
        (number, parts), mention = self._plurals[pronoun.i], self._doc[pronoun.i : pronoun.i + 1]
        copyable = all(p.naming and guards.may_copy(self._page, p.naming, mention) for p in parts)
        if (
            not (copyable and guards.is_replaceable(mention))
            or self._options.min_confidence > _PARTS
        ):
            return number, []
        text = in_case_of(pronoun, self._wording.together(parts, pronoun))
        return number, list(self._pronoun_changes(pronoun, text, singular=False))

    def _pronoun_changes(self, pronoun: Token, text: str, *, singular: bool) -> Iterator[_Change]:
        end = pronoun.i + 1
        while end < len(self._doc) and not self._doc[end - 1].whitespace_:
            clitic = self._doc[end]
            verb = grammar.spell_out(clitic, singular=singular and end == pronoun.i + 1)
            if verb is None:
                break
            text += " " + (verb.upper() if clitic.is_upper else verb)
            end += 1
        yield _Change(pronoun.i, end, text)
        if singular:
            for token, form in grammar.singular_verbs(pronoun):
                yield _Change(token.i, token.i + 1, form)

    def _noun_changes(self, referent: Referent, mention: Span) -> list[_Change]:
        own, naming = cut_down(mention, referent.pronouns), referent.naming
        if own is None or naming is None or mention.start <= naming.words[0].i < mention.end:
            return []
        if not guards.is_replaceable_noun(mention):
            return []
        start, end = own.words[0].i, own.words[-1].i + 1
        rest = list(self._doc[end : mention.end])
        text = self._wording.phrase(referent)
        if rest and rest[0].lower_ in POSSESSIVE_ENDINGS:
            text, end = self._wording.possessive(referent, text), end + 1
        elif rest and not rest[0].is_punct:
            return []  # a name cannot take the clause of "the man who left"
        first = own.words[0]
        opens = starts_sentence(first) and not first.is_lower
        return [_Change(start, end, capital(text) if opens else text)]


def _shown(referent: Referent, words: Span, before: int) -> bool:
    """Whether the passage has the entity's name before this word, in a mention or not."""
    naming = referent.naming
    if naming is None:
        return False
    if words.start <= naming.head.i < before:
        return True
    name = naming.head.text
    return naming.is_name and any(word.text == name for word in words.doc[words.start : before])


def apply(text: str, offset: int, edits: Iterable[Edit]) -> str:
    """Edit a text that starts at `offset` in its Doc."""
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start - offset], edit.text]
        done = edit.end - offset
    return "".join([*parts, text[done:]])
