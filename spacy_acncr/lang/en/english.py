"""English: its word lists, its language model and its rules, behind the resolvers' interface."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Self

from smart_open import open as open_compressed
from spacy.tokens import Doc, Token

from ...text.markup import Markup
from ...text.text import Text, Turn
from ..base import Discourse, Lang, Neutral
from ..constraints import Constraints
from ..traits import Traits
from . import agreement, transcripts
from . import lexicon as words
from .identification import is_other_language
from .lexicon import BUNDLED, WORDS, Lexicon, bundled_lexicon
from .lm import LanguageModel
from .neutral import NeutralPronouns
from .rules.discourse import EnglishDiscourse

_LM = "contexts.kenlm"


class English(Lang):
    pronouns = words.PRONOUNS
    articles = frozenset(["the"]), frozenset(["a", "an"])
    determiners, function_words, titles = words.DETERMINERS, words.FUNCTION_WORDS, words.TITLES
    conjunctions, possessive_endings = frozenset(["and", "or"]), frozenset(["'s", "'"])
    after_head = (function_words - pronouns.keys() - {"the", "a", "an"}).union(
        Lang.after_head, "that who which whose where from about".split()
    )
    unlinked_roles = frozenset(["attr", "oprd", "appos", "compound", "nmod"])

    def __init__(self, lexicon: Lexicon, lm: LanguageModel) -> None:
        super().__init__("en")
        self.lexicon, self.lm = lexicon, lm

    @classmethod
    def load(cls, code: str = "en", folder: Path | None = None, lm: str | None = None) -> Self:
        """A file that the folder lacks is the bundled one."""
        own = {name: folder / name for name in (WORDS, _LM) if folder and (folder / name).exists()}
        try:
            lexicon = (
                Lexicon.from_bytes(own[WORDS].read_bytes()) if WORDS in own else bundled_lexicon()
            )
        except (OSError, EOFError, zlib.error, ValueError, TypeError) as error:
            path = own.get(WORDS, BUNDLED / WORDS)
            raise ValueError(f"The word lists {path} are missing or damaged: {error}") from error
        model = Path(lm) if lm else own.get(_LM, BUNDLED / _LM)
        with open_compressed(model, "rb") as file:
            return cls(lexicon, LanguageModel(file.read(), str(model)))

    def files(self) -> dict[str, bytes]:
        return {WORDS: self.lexicon.to_bytes(), _LM: self.lm.data}

    def pronoun_class(self, token: Token) -> str | None:
        return agreement.pronoun_class(token)

    def traits(self, head: Token) -> Traits:
        return agreement.traits_of(head, self.lexicon)

    def is_reflexive(self, token: Token) -> bool:
        return token.lower_.endswith(("self", "selves"))

    def is_pleonastic(self, token: Token) -> bool:
        return agreement.is_pleonastic(token)

    def neutral_pronouns(self, text: Text) -> Callable[[int], Neutral | None]:
        return NeutralPronouns(text, self.lexicon, self.lm).at

    def why_not(self, text: Text) -> str | None:
        return "it is not English" if is_other_language(text) else None

    def find_turns(self, doc: Doc, text: str, markup: Markup) -> list[Turn]:
        return transcripts.find_turns(doc, text, markup, self.lexicon)

    def discourse(self, text: Text, constraints: Constraints) -> Discourse:
        return EnglishDiscourse(text, self, self.lexicon, constraints)
