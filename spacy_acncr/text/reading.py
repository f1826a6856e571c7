"""From a Doc to its Text."""

from collections.abc import Sequence
from unicodedata import normalize
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc

from . import parsing
from .layout import Layout, lay_out
from .markup import Markup, read_markup
from .text import GENRE_KEY, Text, Turn

_annotated: "WeakKeyDictionary[Doc, bytes]" = WeakKeyDictionary()
"""The Docs that got their parse from `annotate`, each with the words that were parsed."""


def read_text(
    doc: Doc, nlp: Language | None = None, turns: Sequence[Turn] = (), *, markup: bool = True
) -> Text:
    """Build the Text of a Doc, using the parser of `nlp`, if it has one, where needed."""
    markup &= not doc.has_unknown_spaces
    layout = lay_out(doc, read_markup(doc.text) if markup else Markup(), turns)
    if markup:  # macOS and PDF extractors write "ë" as two characters
        layout = layout._replace(words=[normalize("NFC", word) for word in layout.words])
    if not layout.words:
        clean = Doc(doc.vocab)
    elif _is_tidy(doc, layout) and doc.has_annotation("DEP"):
        clean = doc
    elif _annotated.get(doc) == layout.source.tobytes() or not _can_parse(nlp):
        clean = parsing.copy_annotation(doc, layout)
    else:
        assert nlp is not None
        clean = parsing.parse(nlp, doc, layout)
    places = layout.source, layout.ends, layout.speakers, layout.rows
    return Text(clean, *places, layout.breaks, doc.user_data.get(GENRE_KEY), tuple(turns))


def _can_parse(nlp: Language | None) -> bool:
    return nlp is not None and "parser" in parsing.syntax_pipes(nlp).values()


def _is_tidy(doc: Doc, layout: Layout) -> bool:
    if len(layout.words) != len(doc) or len(doc) > parsing.PARSED_AT_ONCE:
        return False
    whole = sum(map(len, layout.words)) == doc.to_array("LENGTH").sum()
    # A space after the last word is too common, and too slight, to parse again for.
    spaced = layout.spaces[:-1] == doc.to_array("SPACY")[:-1].tolist()
    return whole and spaced and not layout.breaks and not layout.verbatim


def annotate(doc: Doc, text: Text) -> None:
    """Give a Doc the parse of its Text, so that it is not parsed again."""
    if text.parsed:
        parsing.annotate(doc, text.doc, text.source)
        _annotated[doc] = text.source.tobytes()
