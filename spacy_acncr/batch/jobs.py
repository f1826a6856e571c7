"""A pipeline described by plain values, so that any process can build it and resolve texts."""

import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from .. import storage
from ..formats.jsonlines import check_unicode
from ..model import weights
from ..pipeline.base import CorefPipe
from ..text.annotation import annotate, of_tokens
from ..text.parsers import syntax_pipes
from ..text.reading import read_text
from ..text.text import SKIPPED_KEY
from ..views.cluster import Cluster
from ..views.coref import Coref, names_in

PARSER = "en_core_web_sm"
MAX_CHARACTERS = 4_000_000
"""War and Peace has about 3,200,000."""
TOO_LONG = f"the text is over the limit of {MAX_CHARACTERS:,} characters; split it"
_RUN = re.compile(r"[\W_]{20}|^.{2000}")
_ACCENT_STOP = re.compile(r"(?<=\w\w[\u0300-\u036f])\.$")
_MAX_STRINGS = 2_000_000
"""spaCy keeps every word that it has met. Past this many, the pipeline is loaded afresh."""
_BUILDING = threading.Lock()


def check_text(text: object, field: str) -> str:
    if not isinstance(text, str):
        raise ValueError(f'the field "{field}" is not a string')
    if len(text) > MAX_CHARACTERS:
        raise ValueError(TOO_LONG)
    return check_unicode(text)


def check_pipeline(model: str) -> None:
    if model in storage.bundled_weights() and not Path(model).exists():
        raise FileNotFoundError(f"{model} is no spaCy pipeline: give --pretrained {model}")
    if not (Path(model).exists() or spacy.util.is_package(model) or model.startswith("blank:")):
        raise FileNotFoundError(
            f"No spaCy pipeline named {model}. Install it with: python -m spacy download {model}"
        )


def default_pipeline(component: str, pretrained: str | None) -> str:
    """A blank one, unless these are English weights that need a parser."""
    if component != weights.COMPONENT:
        return PARSER
    meta = storage.read_meta(storage.find_weights(pretrained or "en-base", component))
    language = storage.language_of(meta)
    needs_parser = language == "en" and weights.SYNTAX_SETTINGS not in meta.get("files", ())
    return PARSER if needs_parser and spacy.util.is_package(PARSER) else f"blank:{language}"


def load_pipeline(model: str, exclude: Iterable[str] = ()) -> Language:
    check_pipeline(model)
    return spacy.load(model, exclude=list(exclude))


def _mend_tokenizer(tokenizer: Any) -> None:
    """spaCy takes the marks off a word one by one, and reads all of it again each time. It also
    leaves the full stop on a word that ends in a decomposed accent."""
    if isinstance(tokenizer, Tokenizer):
        rules: Any = tokenizer
        whole, suffix = rules.token_match, rules.suffix_search
        rules.token_match = lambda word: _RUN.search(word) or (whole and whole(word))
        rules.suffix_search = lambda word: (suffix and suffix(word)) or _ACCENT_STOP.search(word)


class Outcome(NamedTuple):
    result: Any
    """None if the text failed."""
    problem: str | None
    """Why it failed, or was skipped."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """The options of `acncr resolve` that decide what becomes of a text."""

    model: str | None = None
    component: str = "acncr"
    pretrained: str | None = None
    threshold: float | None = None
    nouns: bool = False
    min_confidence: float = 0.0
    prefix: str = ""
    parts: bool = False
    gloss: bool = False
    entities: bool = False
    chunk_size: int | None = None

    @property
    def added(self) -> list[str]:
        names = ["resolved", "clusters", "scores"]
        names += ["entities"] * self.entities + ["chunks"] * bool(self.chunk_size)
        return [self.prefix + name for name in names]

    def __getstate__(self) -> dict[str, Any]:
        """Another process builds the pipeline for itself."""
        return asdict(self)

    @property
    def nlp(self) -> Language:
        with _BUILDING:
            nlp = vars(self).get("_nlp")
            if nlp is None or len(nlp.vocab.strings) > _MAX_STRINGS:
                nlp = vars(self)["_nlp"] = self._build()
        return nlp

    def _build(self) -> Language:
        nlp = load_pipeline(self.model or default_pipeline(self.component, self.pretrained))
        nlp.max_length = MAX_CHARACTERS
        _mend_tokenizer(nlp.tokenizer)
        if not any(isinstance(pipe, CorefPipe) for _, pipe in nlp.pipeline):
            nlp.add_pipe(
                self.component, config={"pretrained": self.pretrained} if self.pretrained else {}
            )
        elif self.pretrained:
            raise ValueError(f"{self.model} has a resolver of its own, so leave out `pretrained`.")
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, CorefPipe):
                pipe.spans_prefix, pipe.warns = "coref", False
                pipe.threshold = pipe.threshold if self.threshold is None else self.threshold
                pipe.load()
        return nlp

    def process(self, text: str) -> Doc:
        """A parser in the pipeline reads a paragraph at a time, and none of the layout."""
        nlp = self.nlp
        doc, pipes = nlp.make_doc(text), syntax_pipes(nlp)
        if "parser" not in pipes.values():
            return nlp(doc)
        resolver = next(pipe for _, pipe in nlp.pipeline if isinstance(pipe, CorefPipe))
        if len(words := read_text(doc, nlp, resolver.lang.find_turns)):
            annotate(doc, of_tokens(doc, words))
        return nlp(doc, disable=list(pipes))

    def rewrite(self, coref: Coref) -> str:
        return coref.resolve(
            nouns=self.nouns, parts=self.parts, gloss=self.gloss, min_confidence=self.min_confidence
        )

    def attempt(self, text: str, view: Callable[[Doc], Any]) -> Outcome:
        """A fault in one text must not stop the others. One in the model does."""
        self.nlp  # noqa: B018
        try:
            doc = self.process(text)
            skipped = doc.user_data.get(SKIPPED_KEY)
            return Outcome(view(doc), skipped and f"left as it is: {skipped}")
        except Exception as error:
            return Outcome(None, f"cannot be resolved: {error!r}")

    def fields(self, doc: Doc) -> dict[str, Any]:
        """The `added` fields of a record with this text."""
        coref = Coref(doc)
        offsets = [[(m.start_char, m.end_char) for m in cluster] for cluster in coref.clusters]
        values: list[Any] = [
            self.rewrite(coref),
            offsets,
            [cluster.scores for cluster in coref.clusters],
        ]
        if self.entities:
            values.append(list(map(_entity, range(len(offsets)), coref.clusters)))
        if self.chunk_size:
            values.append([self._chunk(coref, *cut) for cut in coref._cut_up(self.chunk_size)])
        return dict(zip(self.added, values, strict=True))

    def _chunk(self, coref: Coref, start: int, end: int) -> dict[str, Any]:
        chunk = coref.chunk((start, end), gloss=self.gloss, min_confidence=self.min_confidence)
        found = {"text": chunk.text, "start": start, "end": end, "entities": names_in(chunk)}
        return found | {"headings": chunk.headings, "speaker": chunk.speaker}


def _entity(place: int, cluster: Cluster) -> dict[str, Any]:
    names = ("name", "aliases", "label", "kb_id")
    return {"cluster": place} | {name: getattr(cluster, name) for name in names}
