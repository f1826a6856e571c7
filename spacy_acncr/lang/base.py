"""What the resolvers ask of a language. These defaults know no words, and so serve any."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Protocol, Self

from spacy.tokens import Doc, Token

from ..text.clusters import Prediction
from ..text.entities import Entities, Link
from ..text.markup import Markup
from ..text.text import Bounds, Text, Turn
from .constraints import Constraints
from .traits import Kind, Traits


class Neutral(Protocol):
    """Bunescu's two features of a neutral pronoun, for an entity with these heads."""

    def salience(self, heads: Iterable[int]) -> float: ...

    def compatibility(self, heads: Iterable[int], resolved: int | None = None) -> float | None: ...


class LinkRules:
    """What is forbidden and what is demanded, while a linker makes its links through `join`."""

    def __init__(self, entities: Entities) -> None:
        self.entities = entities
        self.demands: dict[int, Link] = {}
        """These links are made already."""
        self.owners: dict[int, int] = {}
        """The possessive pronoun of each mention that has one, which is never the same as it."""

    def objection(self, mention: int, antecedent: int) -> str | None:
        """The rule that forbids joining the entities of these two, if there is one."""
        return None

    def join(self, mention: int, link: Link) -> None:
        self.entities.merge(mention, link.antecedent)
        self.entities.links[mention] = link


class Discourse:
    """What the rules know of one text."""

    def link_rules(
        self,
        entities: Entities,
        heads: Sequence[int],
        likely: Sequence[bool],
        threshold: float = 0.0,
    ) -> LinkRules:
        """The mentions are in text order. Only `likely` ones are ever linked by demand."""
        return LinkRules(entities)

    def settle(self, entities: Entities, threshold: float, *, closed: bool) -> Prediction:
        """Apply the rules that come after the linker. With `closed`, no mention is added."""
        return entities.prediction()


class Lang:
    """Its words are in lower case."""

    pronouns: Mapping[str, str] = MappingProxyType({})
    """From each form of a pronoun to one of PRONOUN_CLASSES."""
    articles: Sequence[frozenset[str]] = (frozenset(), frozenset())
    """The definite ones, and the indefinite."""
    determiners = function_words = titles = conjunctions = possessive_endings = frozenset[str]()
    after_head = frozenset(", ( : - —".split())
    """Without a parse, a phrase's head is taken to be the word before the first of these."""
    unlinked_roles = frozenset[str]()
    """The relations, such as a predicate's, whose phrases the scheme seldom links."""

    def __init__(self, code: str) -> None:
        self.code = code

    @classmethod
    def load(cls, code: str, folder: Path | None = None, lm: str | None = None) -> Self:
        """With the `files` that are in this folder. `lm` names a language model to use."""
        if lm:
            raise ValueError(f"`lm` serves English only, and these weights are for {code!r}.")
        return cls(code)

    def files(self) -> dict[str, bytes]:
        return {}

    @classmethod
    def head_of(cls, text: Text, bounds: Bounds) -> int:
        start, end = bounds
        if text.parsed:
            return start + int(text.depths[start:end].argmin())
        stops = (i for i in range(start + 1, end) if text.lower[i] in cls.after_head)
        return next(stops, end) - 1

    def pronoun_class(self, token: Token) -> str | None:
        return None

    def traits(self, head: Token) -> Traits:
        return Traits(Kind.NAME if head.text[0].isupper() else Kind.NOUN)

    def is_reflexive(self, token: Token) -> bool:
        return False

    def is_pleonastic(self, token: Token) -> bool:
        return False

    def neutral_pronouns(self, text: Text) -> Callable[[int], Neutral | None]:
        """From a token to its features, if it is such a pronoun."""
        return lambda token: None

    def why_not(self, text: Text) -> str | None:
        """Why this text should not be resolved at all."""
        return None

    def find_turns(self, doc: Doc, text: str, markup: Markup) -> list[Turn]:
        """If it is a transcript."""
        return []

    def discourse(self, text: Text, constraints: Constraints) -> Discourse:
        return Discourse()
