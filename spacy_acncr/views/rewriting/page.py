"""What the characters of a text say of where to edit it, and how it spells."""

import re
from functools import cached_property

from spacy.tokens import Token

from ...text.text import Text

_JOINED_BEFORE = re.compile(r"([/\\@#=$%&]|\w[-+:]|[^\W_]_)\Z")
_JOINED_AFTER = re.compile(r"[/\\@=]|[-+:&(][^\W_]|_[^\W_]|\.[a-z\d]")
"""What makes a word part of a path, an address, an identifier or a form such as "s/he"."""


class Page:
    def __init__(self, text: Text) -> None:
        self.text, self.marked = text, bool(text.markup)
        self._original, self._verbatim = text.original, set(text.verbatim)

    def is_verbatim(self, token: Token) -> bool:
        return token.i in self._verbatim

    @cached_property
    def _fixed(self) -> bytearray:
        fixed, markup = bytearray(len(self._original)), self.text.markup
        for start, end in (*markup.hidden, *markup.verbatim, *markup.links, *markup.targets):
            fixed[start:end] = b"\1" * (end - start)
        return fixed

    def may_edit(self, start: int, end: int) -> bool:
        """Whether these words are prose: no markup, no link's text, and no part of a path."""
        first, last = self.text.characters(start, end)
        joined = _JOINED_BEFORE.search(self._original, max(0, first - 2), first)
        if joined or _JOINED_AFTER.match(self._original, last):
            return False
        return not self.marked or self._fixed.find(1, first, last) < 0

    @cached_property
    def _stray(self) -> bytearray:
        """The characters of each paragraph that has a backtick outside code."""
        stray = bytearray(len(self._original))
        for block in (
            re.finditer(r"(?m)(?:^[^\S\n]*+\S.*\n?)+", self._original)
            if "`" in self._original
            else ()
        ):
            ticks = (block.start() + tick.start() for tick in re.finditer("`", block[0]))
            if not all(self._fixed[tick] for tick in ticks):
                stray[slice(*block.span())] = b"\1" * len(block[0])
        return stray

    def takes_code(self, word: int) -> bool:
        """Whether a code span here would be one, and not pair with another backtick."""
        return not self._stray[self.text.characters(word, word + 1)[0]]

    @cached_property
    def apostrophe(self) -> str:
        return "’" if self._original.count("’") > self._original.count("'") else "'"

    @cached_property
    def words(self) -> set[str]:
        return set(self.text.words)

    @cached_property
    def capitalised(self) -> set[str]:
        """The words that have a capital within a sentence, and never lack it."""
        found = re.findall(r"(?<!\S)(?:[a-z]+|The) (?=([A-Z]\w+))", self.text.joined)
        return {word for word in found if word.lower() not in self.words}

    @cached_property
    def mass_nouns(self) -> set[str]:
        """The singular nouns that stand alone as a phrase somewhere, as in "made of graphite"."""
        roles = ("nsubj", "nsubjpass", "dobj", "pobj")
        return {
            t.text for t in self.text.doc if t.tag_ == "NN" and t.dep_ in roles and not t.n_lefts
        }

    def voice(self, token: Token) -> tuple[int, int]:
        """The speaker and the quotation that a word belongs to."""
        return int(self.text.speakers[token.i]), int(self.text.quotes[token.i])
