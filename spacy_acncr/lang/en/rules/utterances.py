"""What the words around quotations say of who speaks them, and to whom.

People are named by the head token of a mention, since no link is made yet.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ....text.quotations import Quotation
from ....text.text import Text
from ...traits import Gender, Kind
from ..agreement import pronoun_class, traits_of
from ..lexicon import DETERMINERS, FUNCTION_WORDS, PRONOUNS, Lexicon
from ..speech import SPEECH_VERBS
from .cast import Cast

_NEAR = 60
"""Tokens of narration that are searched on each side of a quotation."""
_SUBJECT_PRONOUNS = frozenset("i he she we they you".split())
_OWNERS = frozenset("my his her our their your another one".split())
_BEFORE_A_NAME = frozenset("my dear dearest poor little old good oh o ah".split())
_PAUSES = frozenset(", . ! ? ; : - -- — … ...".split())


class Tag(NamedTuple):
    speaker: int
    hearer: int | None


@dataclass
class Utterance:
    """Quotations that one person says in a row."""

    quotes: list[int]
    """Their numbers in `Text.quotes`."""
    start: int
    end: int
    depth: int
    tag: Tag | None
    """From a verb of speech: "said Ada to Ben"."""
    beat: Tag | None = None
    """From what someone does beside it: "Ada turned to Ben"."""
    vocative: int | None = None


def is_speech(text: Text, quotation: Quotation) -> bool:
    """Whether it is someone's words, and not a title or a term."""
    inside = text.words[quotation.start + 1 : quotation.end - 1]
    words = [word for word in inside if word[0].isalpha() and word.lower() not in FUNCTION_WORDS]
    if len(words) > 1 and all(map(str.istitle, words)) and _PAUSES.isdisjoint(inside):
        return False
    personal = any(PRONOUNS.get(word.lower()) in ("i", "we", "you") for word in inside)
    return personal or inside[-1][-1] in ",.!?-—…;" or len(words) > 3


