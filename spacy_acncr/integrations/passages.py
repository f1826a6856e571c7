"""What the integrations share: a text resolved once, and each of its chunks rewritten."""

from collections.abc import Sequence
from typing import NamedTuple

from spacy.language import Language

from ..batch.jobs import Job, check_text
from ..doc.clusters import DEFAULT_PREFIX
from ..pipeline.base import CorefPipe
from ..views.coref import Coref, names_in
from .placing import place


class Passage(NamedTuple):
    text: str
    original_text: str
    start_index: int
    end_index: int
    entities: str
    """One string, since some vector stores take no lists."""

    @property
    def metadata(self) -> dict[str, str | int]:
        return {name: value for name, value in self._asdict().items() if name != "text"}


class Resolver:
    def __init__(self, nlp: Language | None) -> None:
        self._nlp, self._job = nlp, Job()

    def _coref(self, text: str) -> Coref:
        if self._nlp is None:
            return Coref(self._job.process(check_text(text, "text")))
        doc = self._nlp(text)
        for _, pipe in self._nlp.pipeline:
            if isinstance(pipe, CorefPipe):
                return Coref(doc, pipe.spans_prefix)
        coref = Coref(doc)
        if not coref.clusters and f"{DEFAULT_PREFIX}_mentions" not in doc.spans:
            raise ValueError('This pipeline sets no clusters. Call nlp.add_pipe("acncr") first.')
        return coref

    def passages(self, text: str, chunks: Sequence[str]) -> list[Passage]:
        places, coref = place(text, chunks), self._coref(text)
        return [
            Passage(chunk.text, text[start:end], start, end, "; ".join(names_in(chunk)))
            for (start, end), chunk in zip(places, map(coref.chunk, places), strict=True)
        ]
