"""From a Doc to its Text."""

from collections.abc import Callable, Sequence
from unicodedata import normalize

from spacy.language import Language
from spacy.tokens import Doc

from .annotation import annotation_of, of_words
from .layout import lay_out
from .markup import Markup, read_markup
from .parsers import parsed
from .text import GENRE_KEY, Matrix, Text, Turn, text_of, words_doc

FindTurns = Callable[[Doc, str, Markup], Sequence[Turn]]


def read_text(
    doc: Doc,
    parser: Language | None = None,
    find_turns: FindTurns | None = None,
    *,
    markup: bool = True,
    labels: bool = False,
    annotation: Matrix | None = None,
) -> Text:
    """The words of a Doc, with its own annotation or this one, or else that of a `parser`.

    The speakers' `labels` are words only if they are asked for.
    """
    original, markup = text_of(doc), markup and not doc.has_unknown_spaces
    marks = read_markup(original) if markup else Markup()
    turns = tuple(find_turns(doc, original, marks)) if find_turns else ()
    layout = lay_out(doc, original, marks, turns, labels=labels)
    # macOS and PDF extractors write "ë" as two characters.
    composed = markup and not original.isascii()
    words = [normalize("NFC", word) for word in layout.words] if composed else layout.words
    matrix = of_words(annotation_of(doc) if annotation is None else annotation, layout)
    clean = words_doc(doc.vocab, words, layout.spaces, matrix, layout.verbatim)
    text = Text(clean, *layout[2:], doc.user_data.get(GENRE_KEY), turns, original, marks)
    return parsed(parser, doc, text) if parser else text
