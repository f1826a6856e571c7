"""What the two components have in common: their input, output, scoring and saving."""

import gc
import hashlib
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from thinc.api import Model, Optimizer

from .. import storage
from ..files import read_folder, write_folder
from ..lang import lang_class
from ..lang.base import Lang
from ..lang.constraints import NO_CONSTRAINTS, Constraints
from ..text.clusters import (
    Prediction,
    Speech,
    drop_crossing,
    part_keys,
    quote_keys,
    text_order,
    write_clusters,
    write_language,
    write_pairs,
)
from ..text.conversation import add_labels
from ..text.reading import read_text
from ..text.text import SKIPPED_KEY, Bounds, Text
from ..training.gold import Gold, GoldReader

SCORE_WEIGHTS: dict[str, float | None] = {
    "coref_f": 1.0,
    "coref_p": 0.0,
    "coref_r": 0.0,
    "coref_it_f": 0.0,
}
_LOADING = threading.RLock()
"""One for all components, which must stay picklable. Loading also sets torch's global state."""


@contextmanager
def _without_collection() -> Iterator[None]:
    """Loading imports a great many objects that stay, and the collector would go over them all."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def warn_if_skipped(doc: Doc, component: str) -> None:
    if reason := doc.user_data.get(SKIPPED_KEY):
        message = f"{component} gives {doc[:12].text[:60]!r} no clusters: {reason}."
        # `warn` would keep each message for ever, and show none of them twice.
        warnings.warn_explicit(message, UserWarning, __file__, 0)


class CorefPipe(TrainablePipe):
    """Subclasses find the clusters of a Text, and read and write their own weights."""

    component: str
    warns = True
    """Of each text that it skips, unless the caller reports those."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: Model,
        *,
        pretrained: str | None,
        spans_prefix: str,
        threshold: float,
        mentions_key: str | None,
        singletons: bool | None,
        lm: str | None,
        scorer: Callable | None,
        constraints: Constraints | None = None,
    ) -> None:
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be from 0 to 1, not {threshold}.")
        if not spans_prefix:
            raise ValueError("spans_prefix cannot be empty.")
        super().__init__(nlp.vocab, model, name)
        self.scorer = scorer
        self.pretrained = pretrained
        self.spans_prefix = spans_prefix
        self.threshold = threshold
        self.mentions_key = mentions_key
        self.singletons = singletons
        self.lm = lm
        self.constraints = constraints or NO_CONSTRAINTS
        self._nlp = nlp
        self._lang: Lang | None = None
        self._gold = GoldReader(spans_prefix)

    def _resolve(self, text: Text, given: Sequence[Bounds] | None) -> tuple[Text, Prediction]:
        """The text with whatever syntax the resolver gives it, and its clusters."""
        raise NotImplementedError

    def _learn(self, docs: Sequence[Doc], texts: Sequence[Text], golds: Sequence[Gold]) -> float:
        raise NotImplementedError

    @property
    def _gives_singletons(self) -> bool:
        return bool(self.singletons)

    def _without_parse(self) -> None:
        raise NotImplementedError

    def _learned(self) -> Iterator[bytes]:
        raise NotImplementedError

    def _load_weights(self, folder: Path, meta: dict[str, Any], **options: Any) -> None:
        raise NotImplementedError

    def _save_weights(
        self, folder: Path, *, whole: bool
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        raise NotImplementedError

    def load(self) -> Self:
        """Do now what the first text would otherwise wait for."""
        return self._loaded()

    def _loaded(self) -> Self:
        """Load the `pretrained` weights, if there are none yet."""
        if self._lang is None:
            if self.pretrained is None:
                raise ValueError(f"{self.name} has no weights: train it, or set `pretrained`.")
            with _LOADING, _without_collection():
                if self._lang is None:  # another thread may have been first
                    self._load(storage.find_weights(self.pretrained, self.component))
        return self

    @property
    def lang(self) -> Lang:
        self._loaded()
        assert self._lang is not None
        return self._lang

    def _load(self, folder: Path, lang: Lang | None = None, **options: Any) -> None:
        meta = storage.check(folder, self.component)
        # A model that was saved with the weights is read from there, wherever it came from.
        lm = None if self.lm == meta.get("lm") else self.lm
        code = self._language_of(meta)
        lang = lang or lang_class(code).load(code, folder, lm)
        self._load_weights(folder, meta, **options)
        self._lang = lang

    def _language_of(self, meta: Mapping[str, Any]) -> str:
        return "en"

    def read_text(self, doc: Doc, *, corpus: bool = False) -> Text:
        """With the Doc's own syntax. A `corpus` has no markup, and says itself who speaks."""
        return self._text_of(doc, corpus, parser=self._nlp)

    def _text_of(self, doc: Doc, corpus: bool, **syntax: Any) -> Text:
        turns = self.lang.find_turns if self.constraints.speakers and not corpus else None
        return read_text(doc, find_turns=turns, markup=not corpus, **syntax)

    def _read(self, doc: Doc) -> tuple[Text, dict[Bounds, Bounds] | None]:
        """The Doc's Text, and any given mentions: from their bounds there to those in the Doc."""
        text = self.read_text(doc)
        if len(text) and not text.parsed:
            self._without_parse()
        if self.mentions_key is None:
            return text, None
        if self.mentions_key not in doc.spans:
            raise ValueError(
                f"{self.name} links the mentions in doc.spans[{self.mentions_key!r}] "
                f"(its mentions_key), but this Doc has only the keys {list(doc.spans)}."
            )
        spans = doc.spans[self.mentions_key]
        given = {bounds: (s.start, s.end) for s in spans if (bounds := text.locate(s))}
        return text, {bounds: given[bounds] for bounds in self._usable(given)}

    @staticmethod
    def _usable(mentions: Iterable[Bounds]) -> list[Bounds]:
        return drop_crossing(sorted(mentions, key=text_order))

    def predict(self, docs: Iterable[Doc]) -> list[Prediction]:
        return [self._predict_one(doc) for doc in docs]

    def _predict_one(self, doc: Doc) -> Prediction:
        self._loaded()
        text, given = self._read(doc)
        if not len(text) or given == {}:
            return Prediction([], {})
        if reason := self.lang.why_not(text):
            return Prediction([], {}, skipped=reason)
        text, found = self._resolve(text, None if given is None else list(given))
        restore = given.__getitem__ if given else text.restore
        clusters = [list(map(restore, cluster)) for cluster in found.clusters]
        scores = {restore(bounds): score for bounds, score in found.scores.items()}
        if given is None:
            voices = {number: restore(bounds) for number, bounds in found.voices.items()}
            add_labels(doc, text.turns, voices, clusters, scores)
        return Prediction(
            [cluster for cluster in clusters if self._gives_singletons or len(cluster) > 1],
            scores,
            quotes=[
                Speech(text.restore(q.bounds), q.speaker and restore(q.speaker))
                for q in found.quotes
            ],
            parts={restore(own): list(map(restore, parts)) for own, parts in found.parts.items()},
            types={restore(bounds): kind for bounds, kind in found.types.items()},
            text=text,
        )

    def set_annotations(self, docs: Iterable[Doc], predictions: Iterable[Prediction]) -> None:
        for doc, found in zip(docs, predictions, strict=True):
            doc.user_data.pop(SKIPPED_KEY, None)
            if found.skipped:
                doc.user_data[SKIPPED_KEY] = found.skipped
            if self.warns:
                warn_if_skipped(doc, self.name)
            write_clusters(doc, found.clusters, self.spans_prefix, found.scores, found.types)
            write_language(doc, self.spans_prefix, self.lang.code)
            self._annotate(doc, found.text)
            quotes = ((bounds, [speaker] if speaker else []) for bounds, speaker in found.quotes)
            write_pairs(doc, *quote_keys(self.spans_prefix), quotes)
            write_pairs(doc, *part_keys(self.spans_prefix), sorted(found.parts.items()))

    def _annotate(self, doc: Doc, text: Text | None) -> None:
        """Give the Doc the syntax that the resolver made for it, if it made any."""

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1) -> Iterator[Doc]:
        """Docs are resolved one by one, so each is passed on at once and fails alone."""
        return super().pipe(stream, batch_size=1)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        return self.scorer(examples, **{"spans_prefix": self.spans_prefix} | kwargs)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. `drop` has no effect."""
        examples = list(examples)
        validate_examples(examples, f"{self.component}.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if any(len(example.predicted) for example in examples):
            read = partial(self._loaded().read_text, corpus=True)
            texts, golds = zip(*(self._gold.read(eg, read) for eg in examples), strict=True)
            losses[self.name] += self._learn([eg.predicted for eg in examples], texts, golds)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def _write(self, folder: Path, *, whole: bool) -> None:
        lang, (meta, files) = self.lang, self._save_weights(folder, whole=whole)
        bundled = {} if whole else lang.load(lang.code).files()
        files |= {name: data for name, data in lang.files().items() if data != bundled.get(name)}
        storage.save(folder, self.component, meta | {"lang": lang.code, "lm": self.lm}, files)

    def fingerprint(self) -> bytes:
        """It differs between components that may give other clusters."""
        plain = str | float | int | Constraints | None
        settings = {k: v for k, v in vars(self).items() if k[0] != "_" and isinstance(v, plain)}
        found = hashlib.sha256(repr(settings).encode() + self.lang.code.encode())
        for part in (*self.lang.files().values(), *self._learned()):
            found.update(part)
        return found.digest()

    def export(self, path: str | Path) -> None:
        """Save only what was trained, compactly, as a folder that `pretrained` can name."""
        storage.check_exportable(Path(path), self.component)
        with storage.saving(Path(path), self.component) as folder:
            self._write(folder, whole=False)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with storage.saving(Path(path), self.component) as folder:
            self._write(folder, whole=True)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._load(Path(path))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self._write(Path(folder), whole=True)
            return srsly.msgpack_dumps(read_folder(Path(folder)))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            write_folder(Path(folder), srsly.msgpack_loads(bytes_data))
            return self.from_disk(folder)
