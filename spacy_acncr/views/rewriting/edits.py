"""The edits that replace mentions by their cluster's main mention."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from ...english.agreement import pronoun_class
from ...english.lexicon import FUNCTION_WORDS
from . import grammar
from .naming import POSSESSIVE_ENDINGS, Naming, choose, cut_down, pronoun_classes, starts_sentence

_REPLACED = frozenset("he him his she her hers it its they them their theirs".split())
_MAX_NESTING = 3


class Edit(NamedTuple):
    """`doc.text[start:end]` becomes `text`, which is `resolved[new_start:new_end]`."""

    start: int
    end: int
    text: str
    new_start: int
    new_end: int
    cluster: int


class Referent:
    """A cluster's mentions and confidences, and what rewriting needs to know of them."""

    def __init__(
        self, number: int, mentions: Sequence[Span], scores: Sequence[float] | None
    ) -> None:
        self.number = number
        self.mentions = mentions
        fits = scores is not None and len(scores) == len(mentions)
        self.scores = list(scores) if scores is not None and fits else [1.0] * len(mentions)

    @cached_property
    def naming(self) -> Naming | None:
        return choose(sorted(self.mentions, key=lambda span: (span.start, -span.end)))

    @cached_property
    def pronouns(self) -> set[str]:
        return pronoun_classes(self.mentions)

    @cached_property
    def heads(self) -> set[int]:
        return {mention.root.i for mention in self.mentions if len(mention)}

    def confidence(self, position: int) -> float:
        """A first mention has no link of its own: it depends on that of the second."""
        return self.scores[position or min(1, len(self.scores) - 1)]


class _Change(NamedTuple):
    start: int
    end: int
    """Tokens."""
    text: str


Lookup = Callable[[int, int], Iterable[tuple[Referent, int]]]
"""The mentions within a range of tokens, in text order: each an entity and a place in it."""


