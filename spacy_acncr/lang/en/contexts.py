"""The n-gram contexts of Bunescu's Table 1."""

from typing import NamedTuple

from spacy.tokens import Token

from .agreement import lemma

_CLITICS = {"'ll": "will", "'d": "would", "'ve": "have", "'re": "are", "ca": "can", "wo": "will"}
MAX_WORDS = 4
"""A context has this many words at most, so that with its noun it is a 5-gram."""


class Context(NamedTuple):
    """The words that follow a candidate noun: as in Table 1, and as a bare tuple of lemmas."""

    full: tuple[str, ...]
    bare: tuple[str, ...]
    owned: tuple[str, ...] = ()
    """A verb's object as a possession: what "sends troops" also has "its troops"."""


def pronoun_context(pronoun: Token) -> Context | None:
    """The context of a possessive "its" or a subject "it"; None for any other use."""
    if pronoun.lower_ == "its" and pronoun.head.i > pronoun.i:
        return possessive_context(pronoun.head)
    if pronoun.lower_ == "it" and pronoun.dep_ in ("nsubj", "nsubjpass"):
        return verb_context(pronoun.head)
    return None


def possessive_context(noun: Token) -> Context:
    modifier = [t.lower_ for t in noun.lefts if t.dep_ in ("amod", "compound", "nmod")][-1:]
    return Context(("'s", *modifier, noun.lower_), ("'s", lemma(noun)))


def verb_context(verb: Token) -> Context | None:
    if not verb.tag_.startswith("VB"):
        return None
    children = list(verb.children)
    auxiliaries = [_spelled_out(t) for t in children if t.dep_ in ("aux", "auxpass")]
    found = next((t for t in verb.rights if t.dep_ in ("dobj", "attr", "acomp")), None)
    if found is not None and found.pos_ == "PRON":
        found = None
    if found is None and lemma(verb) == "be":
        return None
    verbs = [*auxiliaries[-2:], _spelled_out(verb)]
    passive = any(t.dep_ == "auxpass" for t in children)
    bare_verb = verb.lower_ if passive else lemma(verb)
    if found is None:
        return Context(tuple(verbs), (bare_verb,))
    # The object keeps its nearest adjective, or else its article, where there is room.
    fillers = [t.lower_ for t in found.lefts if t.dep_ == "amod"][-1:]
    if not fillers and any(t.dep_ in ("det", "poss") for t in found.lefts):
        fillers = [next((t.lower_ for t in found.lefts if t.lower_ in ("a", "an")), "the")]
    full = (*verbs, *fillers[: MAX_WORDS - len(verbs) - 1], found.lower_)
    owned = ("'s", lemma(found)) if found.dep_ == "dobj" else ()
    return Context(full, (bare_verb, lemma(found)), owned)


def _spelled_out(verb: Token) -> str:
    word = verb.lower_.replace("’", "'")
    if word == "'s":
        return "has" if verb.dep_ == "aux" and verb.head.tag_ == "VBN" else "is"
    return _CLITICS.get(word, word)
