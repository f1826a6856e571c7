"""What the integrations share: a text resolved once, and each of its chunks rewritten."""

import hashlib
from collections.abc import Container, Sequence
from importlib.metadata import version
from typing import NamedTuple

from spacy.language import Language

from ..batch.jobs import Job, check_text
from ..pipeline.base import CorefPipe, warn_if_skipped
from ..text.clusters import DEFAULT_PREFIX
from ..views.coref import Coref, names_in
from .placing import place


class Passage(NamedTuple):
    text: str
    original_text: str
    start_index: int
    end_index: int
    entities: str
    """One string, like `headings`, since some vector stores take no lists and no None."""
    headings: str
    speaker: str

    def metadata(self, taken: Container[str]) -> dict[str, str | int]:
        """A key that the document has itself gets a prefix."""
        added = {}
        for name, value in list(self._asdict().items())[1:]:
            while name in taken:
                name = f"coref_{name}"
            added[name] = value
        return added


class Resolver:
    def __init__(self, nlp: Language | None, gloss: bool) -> None:
        self._nlp, self._gloss, self._job = nlp, gloss, Job()

    def _coref(self, text: str) -> Coref:
        if self._nlp is None:
            doc = self._job.process(check_text(text, "text"))
            warn_if_skipped(doc, self._job.component)
            return Coref(doc)
        doc = self._nlp(text)
        for _, pipe in self._nlp.pipeline:
            if isinstance(pipe, CorefPipe):
                return Coref(doc, pipe.spans_prefix)
        coref = Coref(doc)
        if not coref.clusters and f"{DEFAULT_PREFIX}_mentions" not in doc.spans:
            raise ValueError('This pipeline sets no clusters. Call nlp.add_pipe("acncr") first.')
        return coref

    def fingerprint(self) -> str:
        """It differs between pipelines that may give other passages."""
        nlp = self._nlp or self._job.nlp
        settings = f"{version('spacy-acncr')} {self._gloss} {nlp.config.to_str()}"
        found = hashlib.sha256(settings.encode())
        for name, pipe in nlp.pipeline:
            found.update(name.encode())
            if isinstance(pipe, CorefPipe):
                found.update(pipe.fingerprint())
            elif hasattr(pipe, "to_bytes"):
                found.update(pipe.to_bytes(exclude=["vocab"]))
        return found.hexdigest()

    def passages(self, text: str, chunks: Sequence[str]) -> list[Passage]:
        coref, found = self._coref(text), []
        for start, end in place(text, chunks):
            chunk = coref.chunk((start, end), gloss=self._gloss)
            context = "; ".join(names_in(chunk)), " > ".join(chunk.headings), chunk.speaker or ""
            found.append(Passage(chunk.text, text[start:end], start, end, *context))
        return found
