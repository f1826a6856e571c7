"""The words that stand in for a mention."""

import re
from collections.abc import Callable, Iterable, Sequence

from spacy.tokens import Token

from ...lang.en.agreement import pronoun_class
from ...lang.en.lexicon import FUNCTION_WORDS, bundled_lexicon
from ...lang.traits import THIRD_PERSON, Gender
from ..referent import Referent
from . import gate, grammar
from .page import Page
from .phrases import NUMERIC, Naming, starts_sentence

_MAX_NESTING = 3
_DEFINITE = {
    **dict.fromkeys("a an one some several many most various all".split(), "the"),
    **dict.fromkeys(("another", "other"), "the other"),
}

_DEGREES = ("more", "such")

Lookup = Callable[[int, int], Iterable[tuple[Referent, int]]]
"""The mentions within a range of words, in text order: each a referent and a place in it."""


class Wording:
    def __init__(self, page: Page, lookup: Lookup, min_confidence: float) -> None:
        self._page, self._lookup, self._least = page, lookup, min_confidence
        self._phrases: dict[tuple[Referent, ...], str] = {}

    def stand_in(
        self, parts: Sequence[Referent], pronoun: Token, within: tuple[Referent, ...] = ()
    ) -> str:
        text = self.together(parts, within)
        return self.possessive(parts[-1], text) if grammar.is_possessive(pronoun) else text

    def together(self, parts: Sequence[Referent], within: tuple[Referent, ...] = ()) -> str:
        for key in ((*within, part) for part in parts):
            if key not in self._phrases:
                self._phrases[key] = self._phrase(key)
        *others, last = (self._phrases[*within, part] for part in parts)
        return f"{', '.join(others)} and {last}" if others else last

    def possessive(self, referent: Referent, text: str) -> str:
        naming = referent.naming
        assert naming is not None
        last, one_person = naming.words[-1], referent.pronouns & {"he", "she"}
        plural = last.tag_.endswith("S") if last.tag_ else naming.plural and not naming.coordinated
        plural |= naming.is_name and naming.words[0].lower_ == "the"  # the United States
        bare = text.endswith("s") and plural and not (one_person and last == naming.head)
        return (
            text if text.endswith(("'s", "’s")) else text + self._page.apostrophe + "s" * (not bare)
        )

    def _phrase(self, within: tuple[Referent, ...]) -> str:
        """The last referent as a second mention, mid-sentence, with its own pronouns resolved."""
        naming = within[-1].naming
        assert naming is not None
        words, text = naming.words, ""
        inner = {
            other.mentions[position].start: other
            for other, position in self._lookup(words[0].i, words[-1].i + 1)
            if other not in within and len(within) <= _MAX_NESTING and other.naming
            if len(other.mentions[position]) == 1 and pronoun_class(other.mentions[position][0])
            if (verdict := gate.judge(other, position, None)).objection != "doubtful"
            if not verdict.confidence < self._least
        }
        for previous, word in zip([None, *words], words, strict=False):
            written = self._page.text.written(word)
            if word.i in inner and pronoun_class(word) in THIRD_PERSON and word.tag_ != "DT":
                written = self.stand_in([inner[word.i]], word, within)
            elif previous is None and not self._page.is_verbatim(word):
                written = self._opening(written, naming)
            if previous is None:
                text = written
            elif self._page.is_broken(previous) and word.i == previous.i + 1:
                text = (
                    text.removesuffix("-" * self._page.knows(previous.text[:-1] + word.text))
                    + written
                )
            else:
                spaced = word.nbor(-1).whitespace_ or previous.nbor() != word
                text += " " * (bool(spaced) and word.text != ",") + written
        return text

    def _opening(self, text: str, naming: Naming) -> str:
        """The first word. "A report" and "two replicas" were new; now they are known."""
        word, following = naming.words[0], naming.words[1:2]
        text = text.lower() if self._is_common(word, naming) else text
        if naming.is_name or "poss" in (word.dep_, word.head.dep_):
            return text
        if not following:
            return f"the {text}" if naming.narrowed else text
        if text in ("a", "an") and naming.several and not naming.coordinated:
            return text  # a lot of people
        # In "one or more files" and "many more", the first word does not stand by itself.
        alone = word.whitespace_ and not word.n_rights and following[0].lower_ not in _DEGREES
        if text in _DEFINITE and (text in ("a", "an") or (alone and word.head.pos_ != "NUM")):
            return _DEFINITE[text]
        counted = (word.dep_ in ("nummod", "quantmod") or text in _DEFINITE) and naming.plural
        definite = (naming.narrowed or counted) and word.tag_ not in ("DT", "PRP$")
        return f"the {text}" if definite and following[0].lower_ != "such" else text

    def _is_common(self, word: Token, naming: Naming) -> bool:
        """Whether the first word of a phrase owes its capital to its place alone."""
        if word.text == "I" or not (word.is_title and starts_sentence(word)):
            return False
        if word.lower_ in FUNCTION_WORDS or naming.is_name or word.text in self._page.capitalised:
            return word.lower_ in FUNCTION_WORDS
        if len(naming.words) == 1 and not naming.plural:
            # A bare singular is a defined term or a name, unless it is a word like "water".
            thing = bundled_lexicon().nouns.get(word.lower_) == Gender.NEUTER
            return (
                thing or word.lower_ in self._page.words
            ) and word.lower_ not in self._page.counted
        numbered = naming.words[1:] and naming.words[1].text[0].isdigit() and word == naming.head
        return not (numbered or word.pos_ == "PROPN" or word.ent_type_ not in ("", *NUMERIC))


def capital(text: str) -> str:
    """For the start of a sentence. "iPhone", "left-pad" and code stay as they are."""
    first = text.split()[0]
    package = re.fullmatch(r"[\w.]*[\d_.]\w+|\w+-\w+", re.sub("['’]s$", "", text))
    return text[0].upper() + text[1:] if first.islower() and not package else text


def in_case_of(pronoun: Token, text: str) -> str:
    if pronoun.is_upper and "`" not in text:
        return text.upper()
    return capital(text) if pronoun.is_title else text
