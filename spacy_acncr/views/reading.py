"""What the views of a Doc share, each part made when it is first needed."""

from functools import cached_property, partial

from spacy.tokens import Doc, Span

from ..lang.en.lexicon import bundled_lexicon
from ..lang.en.transcripts import find_turns
from ..text.annotation import stored
from ..text.clusters import Confidences, language_of
from ..text.reading import read_text
from ..text.text import Text


class Reading:
    def __init__(self, doc: Doc, prefix: str) -> None:
        self._doc, self._prefix = doc, prefix
        self.language = language_of(doc, prefix)
        self.english = self.language in ("en", "xx", "")

    @cached_property
    def text(self) -> Text:
        turns = partial(find_turns, lexicon=bundled_lexicon()) if self.english else None
        annotation = stored(self._doc, self._prefix)
        return read_text(self._doc, None, turns, labels=True, annotation=annotation)

    @cached_property
    def confidences(self) -> Confidences:
        return Confidences(self._doc, self._prefix)

    def locate(self, span: Span) -> Span:
        """A span of the Doc, in the Text. It is empty if the span holds no prose."""
        return self.text.doc[slice(*self.text.locate(span) or (0, 0))]