class Rewriter:
    def __init__(
        self, doc: Doc, lookup: Lookup, apostrophe: str, *, nouns: bool, min_confidence: float
    ) -> None:
        self._doc = doc
        self._lookup = lookup
        self._apostrophe = apostrophe
        self._nouns = nouns
        self._min_confidence = min_confidence

    def edits(self, span: Span, protect: Iterable[Span]) -> list[Edit]:
        taken = {i for protected in protect for i in range(protected.start, protected.end)}
        changes = []
        for entity, position in self._lookup(span.start, span.end):
            # A pronoun and its verbs change together or not at all.
            group = self._changes(entity, position)
            touched = {i for change in group for i in range(change.start, change.end)}
            if taken.isdisjoint(touched):
                taken |= touched
                inside = (c for c in group if span.start <= c.start and c.end <= span.end)
                changes += [(change, entity.number) for change in inside]
        edits, shift = [], -span.start_char
        for change, number in sorted(changes):
            old = self._doc[change.start : change.end]
            if old.text != change.text:
                start = old.start_char + shift
                edits.append(
                    Edit(
                        old.start_char,
                        old.end_char,
                        change.text,
                        start,
                        start + len(change.text),
                        number,
                    )
                )
                shift += len(change.text) - len(old.text)
        return edits

    def _changes(self, entity: Referent, position: int) -> list[_Change]:
        mention, naming = entity.mentions[position], entity.naming
        if naming is None or entity.confidence(position) < self._min_confidence:
            return []
        if naming.words[0].i <= mention.start <= naming.words[-1].i:
            return []
        if self._replaces(mention):
            return list(self._pronoun_changes(entity, naming, mention[0]))
        return self._noun_changes(entity, naming, mention) if self._nouns else []

    @staticmethod
    def _replaces(mention: Span) -> bool:
        """Whether it is a third-person pronoun, perhaps with a contraction, that may go."""
        if not len(mention) or mention[0].lower_ not in _REPLACED or not pronoun_class(mention[0]):
            return False
        contracted = len(mention) == 2 and mention[1].text[0] in "'’"
        return (len(mention) == 1 or contracted) and not grammar.is_fixed(mention[0])

    def _pronoun_changes(
        self, entity: Referent, naming: Naming, pronoun: Token
    ) -> Iterator[_Change]:
        text = _in_case_of(pronoun, self._stand_in(entity, pronoun, ()))
        singular = pronoun.lower_ == "they" and not naming.plural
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

    def _noun_changes(self, entity: Referent, naming: Naming, mention: Span) -> list[_Change]:
        own = cut_down(mention, entity.pronouns)
        if own is None or own.mention.start <= naming.words[0].i < own.mention.end:
            return []
        # Swapping a predicate, an apposition or a modifier gives "Ana is Ana" and the like.
        if mention.root.dep_ in ("attr", "appos", "oprd", "compound", "nmod"):
            return []
        start, end = own.words[0].i, own.words[-1].i + 1
        rest = [token for token in self._doc[end : mention.end] if not token.is_space]
        text = self._phrase(entity, ())
        if rest and rest[0].lower_ in POSSESSIVE_ENDINGS:
            text, end = self._possessive(entity, text), end + 1
        elif rest and not rest[0].is_punct:
            return []  # a name cannot take the clause of "the man who left"
        first = own.words[0]
        return [
            _Change(
                start,
                end,
                _capital(text) if starts_sentence(first) and not first.is_lower else text,
            )
        ]

    def _stand_in(self, entity: Referent, pronoun: Token, within: tuple[int, ...]) -> str:
        text = self._phrase(entity, within)
        return (
            self._possessive(entity, text) if grammar.is_possessive(pronoun, entity.heads) else text
        )

    def _possessive(self, entity: Referent, text: str) -> str:
        assert entity.naming is not None
        if text.endswith(("'s", "’s")):
            return text
        naming = entity.naming
        last = naming._replace(head=naming.words[-1], coordinated=False)
        one_person = last.head == naming.head and bool(entity.pronouns & {"he", "she"})
        bare = text.endswith("s") and last.plural and not one_person
        return text + self._apostrophe + "s" * (not bare)

    def _phrase(self, entity: Referent, within: tuple[int, ...]) -> str:
        """The main mention as it is written mid-sentence, with its own pronouns resolved."""
        naming, within = entity.naming, (*within, entity.number)
        assert naming is not None
        words = naming.words
        inner = {
            other.mentions[position].start: other
            for other, position in self._lookup(words[0].i, words[-1].i + 1)
            if other.number not in within and len(within) <= _MAX_NESTING and other.naming
            if self._replaces(other.mentions[position])
            and other.confidence(position) >= self._min_confidence
        }
        parts = []
        for previous, word in zip([None, *words], words, strict=False):
            if previous is not None and word.idx > previous.idx + len(previous):
                parts.append(
                    " " * (word.text not in (",", *POSSESSIVE_ENDINGS) or word.i == previous.i + 1)
                )
            if word.i in inner:
                parts.append(self._stand_in(inner[word.i], word, within))
            else:
                parts.append(
                    word.lower_ if previous is None and _is_common(word, naming) else word.text
                )
        return "".join(parts)


def _is_common(word: Token, naming: Naming) -> bool:
    """Whether the first word of a phrase owes its capital to its place alone."""
    if word.text == "I" or not (word.is_title and starts_sentence(word)):
        return False
    if word.lower_ in FUNCTION_WORDS:
        return True
    if naming.is_name and (word.i == naming.head.i or not word.tag_ or word.nbor().is_title):
        return False
    if word.i == naming.head.i:
        return True
    if not word.tag_:
        following = word.doc[word.i + 1 : word.i + 2].text
        return following not in (*POSSESSIVE_ENDINGS, "and")
    named = word.ent_type_ not in ("", "CARDINAL", "ORDINAL", "DATE", "TIME", "QUANTITY", "PERCENT")
    return not (word.tag_.startswith("NNP") or named)


def _capital(text: str) -> str:
    """For the start of a sentence. "iPhone" stays as it is."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def _in_case_of(pronoun: Token, text: str) -> str:
    if pronoun.is_upper:
        return text.upper()
    return _capital(text) if pronoun.is_title else text


def apply(text: str, offset: int, edits: Iterable[Edit]) -> str:
    """Edit a text that starts at `offset` in its Doc."""
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start - offset], edit.text]
        done = edit.end - offset
    return "".join([*parts, text[done:]])
