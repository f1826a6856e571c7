"""What the rules know of one text: its people, and who speaks to whom."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ....text.clusters import Prediction, Speech
from ....text.entities import Entities
from ....text.text import Bounds, Text, speaker_numbers
from ...base import Discourse, Lang, LinkRules
from ...constraints import Constraints
from ..agreement import pronoun_class
from ..lexicon import Lexicon
from ..names import split_name
from .attribution import Attribution
from .by_head import EntitiesByHead
from .cast import Cast, NameUse
from .links import EnglishLinkRules
from .split_antecedents import SplitAntecedents
from .utterances import Utterance, UtteranceFinder

Participant = tuple[str, int]
"""The rule that knows a person, and their number there."""
_LAST_NAMED = 0.6
"""The confidence that a name which fits several people means the one who was last named."""


class EnglishDiscourse(Discourse):
    def __init__(self, text: Text, lang: Lang, lexicon: Lexicon, constraints: Constraints) -> None:
        self.text, self.lang, self.lexicon, self.constraints = text, lang, lexicon, constraints
        self.cast = Cast(text, lexicon)
        self._finder = UtteranceFinder(text, lexicon, self.cast)
        self._speakers = int(text.speakers.max(initial=0))

    @cached_property
    def utterances(self) -> list[Utterance]:
        return self._finder.utterances() if self.constraints.quotations else []

    @cached_property
    def quoted(self) -> set[int]:
        """The tokens that are an "I" or a "you" in someone's quoted words."""
        numbers = [number for utterance in self.utterances for number in utterance.quotes]
        tokens = np.flatnonzero(np.isin(self.text.quotes, numbers)).tolist()
        return {i for i in tokens if pronoun_class(self.text.doc[i]) in ("i", "you")}

    @cached_property
    def _narrated(self) -> bool:
        """Whether there is an "I said", and so one narrator."""
        tags = (u.tag.speaker for u in self.utterances if u.tag and not u.depth)
        return any(self.text.lower[speaker] == "i" for speaker in tags)

    @cached_property
    def _labelled(self) -> dict[tuple[str, ...], int]:
        """The speakers of a transcript, by each form of their name that no other shares."""
        found: dict[tuple[str, ...], int] = {}
        for label, number in speaker_numbers(self.text.turns).items():
            parts = split_name(label.split())[1]
            for form in {tuple(parts), tuple(parts[:1]), tuple(parts[-1:])}:
                found[form] = 0 if form in found else number
        return found

    @cached_property
    def _addressed(self) -> dict[int, int]:
        """The speaker whom a paragraph of a transcript calls by name."""
        text, found = self.text, {}
        edges = [0, *text.breaks, len(text)] if text.turns else [0]
        for paragraph, (start, end) in enumerate(pairwise(edges)):
            heads = self._finder.vocatives(start, end, 0)
            called = {self._labelled.get((text.lower[head],), 0) for head in heads}
            if len(called) == 1 and called != {text.speakers[start]}:
                found[paragraph] = called.pop()
        return found

    def participant_of_pronoun(self, token: int, pronoun: str) -> Participant | None:
        text = self.text
        if pronoun not in ("i", "you") or text.quotes[token] or not self.constraints.speakers:
            return None
        speaker = int(text.speakers[token])
        if not speaker:
            return ("speakers", 0) if pronoun == "i" and self._narrated else None
        if pronoun == "you":
            called = self._addressed.get(int(text.paragraphs[token]), 0)
            speaker = called or (3 - speaker if self._speakers <= 2 else 0)
        return ("speakers", speaker) if speaker else None

    def participant_of_name(self, naming: NameUse) -> Participant | None:
        parts = split_name(self.text.lower[slice(*naming.bounds)])[1]
        if speaker := self._labelled.get(tuple(parts)):
            return "speakers", speaker
        certain = self.constraints.cast and len(naming.characters) == 1
        return ("cast", naming.characters[0]) if certain else None

    def link_rules(
        self,
        entities: Entities,
        heads: Sequence[int],
        likely: Sequence[bool],
        threshold: float = 0.0,
    ) -> LinkRules:
        return EnglishLinkRules(self, entities, heads, likely, threshold)

    def settle(self, entities: Entities, threshold: float, *, closed: bool) -> Prediction:
        text, cast = self.text, self.cast
        clusters = EntitiesByHead(entities, text, self.lang, cast, closed=closed)
        if self.constraints.cast and threshold < _LAST_NAMED:
            self._place_shared_names(clusters)
        speakers = Attribution(text, cast, self._finder, self.utterances, clusters).link(threshold)
        parts = (
            SplitAntecedents(text, self.lexicon, cast, clusters).find()
            if self.constraints.parts
            else {}
        )
        quotes = [Speech(q[:2], speakers.get(n)) for n, q in enumerate(text.quotations, 1)]
        voices = self._voices(clusters) if text.turns else {}
        return replace(entities.prediction(), quotes=quotes, parts=parts, voices=voices)

    def _place_shared_names(self, clusters: EntitiesByHead) -> None:
        """A name that fits several people, and that the linker gave to none, is the last named."""
        last: dict[int, Bounds] = {}
        names = [
            (mention, naming.characters)
            for mention, head in sorted(clusters.heads.items())
            if (naming := self.cast.at.get(head)) and "and" not in self.text.lower[slice(*mention)]
        ]
        placed = {clusters.of(mention) for mention, people in names if len(people) == 1}
        for mention, people in names:
            if len(people) == 1:
                last[people[0]] = mention
            elif clusters.of(mention) not in placed:
                known = [last[person] for person in people if person in last]
                # In a short text, both were named just now.
                sentences = sorted(int(self.text.segments[start]) for start, _ in known)
                if known and sentences[-2:-1] != sentences[-1:]:
                    clusters.merge(mention, max(known), "cast", _LAST_NAMED)
                    placed.add(clusters.of(mention))

    def _voices(self, clusters: EntitiesByHead) -> dict[int, Bounds]:
        """A mention of each speaker of a transcript who has one."""
        found: dict[int, Bounds] = {}
        for mention, head in sorted(clusters.heads.items()):
            pronoun, participant = pronoun_class(self.text.doc[head]), None
            if pronoun and mention[1] - mention[0] == 1:
                participant = self.participant_of_pronoun(head, pronoun)
            elif (naming := self.cast.at.get(head)) and naming.bounds == mention:
                participant = self.participant_of_name(naming)
            if participant and participant[0] == "speakers":
                found.setdefault(participant[1], mention)
        return found
