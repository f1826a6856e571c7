"""What the characters of a text say of where to edit it, and how it spells."""

import re
from functools import cached_property

from markdown_it.common.utils import normalizeReference
from spacy.tokens import Token

from ...lang.en.lexicon import bundled_lexicon
from ...text.text import Text

_JOINED_BEFORE = re.compile(r"([/\\@#=$%&]|\w[-+:]|[^\W_]_)\Z")
_JOINED_AFTER = re.compile(r"[/\\@=]|[-+:&(][^\W_]|_[^\W_]|\.[a-z\d]")
"""What makes a word part of a path, an address, an identifier or a form such as "s/he"."""

_MARKS = re.compile(r"[*\[\]<>|~\\`$]|\b_|_\b|^([#+=-]|\d+[.)])", re.M)
_CODE = re.compile(r"(`+)[^|>]*?\1")
_BROKEN = re.compile(r"(?<=\w)-[ \t]*\r?\n")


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

    def may_edit(self, start: int, end: int, new: str) -> bool:
        """Whether these words are prose, and no link's text or part of a path, and stay so.

        A gloss, which has no words, goes by the word before it.
        """
        first, last = self.text.characters(min(start, end - 1), end)
        joined = _JOINED_BEFORE.search(self._original, max(0, first - 2), first)
        if joined or _JOINED_AFTER.match(self._original, last):
            return False
        if not self.marked:
            return "`" not in new
        # A code span here must be one, and not pair with another backtick.
        has_marks = _MARKS.search(_CODE.sub("x", new) + "\n" + self._original[first:last])
        return not (
            has_marks or ("`" in new and self._stray[first]) or any(self._fixed[first:last])
        )

    def written(self, start: int, end: int, new: str) -> tuple[int, int, str]:
        """The characters that a change replaces, and its text. A gloss must not make a link."""
        if start < end:
            return *self.text.characters(start, end), new
        place, labels = int(self.text.offsets[end - 1, 1]), self.text.markup.references
        after = self._original[place : place + 2].lstrip(" ")[:1]
        links = after == "(" and self._original[place] == "("
        links |= bool(labels) and (after == "[" or normalizeReference(new) in labels)
        return place, place, f" \\[{new}\\]" if links else f" [{new}]"

    def is_broken(self, word: Token) -> bool:
        """Whether it ends a line with a hyphen."""
        return bool(_BROKEN.match(self._original, self.text.offsets[word.i, 1] - 1))

    def knows(self, word: str) -> bool:
        nouns = bundled_lexicon().nouns
        return word in self.words or not nouns.keys().isdisjoint((word.lower(), word.lower()[:-1]))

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
    def counted(self) -> set[str]:
        """The words that follow "a" or "an", and so would need an article."""
        return set(re.findall(r"\ban? (?=(\w+))", self.text.joined))

    def voice(self, token: Token) -> tuple[int, int]:
        """The speaker and the quotation that a word belongs to."""
        return int(self.text.speakers[token.i]), int(self.text.quotes[token.i])
