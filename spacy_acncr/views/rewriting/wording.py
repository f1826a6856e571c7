"""The words that stand in for a mention."""

import re
from collections.abc import Callable, Iterable, Sequence

from spacy.tokens import Token

from ...lang.en.lexicon import FUNCTION_WORDS, PERSON_NOUNS, bundled_lexicon
from ..referent import Referent
from . import grammar, guards
from .naming import Naming, starts_sentence
from .page import Page
from .trimming import POSSESSIVE_ENDINGS

_MAX_NESTING = 3
_DEFINITE = {
    **dict.fromkeys("a an one some several many most various all".split(), "the"),
    "another": "the other",
    "other": "the other",
}
_QUANTITY_GOES_ON = ("or", "and", "to", "-", "/", "more", "such")
"""After these, as in "one and a half cups", the first word is no determiner to swap for "the"."""
_PARTIES = PERSON_NOUNS | frozenset(
    "company buyer seller supplier vendor contractor consultant provider licensee licensor "
    "landlord lessee lessor lender borrower employer executive recipient purchaser subscriber "
    "plaintiff defendant contributor distributor".split()
)

Lookup = Callable[[int, int], Iterable[tuple[Referent, int]]]
"""The mentions within a range of words, in text order: each a referent and a place in it."""


class Wording:
    def __init__(self, page: Page, lookup: Lookup, min_confidence: float) -> None:
        self._page, self._lookup, self._min_confidence = page, lookup, min_confidence

    def stand_in(self, referent: Referent, pronoun: Token, within: tuple[int, ...] = ()) -> str:
        text = self.phrase(referent, within)
        owns = grammar.is_possessive(pronoun, referent.heads)
        return self.possessive(referent, text) if owns else text

    def together(self, parts: Sequence[Referent], pronoun: Token) -> str:
        *others, last = (self.phrase(part) for part in parts)
        owns = grammar.is_possessive(pronoun, ())
        return f"{', '.join(others)} and {self.possessive(parts[-1], last) if owns else last}"

    def possessive(self, referent: Referent, text: str) -> str:
        naming = referent.naming
        assert naming is not None
        if text.endswith(("'s", "’s")):
            return text
        last = naming._replace(head=naming.words[-1], coordinated=False)
        one_person = last.head == naming.head and bool(referent.pronouns & {"he", "she"})
        bare = text.endswith("s") and last.plural and not one_person
        return text + self._page.apostrophe + "s" * (not bare)

    def phrase(self, referent: Referent, within: tuple[int, ...] = ()) -> str:
        """The main mention as a second mention, mid-sentence, with its own pronouns resolved."""
        naming, within = referent.naming, (*within, referent.number)
        assert naming is not None
        words = naming.words
        inner = {
            other.mentions[position].start: other
            for other, position in self._lookup(words[0].i, words[-1].i + 1)
            if other.number not in within and len(within) <= _MAX_NESTING and other.naming
            if guards.is_replaceable(other.mentions[position])
            and guards.may_copy(self._page, other.naming, other.mentions[position])
            and other.confidences[position] >= self._min_confidence
        }
        parts = []
        for previous, word in zip([None, *words], words, strict=False):
            if previous is not None and word.idx > previous.idx + len(previous):
                parts.append(
                    " " * (word.text not in (",", *POSSESSIVE_ENDINGS) or word.i == previous.i + 1)
                )
            if word.i in inner:
                parts.append(self.stand_in(inner[word.i], word, within))
            elif previous is None:
                parts.append(self._opening(word, naming, referent))
            else:
                parts.append(self._page.text.written(word))
        return "".join(parts)

    def _opening(self, word: Token, naming: Naming, referent: Referent) -> str:
        """The first word. "A report" and "two replicas" were new; now they are known."""
        if self._page.is_verbatim(word):
            return self._page.text.written(word)
        common = self._is_common(word, naming) or self._is_stuff(naming, referent)
        text = self._page.text.written(word)
        text = text.lower() if common else text
        if naming.is_name:
            return text
        rest = naming.mention.doc[naming.words[-1].i + 1 : naming.mention.end]
        if word.i == naming.head.i and rest[:1].text in ("who", "that", "which", "whose"):
            return f"the {text}"  # not all tenants, but those who pay late
        if len(naming.words) == 1:
            return text
        if word.lower_ == "all" and word.nbor().lower_ in FUNCTION_WORDS:
            return text
        if word.lower_ == "a" and word.nbor().lower_ == "few":
            return "the"
        if word.lower_ == "a" and naming.plural and not naming.coordinated:
            return text  # a lot of people
        counts = word.like_num and word.dep_ in ("nummod", "compound", "") and naming.plural
        if counts and word.lower_ != "one":
            return f"the {text}"
        if word.nbor().lower_ in _QUANTITY_GOES_ON:
            return f"the {text}" if text in ("one", "several", "many") else text
        return _DEFINITE.get(text, text)

    def _is_stuff(self, naming: Naming, referent: Referent) -> bool:
        """Whether it is "Graphite" only at the start of sentences, and "graphite" elsewhere."""
        word = naming.head
        if len(naming.words) > 1 or not word.is_title or referent.pronouns != {"it"}:
            return False
        same = (word.doc[i] for i in referent.heads if word.doc[i].text == word.text)
        stuff = word.lower_ in self._page.mass_nouns and word.lower_ not in _PARTIES
        return stuff and all(map(starts_sentence, same))

    def _is_common(self, word: Token, naming: Naming) -> bool:
        """Whether the first word of a phrase owes its capital to its place alone."""
        if word.text == "I" or not (word.is_title and starts_sentence(word)):
            return False
        if word.lower_ in FUNCTION_WORDS or (word.lower_ in _DEFINITE and not naming.is_name):
            return True
        if word.text in self._page.capitalised:
            return False
        if len(naming.words) > 1 and word.nbor().text[0].isdigit():
            return False  # Section 4
        if naming.is_name and (word.i == naming.head.i or not word.tag_ or word.nbor().is_title):
            return False
        if len(naming.words) > 1 and naming.words[-1].is_upper and word.ent_type_ == "ORG":
            return False  # Norvik AS
        if word.i == naming.head.i:
            # A bare singular is a defined term or a name, unless it is a word like "water".
            if len(naming.words) > 1 or naming.plural:
                return True
            nouns = bundled_lexicon().nouns
            known = word.lower_.removesuffix("s") in nouns or word.lower_ in nouns
            known |= word.lower_ in self._page.words
            return known and word.lower_ not in _PARTIES
        if not word.tag_:
            following = word.doc[word.i + 1 : word.i + 2].text
            return following not in (*POSSESSIVE_ENDINGS, "and")
        named = word.ent_type_ not in (
            "",
            "CARDINAL",
            "ORDINAL",
            "DATE",
            "TIME",
            "QUANTITY",
            "PERCENT",
        )
        return not (word.tag_.startswith("NNP") or named)


def capital(text: str) -> str:
    """For the start of a sentence. "iPhone", "left-pad" and code stay as they are."""
    first = text.split()[0]
    package = re.fullmatch(r"[\w.]*[\d_.]\w+|\w+-\w+", re.sub("['’]s$", "", text))
    return text[0].upper() + text[1:] if first.islower() and not package else text


def in_case_of(pronoun: Token, text: str) -> str:
    if pronoun.is_upper and "`" not in text:
        return text.upper()
    return capital(text) if pronoun.is_title else text
