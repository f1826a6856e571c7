"""Bunescu's discourse salience (eq. 2-3) and semantic compatibility (eq. 4-5) for it and its."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property

from spacy.tokens import Token

from ...text.text import Text, strings
from ..traits import Kind
from .agreement import PRONOUN_TRAITS, agrees, is_pleonastic, lemma, traits_of
from .contexts import Context, pronoun_context
from .lexicon import PRONOUNS, Lexicon
from .lm import LanguageModel

SENTENCES_BACK = 3
MAX_CANDIDATES = 100
"""Bounds the work in text that has no sentence ends."""
GUARD = 1e-4
_WEIGHTS = (0.25, 0.75, 0.75)
"""Of the full, bare and owned forms of a context."""
_SUBJECTS = ("nsubj", "nsubjpass")


def by_salience(text: Text, anaphor: int, heads: Iterable[int]) -> list[int]:
    """Order the heads of earlier phrases, most salient first.

    Nearer sentences come first. In each, subjects precede other phrases, and those are
    taken breadth-first from the left. In the anaphor's own sentence the nearest subject leads.
    """
    sentences, depths = text.sentences, text.depths

    def key(head: int) -> tuple[int, ...]:
        back = int(sentences[anaphor] - sentences[head])
        subject = text.doc[head].dep_ in _SUBJECTS
        return back, not subject, -head if subject and not back else int(depths[head]), head

    return sorted(heads, key=key)


def fit(lm: LanguageModel, noun: Token, context: Context) -> float:
    """comp(m, c) of eq. 5. The full context is rarely attested, so simpler forms back it."""
    word = lemma(noun)
    if word not in lm and noun.text in lm:  # a user's model may keep case and inflection
        word = noun.text
    return sum(w * lm.conditional(word, words) for w, words in zip(_WEIGHTS, context, strict=True))


class NeutralPronoun:
    """One "it" or "its" with its agreeing candidates, which are named by their head tokens."""

    def __init__(
        self, pronoun: Token, ranked: Sequence[int], nouns: Iterable[int], lm: LanguageModel
    ) -> None:
        self.ranks = {head: rank for rank, head in enumerate(ranked, 1)}
        self.context = pronoun_context(pronoun)
        self._doc = pronoun.doc
        self._lm = lm
        self._fits: dict[int, float] = {}
        if self.context:
            self._fits = {head: fit(lm, self._doc[head], self.context) for head in nouns}

    def salience(self, heads: Iterable[int]) -> float:
        """Eq. 3 for a cluster with these heads: one over its best rank, or 0."""
        return max((1 / self.ranks[head] for head in heads if head in self.ranks), default=0.0)

    def compatibility(self, heads: Iterable[int], resolved: int | None = None) -> float | None:
        """Eq. 4 for a cluster with these heads; None if the pronoun has no context.

        The cluster's pronouns stand for the noun `resolved`. A cluster of pronouns only gets 0.
        """
        if self.context is None:
            return None
        fits = []
        for head in heads:
            if head in self._fits:
                fits.append(self._fits[head])
            elif head in self.ranks and resolved is not None:
                fits.append(fit(self._lm, self._doc[resolved], self.context))
        if not fits:
            return 0.0
        everyone = [*self._fits.values(), *fits]
        low, high = min(everyone), max(everyone)
        return 1.0 if high - low < GUARD else (max(fits) - low) / (high - low)


class NeutralPronouns:
    """Finds the candidates of each neutral pronoun in a text."""

    def __init__(self, text: Text, lexicon: Lexicon, lm: LanguageModel) -> None:
        self._text = text
        self._lexicon = lexicon
        self._lm = lm

    @cached_property
    def _kinds(self) -> dict[int, Kind]:
        """The head of every phrase that agrees with "it"."""
        kinds: dict[int, Kind] = {}
        text = self._text
        for i, (tag, word) in enumerate(zip(strings(text.doc, "TAG"), text.lower, strict=True)):
            if tag and not tag.startswith("NN") and word not in PRONOUNS:
                continue
            token = text.doc[i]
            if token.dep_ in ("compound", "det", "mark", "amod", "nmod", "npadvmod", "attr"):
                continue
            traits = traits_of(token, self._lexicon)
            if traits.kind == Kind.OTHER or token.tag_ == "WDT" or is_pleonastic(token):
                continue
            if agrees(PRONOUN_TRAITS["it"], traits, token):
                kinds[token.i] = traits.kind
        return kinds

    @cached_property
    def _heads(self) -> list[int]:
        return list(self._kinds)

    def at(self, index: int) -> NeutralPronoun | None:
        """None unless the token is a referring "it" or "its" in a parsed text."""
        text = self._text
        if text.lower[index] not in ("it", "its") or not text.parsed:
            return None
        if is_pleonastic(token := text.doc[index]):
            return None
        stop = bisect_left(self._heads, index)
        heads = [
            head
            for head in self._heads[max(0, stop - MAX_CANDIDATES) : stop]
            if text.sentences[index] - text.sentences[head] <= SENTENCES_BACK
            and not shares_verb(text.doc[head], token)
        ]
        nouns = [head for head in heads if self._kinds[head] != Kind.PRONOUN]
        return NeutralPronoun(token, by_salience(text, index, heads), nouns, self._lm)


def shares_verb(subject: Token, other: Token) -> bool:
    """Whether these are the subject and object of one verb, which only a reflexive may join."""
    return subject.dep_ in _SUBJECTS and other.dep_ == "dobj" and subject.head.i == other.head.i
