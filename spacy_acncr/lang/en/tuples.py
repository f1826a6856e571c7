"""The lines that the language model learns from: a noun, then a context that it fills.

A model of running text seldom sees a noun next to the words that tell about it, so the
model is trained on the tuples that it will be asked about.
"""

from collections import Counter
from collections.abc import Iterator

from spacy.tokens import Doc, Token

from .agreement import lemma
from .contexts import Context, possessive_context, pronoun_context, verb_context
from .mining import clause_subject

_NOUNS = ("NN", "NNP", "NNS", "NNPS")
_SUBJECTS = ("nsubj", "nsubjpass")
_PRONOUN_WEIGHT = 4
"""A context of a real "it" or "its" is the most like a query, and counts this many times."""


class TupleCounts:
    """Counts the tuples of each Doc that it is shown."""

    def __init__(self) -> None:
        self._nouns: Counter[str] = Counter()
        self._bare: Counter[tuple[str, str]] = Counter()
        self._full: Counter[tuple[str, str]] = Counter()

    def read(self, doc: Doc) -> None:
        topic = None
        for token in doc:
            if token.tag_ in _NOUNS and token.dep_ != "compound":
                # A noun with no context counts too, or every noun would seem a likely owner.
                self._add(token, _noun_context(token))
                if token.dep_ in _SUBJECTS and token.head.dep_ == "ROOT":
                    topic = token
            elif token.tag_ == "WDT" and token.dep_ in _SUBJECTS and token.head.dep_ == "relcl":
                if token.head.head.tag_ in _NOUNS and (context := verb_context(token.head)):
                    self._add(token.head.head, context)
            elif context := pronoun_context(token):
                noun = clause_subject(token) if token.lower_ == "its" else topic
                if noun is not None and noun.tag_ in ("NN", "NNP"):
                    self._add(noun, context, _PRONOUN_WEIGHT)

    def _add(self, noun: Token, context: Context | None, weight: int = 1) -> None:
        if noun.is_alpha:
            word = lemma(noun)
            self._nouns[word] += 1
            self._bare[word, " ".join(context.bare) if context else ""] += weight
            if context and context.full != context.bare:
                self._full[word, " ".join(context.full)] += 1

    def lines(self, min_count: int) -> Iterator[str]:
        """Leaves out rarer nouns; with `min_count` over 1, also full contexts seen once."""
        for counts, least in ((self._bare, 1), (self._full, min(min_count, 2))):
            for (word, context), count in counts.items():
                if self._nouns[word] >= min_count and count >= least:
                    yield from [f"{word} {context}"] * count


def _noun_context(noun: Token) -> Context | None:
    head = noun.head
    if noun.dep_ == "poss":
        return possessive_context(head)
    if noun.dep_ in _SUBJECTS:
        return verb_context(head)
    # "The authority of the court" is the court's, unlike "a glass of water".
    definite = noun.tag_ == "NNP" or (noun.tag_ == "NN" and noun.left_edge.lower_ == "the")
    if definite and head.lower_ == "of" and head.head.tag_ in ("NN", "NNS"):
        return possessive_context(head.head)
    return None
