"""A Doc without its markup, which is what naming and rewriting read."""

import re
from functools import cached_property

import numpy as np
from spacy.tokens import Doc, Span, Token

from ..lang.en.lexicon import bundled_lexicon
from ..lang.en.transcripts import find_turns
from ..text.layout import lay_out
from ..text.markup import Markup, Offsets, read_markup
from ..text.parsing import SYNTAX, copy_annotation
from ..text.reading import read_text
from ..text.text import Text, strings

_JOINED_BEFORE = re.compile(r"([/\\@#=$%&]|\w[-+:]|[^\W_]_)\Z")
_JOINED_AFTER = re.compile(r"[/\\@=]|[-+:&(][^\W_]|_[^\W_]|\.[a-z\d]")
"""What makes a word part of a path, an address, an identifier or a form such as "s/he"."""


class Prose:
    """For a text with no markup, `doc` has the tokens of the Doc itself."""

    def __init__(self, source: Doc) -> None:
        self.source, self.text = source, source.text
        self._markup = read_markup(self.text)
        self.marked = bool(self._markup) and not source.has_unknown_spaces
        self._layout = lay_out(source, self._markup if self.marked else Markup())
        self._verbatim = set(self._layout.verbatim)
        if self.marked:
            self.doc = copy_annotation(source, self._layout)
        else:
            # The tokenizer can leave a token's edges crossed, so that reading its children crashes.
            self.doc = Doc(source.vocab, strings(source, "ORTH"), source.to_array("SPACY").tolist())
            columns = [*SYNTAX, *["SENT_START"] * (not source.has_annotation("DEP"))]
            self.doc.from_array(columns, source.to_array(columns))  # type: ignore[arg-type]

    def locate(self, span: Span) -> Span:
        """A span of the source, here. It is empty if the span holds no prose."""
        if not self.marked:
            return self.doc[span.start : span.end]
        start = int(np.searchsorted(self._layout.ends, span.start, side="right"))
        return self.doc[start : max(start, int(np.searchsorted(self._layout.source, span.end)))]

    def restore(self, start: int, end: int) -> tuple[int, int]:
        """The tokens of the source that these words are."""
        if not self.marked:
            return start, end
        return int(self._layout.source[start]), int(self._layout.ends[end - 1])

    def offsets(self, start: int, end: int) -> Offsets:
        """The characters of the source that these words are."""
        if not self.marked:
            return self.doc[start].idx, self.doc[end - 1].idx + len(self.doc[end - 1])
        return int(self._layout.offsets[start, 0]), int(self._layout.offsets[end - 1, 1])

    def between(self, start_char: int, end_char: int) -> Span:
        """The words that lie wholly within these characters of the source."""
        start = int(np.searchsorted(self._edges[0], start_char))
        end = int(np.searchsorted(self._edges[1], end_char, side="right"))
        return self.doc[start : max(start, end)]

    @cached_property
    def _edges(self) -> np.ndarray:
        plain = self.doc.to_array(["IDX", "LENGTH"]).astype(np.int64).reshape(-1, 2).cumsum(1)
        return np.ascontiguousarray((self._layout.offsets if self.marked else plain).T)

    def is_verbatim(self, token: Token) -> bool:
        return token.i in self._verbatim

    def written(self, token: Token) -> str:
        """A word as it is copied: inline code keeps its marks."""
        if token.i not in self._verbatim:
            return token.text
        return " ".join(self.text[slice(*self.offsets(token.i, token.i + 1))].split())

    @cached_property
    def _fixed(self) -> bytearray:
        fixed, markup = bytearray(len(self.text)), self._markup
        for start, end in (*markup.hidden, *markup.verbatim, *markup.links, *markup.targets):
            fixed[start:end] = b"\1" * (end - start)
        return fixed

    def may_edit(self, start: int, end: int) -> bool:
        """Whether these words are prose: no markup, no link's text, and no part of a path."""
        first, last = self.offsets(start, end)
        joined = _JOINED_BEFORE.search(self.text, max(0, first - 2), first)
        if joined or _JOINED_AFTER.match(self.text, last):
            return False
        return not self.marked or self._fixed.find(1, first, last) < 0

    @cached_property
    def _stray(self) -> bytearray:
        """The characters of each paragraph that has a backtick outside code."""
        stray = bytearray(len(self.text))
        for block in (
            re.finditer(r"(?m)(?:^[^\S\n]*+\S.*\n?)+", self.text) if "`" in self.text else ()
        ):
            ticks = (block.start() + tick.start() for tick in re.finditer("`", block[0]))
            if not all(self._fixed[tick] for tick in ticks):
                stray[slice(*block.span())] = b"\1" * len(block[0])
        return stray

    def takes_code(self, word: int) -> bool:
        """Whether a code span here would be one, and not pair with another backtick."""
        return not self._stray[self.offsets(word, word + 1)[0]]

    @cached_property
    def apostrophe(self) -> str:
        return "’" if self.text.count("’") > self.text.count("'") else "'"

    @cached_property
    def words(self) -> set[str]:
        return set(strings(self.doc, "ORTH"))

    @cached_property
    def capitalised(self) -> set[str]:
        """The words that have a capital within a sentence, and never lack it."""
        found = re.findall(r"(?<!\S)(?:[a-z]+|The) (?=([A-Z]\w+))", self.doc.text)
        return {word for word in found if word.lower() not in self.words}

    @cached_property
    def mass_nouns(self) -> set[str]:
        """The singular nouns that stand alone as a phrase somewhere, as in "made of graphite"."""
        roles = ("nsubj", "nsubjpass", "dobj", "pobj")
        return {t.text for t in self.doc if t.tag_ == "NN" and t.dep_ in roles and not t.n_lefts}

    @cached_property
    def _spoken(self) -> Text:
        return read_text(self.source, None, find_turns(self.source, bundled_lexicon()))

    def voice(self, token: Token) -> tuple[int, int]:
        """The speaker and the quotation that a word belongs to."""
        text, (source, _) = self._spoken, self.restore(token.i, token.i + 1)
        place = min(int(np.searchsorted(text.source, source)), len(text) - 1)
        return int(text.speakers[place]), int(text.quotes[place])
