"""The people of a text, each with all their names: Mr. Tarn, Edmund and Edmund Tarn.

Names are gathered before any link is made, from the fullest to the barest, as in BookNLP.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ....text.text import Bounds, Text, strings
from ...traits import Gender
from ..lexicon import FUNCTION_WORDS, Lexicon
from ..names import (
    ALL_TITLES,
    PARTICLES,
    SURNAMES_TOO,
    gender_of,
    is_nickname,
    is_office,
    same_given_name,
    split_name,
    status_of,
)
from ..speech import SPEECH_VERBS

_LONGEST = 6
_NAMESAKES = 50
"""A name is compared with so many people who share a word with it, at most."""
_PLACES = ("GPE", "LOC", "FAC", "ORG", "WORK_OF_ART", "EVENT")


class Form(NamedTuple):
    """One way to name a person."""

    titled: bool
    status: str
    gender: Gender
    words: tuple[str, ...]


@dataclass(eq=False)
class Character:
    number: int
    words: tuple[str, ...]
    gender: Gender
    statuses: set[str] = field(default_factory=set)
    sentences: set[int] = field(default_factory=set)


class NameUse(NamedTuple):
    bounds: Bounds
    characters: tuple[int, ...]
    """More than one if the name fits several people."""


class Cast:
    def __init__(self, text: Text, lexicon: Lexicon) -> None:
        self._text, self._lexicon = text, lexicon
        self._by_word: dict[str, list[Character]] = defaultdict(list)
        self.characters: list[Character] = []
        self.at: dict[int, NameUse] = {}
        """For each token of each personal name."""
        self._places: dict[Form, list[Bounds]] = defaultdict(list)
        for start, end in _runs(text):
            titles, words = split_name(text.lower[start:end])
            form = Form(bool(titles), status_of(titles), gender_of(titles), tuple(words))
            if not is_office(words) or (titles and words[-1] in SURNAMES_TOO):
                self._places[form].append((start, end))
        self._titled = {(form.status, form.words[-1]) for form in self._places}
        self._given = {form.words[0] for form in self._places if len(form.words) > 1}
        for form in sorted(self._places, key=self._order):
            self._add(form)

    def _order(self, form: Form) -> tuple[int, ...]:
        count = len(self._places[form])
        if len(form.words) > 1:
            return 0, -len(form.words), -count
        word = form.words[0]
        given = word in self._given or (not form.titled and self._listed(word) != Gender.UNKNOWN)
        surname = any((status, word) in self._titled for status in ("mr", "mrs"))
        return (1 if given and not surname else 2 if form.titled else 3), form.titled, -count

    def _listed(self, word: str) -> Gender:
        gender = Gender(self._lexicon.names.get(word.title(), Gender.UNKNOWN))
        if gender == Gender.PERSON and word.endswith(("a", "ette", "ine")):
            return Gender.FEMALE  # the counts leave many a woman's name undecided
        return gender if gender in (Gender.MALE, Gender.FEMALE) else Gender.UNKNOWN

    def _add(self, form: Form) -> None:
        text = self._text
        places = [place for place in self._places[form] if not _is_a_thing(text, place, form)]
        sentences = {int(text.segments[start]) for start, _ in places}
        fitting = self._fitting(form, sentences)
        if not places or not (self._is_person(form, places) or (fitting and len(form.words) == 1)):
            return
        if not fitting:
            gender = form.gender or self._listed(form.words[0])
            fitting = [Character(len(self.characters), form.words, gender)]
            self.characters += fitting
            for word in set(form.words):
                self._by_word[word] += fitting
        if len(fitting) == 1:
            fitting[0].gender = form.gender or fitting[0].gender
            fitting[0].statuses |= {form.status} - {""}
            fitting[0].sentences |= sentences
        for bounds in places:
            naming = NameUse(bounds, tuple(character.number for character in fitting))
            self.at |= dict.fromkeys(range(*bounds), naming)

    def _fitting(self, form: Form, sentences: set[int]) -> list[Character]:
        """The people so far whom this name may mean."""
        last = form.words[-1]
        found = [c for c in self._by_word.get(last, [])[:_NAMESAKES] if self._fits(form, c)]
        if not found and len(form.words) == 1 and len(self.characters) < 10 * _NAMESAKES:
            named = (c for c in self.characters if is_nickname(last, c.words[0]))
            found = [c for c in named if not form.gender or c.gender in (form.gender, 0)]
        if len(form.words) > 1 or form.titled:
            # Two names that share sentences again and again are two people.
            found = [c for c in found if not _meet(sentences, c.sentences)]
        if len(found) > 1 and not form.titled and len(form.words) == 1:
            # A word alone is a given name if it is anyone's, and else a man's surname.
            given = [c for c in found if len(c.words) > 1 and c.words[0] == last]
            untitled = [c for c in given if "mrs" not in c.statuses]
            return untitled or given or [c for c in found if "mr" in c.statuses] or found
        return found

    def _fits(self, form: Form, character: Character) -> bool:
        words, theirs = form.words, character.words
        if form.gender and character.gender and form.gender != character.gender:
            return False
        if form.status and character.statuses - {form.status}:
            return False
        if len(words) > 1:
            given = all(any(same_given_name(a, b) for b in theirs[:-1]) for a in words[:-1])
            wife = "mrs" in character.statuses and self._listed(words[0]) == Gender.MALE
            return given and words[-1] == theirs[-1] and not (wife and not form.status)
        if form.status and not character.statuses and len(theirs) > 1 and words[0] == theirs[-1]:
            rivals = {s for s in ("mr", "mrs", "miss") if (s, words[0]) in self._titled}
            if character.gender == Gender.FEMALE and {"mrs", "miss"} <= rivals:
                return form.status == "miss"  # a mother is not called by her given name
            return bool(character.gender) or len(rivals) == 1
        if form.status in ("mr", "mrs") and len(theirs) == 1 and not character.statuses:
            return False
        return words[0] in (theirs[0], theirs[-1])

    def _is_person(self, form: Form, places: list[Bounds]) -> bool:
        text = self._text
        labels = Counter(text.doc[end - 1].ent_type_ for _, end in places)
        speaks = sum(
            not SPEECH_VERBS.isdisjoint(text.lower[max(0, start - 1) : end + 1])
            and text.words[max(0, start - 2)] in "\"”’'"
            for start, end in places
        )
        if form.titled or speaks:
            return True
        thing = self._lexicon.nouns.get(form.words[-1]) == Gender.NEUTER
        if 3 * labels["PERSON"] >= len(places):
            return not thing or self._listed(form.words[0]) != Gender.UNKNOWN
        unlabelled = 2 * sum(labels[label] for label in _PLACES) <= len(places)
        return unlabelled and not thing and self._listed(form.words[0]) != Gender.UNKNOWN


def _meet(ours: set[int], theirs: set[int]) -> bool:
    shared = len(ours & theirs)
    return shared > 1 and 20 * shared > min(len(ours), len(theirs))


def _is_a_thing(text: Text, bounds: Bounds, form: Form) -> bool:
    """ "In Washington" and "the Darcy estate" do not name those people."""
    before = text.lower[bounds[0] - 1] if bounds[0] and not form.titled else ""
    place = text.doc[bounds[1] - 1].ent_type_ in ("GPE", "LOC", "FAC")
    return before in ("the", "a", "an") or (before == "in" and place)


def _runs(text: Text) -> Iterator[Bounds]:
    """Each run of capitalised words that may be a name."""
    words, lower, tags = text.words, text.lower, strings(text.doc, "TAG")
    capitals = [i for i, word in enumerate(words) if word[0].isupper()]
    # Taggers miss a name at the start of a sentence, and take other words for one there.
    known = {words[i] for i in capitals if i and words[i - 1].islower() and tags[i] in ("NNP", "")}
    common = {word for word in words if word.islower()}
    start = end = -1
    for i in capitals:
        tagged = tags[i] == "NNP" and (lower[i] not in common or i == end)
        given = text.doc[i].dep_ == "compound" and tags[i + 1 : i + 2] == ["NNP"]
        tagged |= given and lower[i] not in common and not tags[i].startswith(("NN", "VB"))
        if lower[i] in FUNCTION_WORDS or not (
            tagged or words[i] in known or lower[i] in ALL_TITLES
        ):
            continue
        joins = i == end or (i == end + 1 and words[end] in (*PARTICLES, "-"))
        if not joins or text.segments[i] != text.segments[start]:
            if 0 < end - start <= _LONGEST:
                yield start, end
            start = i
        end = i + 1
    if 0 < end - start <= _LONGEST:
        yield start, end
