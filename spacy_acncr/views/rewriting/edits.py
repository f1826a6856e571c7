"""From the proposals that pass to the edits of a passage."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from spacy.tokens import Span

from ..referent import Referent
from .page import Page
from .proposals import Proposal, Proposer
from .wording import Lookup, Wording


class Edit(NamedTuple):
    """`doc.text[start:end]` becomes `text`, which is `resolved[new_start:new_end]`."""

    start: int
    end: int
    text: str
    new_start: int
    new_end: int
    cluster: int
    confidence: float
    """The chance that it keeps the meaning."""


class Options(NamedTuple):
    nouns: bool
    parts: bool
    gloss: bool
    min_confidence: float


Plurals = Mapping[int, tuple[int, list[Referent]]]
"""By the word of each pronoun with several antecedents: its own cluster's number, and theirs."""


class Rewriter:
    def __init__(self, page: Page, lookup: Lookup, plurals: Plurals, options: Options) -> None:
        self._page, self._lookup, self._plurals, self._options = page, lookup, plurals, options
        wording = Wording(page, lookup, options.min_confidence)
        self._proposer = Proposer(page, wording, nouns=options.nouns, gloss=options.gloss)

    def _steps(self, words: Span) -> list[tuple[int, Referent | None, int]]:
        """In text order. Without a referent, it is a pronoun with several antecedents."""
        mentions = [(r.mentions[i].start, r, i) for r, i in self._lookup(words.start, words.end)]
        plurals = [(i, None, 0) for i in range(words.start, words.end) if i in self._plurals]
        return sorted([*plurals, *mentions], key=lambda step: step[0])

    def _proposal(self, place: int, referent: Referent | None, position: int) -> Proposal | None:
        """None if there is none, or if it would touch what is no prose."""
        if referent is not None:
            found = self._proposer.of_mention(referent, position)
        else:
            pronoun = self._page.text.doc[place : place + 1]
            found = self._proposer.of_parts(*self._plurals[place], pronoun)
        return found if found and all(self._page.may_edit(*c) for c in found.changes) else None

    def proposals(self, words: Span) -> list[Proposal]:
        """Whatever their vetoes and confidences."""
        return list(filter(None, (self._proposal(*step) for step in self._steps(words))))

    def _passes(self, proposal: Proposal) -> bool:
        """A confidence that was lost is NaN, and passes only if none is asked for."""
        confidence, least = proposal.confidence, self._options.min_confidence
        return not proposal.veto and (confidence >= least or not least)

    def edits(self, start: int, end: int, protect: Iterable[Span]) -> list[Edit]:
        """Every one within these characters."""
        words, taken = self._page.text.between(start, end), {t.i for span in protect for t in span}
        return self._placed(filter(self._passes, self.proposals(words)), start, words, taken)

    def fewest_edits(self, start: int, end: int) -> list[Edit]:
        """Those that name each entity once within these characters."""
        words, made, named, covered = self._page.text.between(start, end), [], set(), -1
        for place, referent, position in self._steps(words):
            meant = self._plurals[place][1] if referent is None else [referent]
            own = referent and referent.cut_down(position)
            edge = own.mention.end if own else place
            wanted = [r for r in meant if r.number not in named and not _shown(r, words, edge)]
            meaning = referent and referent.naming
            if own and meaning and (own.is_name or not meaning.is_name):
                named.add(meant[0].number)
                continue
            proposal = wanted and place >= covered and self._proposal(place, referent, position)
            if proposal and self._passes(proposal):
                made.append(proposal)
                named |= {r.number for r in meant} - {0}
                covered = proposal.changes[0].end
        return self._placed(made, start, words, set())

    def _placed(
        self, proposals: Iterable[Proposal], start: int, words: Span, taken: set[int]
    ) -> list[Edit]:
        changes = []
        for proposal in proposals:
            touched = {i for a, b, _ in proposal.changes for i in range(min(a, b - 1), b)}
            if taken.isdisjoint(touched):
                taken |= touched
                inside = (
                    c for c in proposal.changes if words.start <= c.start and c.end <= words.end
                )
                changes += [(change, proposal.cluster, proposal.confidence) for change in inside]
        edits, shift = [], -start
        for change, number, confidence in sorted(changes):
            first, last, text = self._page.written(*change)
            edits.append(
                Edit(
                    first, last, text, first + shift, first + shift + len(text), number, confidence
                )
            )
            shift += len(text) - (last - first)
        return edits


def _shown(referent: Referent, words: Span, before: int) -> bool:
    """Whether the passage has the entity's name before this word, in a mention or not."""
    if (naming := referent.naming) is None or words.start <= naming.head.i < before:
        return True
    return naming.is_name and naming.head.text in referent.text.words[words.start : before]


def apply(text: str, offset: int, edits: Iterable[Edit]) -> str:
    """Edit a text that starts at `offset` in its Doc."""
    parts, done = [], 0
    for edit in edits:
        parts += [text[done : edit.start - offset], edit.text]
        done = edit.end - offset
    return "".join([*parts, text[done:]])
