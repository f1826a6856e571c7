"""What no pronoun carries: the headings above a word, and who says it."""

from bisect import bisect_right
from collections.abc import Sequence

from spacy.tokens import Doc, Span

from ..text.text import SPEAKERS_KEY, Text


class Context:
    def __init__(self, doc: Doc, text: Text, quotes: Sequence[tuple[Span, Span | None]]) -> None:
        self._text, self._starts = text, [start for start, _ in text.markup.headings]
        self._paths: list[list[tuple[int, str]]] = [[]]
        for level, title in text.markup.titles:
            self._paths.append(
                [*(above for above in self._paths[-1] if above[0] < level), (level, title)]
            )
        turns = [
            (text.between(t.heading[0], len(text.original)).start, text.original[slice(*t.label)])
            for t in text.turns
        ]
        turns += [
            (b[0], turn.label_)
            for turn in doc.spans.get(SPEAKERS_KEY, ())
            if (b := text.locate(turn))
        ]
        self._names = {
            int(text.speakers[word]): name for word, name in turns[::-1] if word < len(text)
        }
        located = ((text.locate(span), speaker) for span, speaker in quotes)
        self._quoted = {
            int(text.quotes[bounds[0]]): speaker for bounds, speaker in located if bounds
        }

    def headings(self, character: int) -> list[str]:
        path = self._paths[bisect_right(self._starts, character)]
        return [title for _, title in path if title]

    def speaker(self, word: int) -> str | Span | None:
        """The label of its turn, or else a mention of the speaker of its quotation."""
        turn, quotation = int(self._text.speakers[word]), int(self._text.quotes[word])
        if turn:
            return self._names.get(turn)
        return self._quoted.get(quotation) if quotation else None