class UtteranceFinder:
    def __init__(self, text: Text, lexicon: Lexicon, cast: Cast) -> None:
        self._text, self._lexicon, self._cast = text, lexicon, cast

    def utterances(self) -> list[Utterance]:
        text, found = self._text, []
        last: dict[int, Utterance] = {}
        for number, quotation in enumerate(text.quotations, 1):
            if not is_speech(text, quotation):
                continue
            start, end, depth = quotation
            before, after = self._narration(start - 1, -1), self._narration(end, 1)
            tag = self._tag_after(quotation, after) or self._tag_before(before)
            previous = last.get(depth)
            if previous and self._continues(previous, start, tag):
                previous.quotes.append(number)
                previous.end, previous.tag = end, previous.tag or tag
            else:
                last[depth] = Utterance([number], start, end, depth, tag)
                last[depth].beat = self._beat(start, before, after)
                found.append(last[depth])
            if last[depth].vocative is None:
                last[depth].vocative = next(self.vocatives(start, end, number), None)
        return found

    def _narration(self, first: int, step: int) -> list[int]:
        """The tokens from here to the next quotation or the paragraph's edge, in text order."""
        text, tokens = self._text, []
        for i in range(first, first + step * _NEAR, step):
            if not 0 <= i < len(text) or text.quotes[i] == text.quotes[first - step]:
                break
            # A colon at the end of a paragraph introduces the next.
            introduces = i == first and step < 0 and text.words[i] in (":", ",", "--", "—")
            if text.paragraphs[i] != text.paragraphs[i - step] and not introduces:
                break
            own = text.quotations[text.quotes[i] - 1] if text.quotes[i] else None
            if own and not own.start < first - step < own.end - 1 and is_speech(text, own):
                break
            tokens.append(i)
        return tokens[::step]

    def _continues(self, previous: Utterance, start: int, tag: Tag | None) -> bool:
        text, gap = self._text, start - previous.end
        if text.paragraphs[start] != text.paragraphs[previous.end - 1] or not gap:
            return False
        if tag and previous.tag:
            return tag.speaker == previous.tag.speaker
        sentences = text.segments[start - 1] - text.segments[previous.end]
        if text.breaks and not previous.depth:
            return gap <= 2 * _NEAR and not (tag and len(previous.quotes) > 2)
        return not tag and not sentences and (previous.tag is not None or gap < 4)

    def _tag_after(self, quotation: Quotation, after: list[int]) -> Tag | None:
        """ "..., said Ada" or "..., Ada said"."""
        text = self._text
        after = [i for i in after if text.segments[i] == text.segments[after[0]]]
        ending = text.words[quotation.end - 2]
        while after and text.words[after[0]] in (",", "-", "--", "—"):
            ending, after = ",", after[1:]
        if not after:
            return None
        runs_on = ending == "," or (text.words[after[0]].islower() and not ending[-1].isalnum())
        if text.words[after[-1]] in (":", ",") and not runs_on:
            return None  # it introduces the next one
        if ending == "." and not runs_on:
            return None

        def speaks(i: int) -> bool:
            word, tag = text.lower[i], text.doc[i].tag_
            verb = tag in ("VBD", "VBZ") or word.endswith("ed") or word in ("put", "broke")
            return word in SPEECH_VERBS or (runs_on and verb and word not in ("is", "was"))

        if speaks(after[0]) and text.words[after[0]].islower():
            speaker = self._phrase(
                i for i in after[1:8] if text.lower[i] not in ("in", "on", "out")
            )
        elif text.lower[after[0]] == "according":
            speaker = self._phrase(after[2:10])
        else:
            speaker = self._phrase(after[:8])
            rest = [i for i in after if speaker is not None and i > speaker]
            reach = 20 if rest and text.lower[rest[0]] in (",", "of") else 4
            if not any(map(speaks, rest[:reach])):
                return None
        return None if speaker is None else Tag(speaker, self._hearer(speaker, after))

    def _phrase(self, tokens: Iterable[int]) -> int | None:
        """The head of the noun phrase that these tokens start with."""
        text, head = self._text, None
        for place, i in enumerate(tokens):
            token, word = text.doc[i], text.lower[i]
            if not place and word in _SUBJECT_PRONOUNS:
                return i
            if head is not None and word in SPEECH_VERBS:
                break
            named = i in self._cast.at or (token.is_title and word not in FUNCTION_WORDS)
            opens = word in DETERMINERS or word in _OWNERS
            if named or token.pos_ in ("NOUN", "PROPN") or (not token.pos_ and place == 1):
                if head is not None and text.words[head].istitle() and not named:
                    break
                head = i
            elif word in ("'s", "-"):
                head = None
            elif head is not None or not (opens or token.pos_ in ("ADJ", "NUM", "")):
                break
        return head

    def _hearer(self, speaker: int, tokens: list[int]) -> int | None:
        """The person in "said to Ben", "told him" or "turned to Ben"."""
        text = self._text
        for i in tokens:
            if i > speaker and text.lower[i] in ("to", "at", "told", "asked", "towards", "toward"):
                following = [j for j in tokens if i < j <= i + 5]
                if following and text.lower[following[0]] in ("him", "me", "her"):
                    if text.doc[following[0]].tag_ != "PRP$":
                        return following[0]
                elif (head := self._phrase(following)) and self.is_person(head):
                    return head
        return None

    def _tag_before(self, before: list[int]) -> Tag | None:
        """ "Ada said, ..." """
        text = self._text
        if not before or not text.words[before[-1]].strip(".?!"):
            return None
        before = [i for i in before if text.segments[i] == text.segments[before[-1]]]
        verbs = [i for i in before if text.lower[i] in SPEECH_VERBS and text.doc[i].pos_ != "NOUN"]
        if not verbs:
            return None
        verb = text.doc[verbs[-1]]
        if verb.i == before[0]:
            speaker = self._phrase(before[1:8])
        elif not text.parsed:
            speaker = verb.i - 1
        else:
            clauses = [verb, *list(verb.ancestors)[:3]]
            subjects = (t.i for v in clauses for t in v.lefts if t.dep_ == "nsubj")
            speaker = next((i for i in subjects if i in before), None)
            if speaker is not None and text.doc[speaker].tag_.startswith("W"):
                owner = text.doc[speaker].head.head
                speaker = owner.i if owner.pos_ in ("NOUN", "PROPN", "PRON") else None
        return None if speaker is None else Tag(speaker, self._hearer(speaker, before))

    def _beat(self, start: int, before: list[int], after: list[int]) -> Tag | None:
        """Who acts just before the quotation, or else just after it, in its paragraph."""
        text = self._text
        for tokens, order in ((before, -1), (after if text.breaks else [], 1)):
            for sentence in sorted({int(text.segments[i]) for i in tokens})[::order][:3]:
                own = [i for i in tokens if text.segments[i] == sentence]
                if (actor := self.actor(own)) is not None:
                    return Tag(actor, self._hearer(actor, own))
        return None

    def actor(self, sentence: Iterable[int]) -> int | None:
        """The person who is the subject of this sentence, or whose face or voice is."""
        for token in map(self._text.doc.__getitem__, sentence):
            subject = token.head if token.dep_ == "poss" else token
            main = subject.head.dep_ in ("ROOT", "conj", "ccomp", "parataxis")
            if subject.dep_ in ("nsubj", "nsubjpass") and main and self.is_person(token.i):
                return token.i
        return None

    def gender(self, head: int) -> Gender:
        """Male, female or unknown."""
        gender = traits_of(self._text.doc[head], self._lexicon).gender
        return gender if gender in (Gender.MALE, Gender.FEMALE) else Gender.UNKNOWN

    def is_person(self, head: int) -> bool:
        token = self._text.doc[head]
        if pronoun := pronoun_class(token):
            return pronoun in ("i", "he", "she")
        traits = traits_of(token, self._lexicon)
        animate = traits.gender in (Gender.MALE, Gender.FEMALE, Gender.PERSON)
        common = token.lower_ in self._lexicon.nouns
        # At the start of a sentence, taggers take "Nay" and "Supper" for names.
        before = self._text.words[head - 1] if head else "."
        common |= token.ent_iob_ == "O" and not (before.isalpha() or before == ",")
        unknown_name = traits.kind == Kind.NAME and not traits.gender and not common
        return head in self._cast.at or ((animate or unknown_name) and traits.number != 2)

    def vocatives(self, start: int, end: int, quote: int) -> Iterator[int]:
        """The names that are set off as in "Come in, Ben." """
        text = self._text
        for i in range(start, end):
            if text.quotes[i] != quote or not text.words[i][0].isupper():
                continue
            first, last = self._cast.at[i].bounds if i in self._cast.at else (i, i + 1)
            if i != last - 1 or not (i in self._cast.at or text.doc[i].tag_ == "NNP"):
                continue
            while first > start and text.lower[first - 1] in _BEFORE_A_NAME:
                first -= 1
            left = text.words[first - 1] if first > start + bool(quote) else "."
            right = text.words[last] if last < end - bool(quote) else "."
            token = text.doc[i]
            apposed = left == "," and token.dep_ in ("appos", "conj") and token.head.i < i
            apposed &= token.head.pos_ == "PROPN" or any(t.dep_ == "cc" for t in token.rights)
            subject = token.dep_ in ("nsubj", "nsubjpass") and right == ","
            subject &= any(t.dep_ in ("appos", "relcl") for t in token.rights)
            set_off = {left, right} <= _PAUSES and ("," in (left, right) or right == "!")
            if set_off and not (apposed or subject) and self.is_person(i):
                yield i
