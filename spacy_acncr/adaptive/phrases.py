"""A mention with everything that the sieves ask about it."""

import re
from dataclasses import dataclass

from spacy.tokens import Token

from ..lang.en.agreement import lemma, name_tokens, pronoun_class, traits_of
from ..lang.en.lexicon import DETERMINERS, FUNCTION_WORDS, TITLES, Lexicon
from ..lang.en.names import split_name
from ..lang.traits import Kind, Number, Traits
from ..text.text import Bounds, Text

_INDEFINITE_PRONOUN = re.compile("(some|any|every|no)(thing|body|one)|one|none")
_INDEFINITE = frozenset("a an some any no another other each every many several most few".split())


@dataclass(frozen=True, slots=True)
class Phrase:
    start: int
    end: int
    head: Token
    traits: Traits
    pronoun: str | None
    sentence: int
    speaker: int
    quote: int
    word: str
    """The head word, in lower case."""
    stem: str
    text: tuple[str, ...]
    """In lower case, without a possessive ending."""
    up_to_head: tuple[str, ...]
    """The same up to the head, without a leading determiner."""
    content: frozenset[str]
    modifiers: frozenset[str]
    name: tuple[str, ...]
    """The words of a name, without titles."""
    opening: str
    """One of: pronoun, name, the, this, possessed, indefinite, number, plural, bare."""
    coordinated: bool

    @property
    def initials(self) -> str:
        words = [word for word in self.text if word not in FUNCTION_WORDS and word.isalpha()]
        return "".join(word[0] for word in words) if len(words) > 1 else ""

    def contains(self, other: "Phrase") -> bool:
        return self.start <= other.start and other.end <= self.end


def describe(text: Text, bounds: Bounds, head_index: int, lexicon: Lexicon) -> Phrase:
    start, end = bounds
    head = text.doc[head_index]
    traits, pronoun = traits_of(head, lexicon), pronoun_class(head)
    coordinated = any(t.dep_ == "conj" and t.i < end for t in head.rights)
    if coordinated:
        traits, pronoun = Traits(Kind.NOUN, number=Number.PLURAL), None
    words = text.lower[start : end - (text.doc[end - 1].tag_ == "POS" and end - 1 > head_index)]
    before = text.lower[start : head_index + 1]
    named = name_tokens(head) if traits.kind == Kind.NAME else []
    return Phrase(
        start=start,
        end=end,
        head=head,
        traits=traits,
        pronoun=pronoun,
        sentence=int(text.sentences[head_index]),
        speaker=int(text.speakers[head_index]),
        quote=int(text.quotes[head_index]),
        word=text.lower[head_index],
        stem=lemma(head),
        text=tuple(words),
        up_to_head=tuple(before[before[0] in DETERMINERS | {"its", "their", "his", "her"} :]),
        content=frozenset(w for w in words if w not in FUNCTION_WORDS and w[0].isalnum()),
        modifiers=frozenset(
            t.lower_
            for t in text.doc[start:head_index]
            if t.pos_ in ("NOUN", "PROPN", "ADJ", "NUM") and t.lower_ not in TITLES
        ),
        name=tuple(split_name([t.lower_ for t in named if t.i >= start])[1]),
        opening="pronoun" if pronoun else _opening(text.doc[start], head, traits),
        coordinated=coordinated,
    )


def _opening(first: Token, head: Token, traits: Traits) -> str:
    if traits.kind == Kind.NAME:
        return "name"
    if first.lower_ in _INDEFINITE or _INDEFINITE_PRONOUN.fullmatch(head.lower_):
        return "indefinite"
    if first.lower_ in DETERMINERS:
        return "the" if first.lower_ == "the" else "this"
    if any(child.dep_ == "poss" for child in head.lefts):
        return "possessed"
    if first.like_num:
        return "number"
    return "plural" if traits.number == Number.PLURAL else "bare"
