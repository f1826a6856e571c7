"""Building a Doc that says who speaks."""

from collections.abc import Iterable

from spacy.language import Language
from spacy.tokens import Doc

from .text import SPEAKERS_KEY


def make_conversation(nlp: Language, turns: Iterable[tuple[object, str]]) -> Doc:
    """A tokenised Doc of (speaker, text) turns, one to a line. Pass it to `nlp` like a text."""
    turns = list(turns)
    doc = nlp.make_doc("\n".join(text for _, text in turns))
    spans, offset = [], 0
    for speaker, text in turns:
        if text.strip():
            start, end = offset + len(text) - len(text.lstrip()), offset + len(text.rstrip())
            span = doc.char_span(start, end, label=str(speaker), alignment_mode="expand")
            assert span is not None
            spans.append(span)
        offset += len(text) + 1
    doc.spans[SPEAKERS_KEY] = spans
    return doc
