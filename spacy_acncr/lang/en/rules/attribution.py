"""Giving each quotation its speaker, and each quoted "I" and "you" their person.

The sieves follow Muzny et al. (2017): a verb of speech, an action beside the quotation, who was
just addressed, and whose turn it is.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ....text.text import Bounds, Text
from ...traits import Gender
from ..agreement import pronoun_class
from .by_head import EntitiesByHead
from .cast import Cast
from .utterances import Utterance, UtteranceFinder

RULE = "quotations"
CONFIDENCES = {"verb": 0.85, "action": 0.65, "addressed": 0.65, "turn": 0.8, "scene": 0.5}
"""About how often each sieve is right: benchmarks/quotations.py."""
_PAUSE = 150
"""After more tokens of narration, a conversation starts anew."""
_HE_AND_SHE = frozenset("he him his himself she her hers herself".split())
_THE_OTHER = ("the other", "the latter", "the former")
_FEW = 20


class Speaker(NamedTuple):
    mention: Bounds
    sieve: str


class Attribution:
    def __init__(
        self,
        text: Text,
        cast: Cast,
        finder: UtteranceFinder,
        utterances: Sequence[Utterance],
        clusters: EntitiesByHead,
    ) -> None:
        self._text, self._cast, self._finder, self._clusters = text, cast, finder, clusters
        self._turns = [utterance for utterance in utterances if not utterance.depth]
        self._nested = [utterance for utterance in utterances if utterance.depth]
        self._speakers = [self._found(u.tag and u.tag.speaker, "verb") for u in self._turns]

    def _at(self, head: int | None) -> Bounds | None:
        return None if head is None else self._clusters.at(head)

    def _found(self, head: int | None, sieve: str) -> Speaker | None:
        mention = self._at(head)
        return mention and Speaker(mention, sieve)

    def _near(self, turn: int, step: int) -> int | None:
        """The turn so many before or after, if the conversation runs on between them."""
        low, high = sorted((turn, turn + step))
        if low < 0 or high >= len(self._turns):
            return None
        gaps = (b.start - a.end for a, b in pairwise(self._turns[low : high + 1]))
        return turn + step if all(gap <= _PAUSE for gap in gaps) else None

    def _speaker(self, turn: int, step: int = 0) -> Bounds | None:
        other = self._near(turn, step)
        speaker = None if other is None else self._speakers[other]
        return speaker and speaker.mention

    def _called(self, turn: int, step: int = 0) -> Bounds | None:
        """Whom the words of a turn, or those around it, name as its hearer."""
        if (other := self._near(turn, step)) is None:
            return None
        utterance = self._turns[other]
        cue = utterance.tag or utterance.beat
        return self._at(utterance.vocative) or self._at(cue and cue.hearer)

    def _expected(self, turn: int) -> Iterator[Speaker | None]:
        """Who may speak a turn that has no verb of speech, the likeliest first."""
        utterance = self._turns[turn]
        action = self._found(utterance.beat and utterance.beat.speaker, "action")
        yield action
        if self._follows_narration(turn):
            yield self._scene(turn)
        for mention, sieve in (
            (self._called(turn, -1), "addressed"),
            (self._speaker(turn, -2), "turn"),
            (self._called(turn, 1), "addressed"),
            (self._speaker(turn, 2), "turn"),
        ):
            yield mention and Speaker(mention, sieve)

    def _follows_narration(self, turn: int) -> bool:
        """Whether a whole paragraph lies between a turn and the one before it."""
        ends = self._turns[turn].start, self._turns[turn - 1].end - 1 if turn else 0
        return self._text.paragraphs[ends[0]] - self._text.paragraphs[ends[1]] > 1

    def _scene(self, turn: int) -> Speaker | None:
        """The last person to act in the narration before a turn."""
        text, start = self._text, self._turns[turn].start
        low = max(start - _PAUSE, self._turns[turn - 1].end if turn else 0)
        for sentence in sorted(set(text.segments[low:start].tolist()), reverse=True):
            actor = self._finder.actor(i for i in range(low, start) if text.segments[i] == sentence)
            if actor is not None:
                return self._found(actor, "scene")
        return None

    def _may_speak(self, turn: int, speaker: Speaker) -> bool:
        others = [self._at(self._turns[turn].vocative)]
        if speaker.sieve not in ("action", "scene"):
            others += [self._speaker(turn, -1), self._speaker(turn, 1)]
        return not any(self._clusters.together(speaker.mention, other) for other in others)

    def attribute(self) -> list[Speaker | None]:
        """The speaker of each turn that is not within another."""
        self._name_narrator()
        turns = range(len(self._turns))
        for order in (turns, reversed(turns)):
            for turn in order:
                if self._speakers[turn] is None:
                    expected = filter(None, self._expected(turn))
                    self._speakers[turn] = next(
                        (s for s in expected if self._may_speak(turn, s)), None
                    )
                else:
                    self._name_speaker(turn)
        for turn in turns:
            if self._speakers[turn] is None:
                self._speakers[turn] = self._last_resort(turn)
        return self._speakers

    def _last_resort(self, turn: int) -> Speaker | None:
        """The person of the scene, or else the last one who spoke and may speak now."""
        earlier = (self._speaker(turn, step) for step in range(-2, -9, -1))
        options = [self._scene(turn), *(Speaker(m, "scene") for m in earlier if m)]
        neighbours = self._speaker(turn, -1), self._speaker(turn, 1)
        for speaker in filter(None, options):
            repeats = any(self._clusters.together(speaker.mention, m) for m in neighbours)
            if self._may_speak(turn, speaker) and not repeats:
                return speaker
        return None

    def _name_narrator(self) -> None:
        """A narrator's name is the one that others call them by, and the narration never uses."""
        text, cast = self._text, self._cast
        own = [
            turn
            for turn, utterance in enumerate(self._turns)
            if utterance.tag and text.lower[utterance.tag.speaker] == "i"
        ]
        near = (self._near(turn, step) for turn in own for step in (-1, 1))
        calls = [self._turns[turn].vocative for turn in near if turn is not None]
        heads = {cast.at[head].characters: head for head in calls if head in cast.at}
        votes = Counter(cast.at[head].characters for head in calls if head in cast.at)
        places = Counter((n.characters, bool(text.quotes[i])) for i, n in cast.at.items())
        for name, _ in votes.most_common():
            if 10 * places[name, False] <= places[name, True]:
                narrator, called = self._speaker(own[0]), self._at(heads[name])
                if narrator and called:
                    self._clusters.merge(called, narrator, RULE, CONFIDENCES["addressed"])
                return

    def _name_speaker(self, turn: int) -> None:
        """In "he replied" or "said his wife", it is whoever is due, if the linker found nobody."""
        clusters, own = self._clusters, self._speaker(turn)
        if own is None or self._speakers[turn] != (own, "verb") or not self._is_known(own):
            return
        if clusters.size(own) > _FEW or not all(map(self._is_known, clusters.members(own))):
            return
        gender = self._finder.gender(clusters.heads[own])
        for due in filter(None, (self._called(turn, -1), self._speaker(turn, -2))):
            naming = self._cast.at.get(clusters.heads[due])
            theirs = naming and self._cast.characters[naming.characters[0]].gender
            fits = naming and (theirs == gender or Gender.UNKNOWN in (theirs, gender))
            if fits and self._may_speak(turn, Speaker(due, "turn")):
                clusters.merge(own, due, RULE, CONFIDENCES["turn"])
                return

    def _is_known(self, mention: Bounds) -> bool:
        """Whether it has no name, and yet means someone whom the finder has met."""
        words = self._text.lower[slice(*mention)]
        nameless = self._clusters.heads[mention] not in self._cast.at
        return nameless and (words[0] in _HE_AND_SHE or " ".join(words) in _THE_OTHER)

    def _hearer(self, turn: int) -> Speaker | None:
        options = [self._called(turn), self._speaker(turn, -1), self._speaker(turn, 1)]
        options += [self._called(turn, step) for step in (-2, 2)]
        for place, hearer in enumerate(options):
            if hearer and not self._clusters.together(hearer, self._speaker(turn)):
                return Speaker(hearer, "turn" if place else "addressed")
        return None

    def link(self, threshold: float) -> dict[int, Bounds]:
        """Move the quoted pronouns to their people. Returns each quotation's speaker."""
        found: dict[int, Bounds] = {}
        speakers = self.attribute()
        parties = [(u, speakers[turn], self._hearer(turn)) for turn, u in enumerate(self._turns)]
        for utterance in self._nested:
            tag, called = utterance.tag, utterance.vocative
            hearer = self._found(tag.hearer if tag and called is None else called, "addressed")
            parties.append((utterance, self._found(tag and tag.speaker, "verb"), hearer))
        for utterance, speaker, hearer in parties:
            if speaker:
                found |= dict.fromkeys(utterance.quotes, speaker.mention)
            self._link_pronouns(utterance, "i", speaker, threshold)
            self._link_pronouns(utterance, "you", hearer, threshold)
        return found

    def _link_pronouns(
        self, utterance: Utterance, person: str, meant: Speaker | None, threshold: float
    ) -> None:
        text, clusters = self._text, self._clusters
        if meant is None or CONFIDENCES[meant.sieve] <= threshold:
            return
        for number in utterance.quotes:
            for i in range(*text.quotations[number - 1][:2]):
                if text.quotes[i] == number and pronoun_class(text.doc[i]) == person:
                    filler = text.lower[i : i + 3] in (["you", "know", ","], ["you", "see", ","])
                    if not filler and (mention := clusters.alone_at(i)):
                        clusters.move(mention, meant.mention, RULE, CONFIDENCES[meant.sieve])
