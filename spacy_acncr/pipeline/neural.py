"""The `acncr` component."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_get_examples
from spacy.util import registry
from thinc.api import Model, Optimizer
from thinc.util import get_torch_default_device

from .. import storage
from ..lang import lang_class
from ..lang.base import Lang
from ..lang.constraints import Constraints
from ..linking import decoding
from ..model import weights
from ..model.encoder.base import Encoder
from ..model.encoder.embedded import EmbeddedEncoder
from ..model.encoder.loading import Source
from ..model.encoder.shared import SharedEncoder
from ..model.network import Network
from ..model.settings import LINKERS, PRECISIONS, Objective, Settings
from ..text import annotation
from ..text.clusters import DEFAULT_PREFIX, Prediction
from ..text.parsers import assigned_later, guessed_entities
from ..text.reading import read_text
from ..text.text import Bounds, Text
from ..training.confidences import calibrate
from ..training.config_parts import refuse_generic_config
from ..training.distillation import inherit_head
from ..training.gold import Gold, Survey, is_placeholder
from ..training.objective import frozen_matrices, learn_from_gold, learn_from_teacher
from . import listener
from .architecture import apply_gradients, with_parameters
from .base import SCORE_WEIGHTS, CorefPipe

_IMPORTED_IN = os.getpid()
SYNTAXES = ("model", "doc")
_TOK2VEC = "tok2vec.bin"
_DEFAULT_CONFIG = {
    "model": {"@architectures": "acncr.Coref.v1"},
    "objective": {"@misc": "acncr.Objective.v1"},
    "scorer": {"@scorers": "acncr.Scorer.v1"},
    "constraints": {"@misc": "acncr.Constraints.v1"},
    "pretrained": "en-base",
    "spans_prefix": DEFAULT_PREFIX,
    "threshold": 0.4,
    "mentions_key": None,
    "singletons": None,
    "lm": None,
    "linker": "actor-critic",
    "precision": "int8",
    "syntax": "model",
}
registry.misc("acncr.Objective.v1")(Objective)


class _Candidate(NamedTuple):
    span: Span
    score: float
    salience: float | None
    compatibility: float | None


class Explanation(_Candidate):
    """One candidate antecedent. "No antecedent" scores 0; None is a feature that does not apply.

    It unpacks as its first four fields.
    """

    linked: bool = False
    """Whether this is the link that was made."""
    rule: str | None = None
    """The rule that made that link, or that forbade this one."""

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, linked={self.linked}, rule={self.rule!r})"


class ActorCriticResolver(CorefPipe):
    """Finds mentions with a transformer, scores their pairs, and lets an actor link them."""

    component = weights.COMPONENT

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: Model,
        *,
        linker: str,
        objective: Objective,
        precision: str = "int8",
        syntax: str = "model",
        **rest: Any,
    ) -> None:
        if linker not in LINKERS:
            raise ValueError(f"linker must be one of {LINKERS}, not {linker!r}.")
        if precision not in PRECISIONS:
            raise ValueError(f"precision must be one of {PRECISIONS}, not {precision!r}.")
        if syntax not in SYNTAXES:
            raise ValueError(f"syntax must be one of {SYNTAXES}, not {syntax!r}.")
        super().__init__(nlp, name, model, **rest)
        self.linker = linker
        self.precision = precision
        self.syntax = syntax
        self.objective = objective
        self._warned = False
        self._made_in, self._threads_set_in = os.getpid(), 0
        self._untrained = False
        # thinc keeps the device for each thread, and another thread may load the weights.
        self._device = get_torch_default_device()

    @property
    def network(self) -> Network:
        """Only once the component is loaded or initialised."""
        return self.model.attrs["network"]

    @property
    def _tok2vec(self) -> Model | None:
        return next(iter(self.model.layers), None)

    def _in_worker(self) -> bool:
        """Whether this process was forked, or was spawned and then sent this component."""
        here = os.getpid()
        return here != _IMPORTED_IN or (here != self._made_in and parent_process() is not None)

    def load(self) -> Self:
        super().load().network.encoder.prepare()
        return self

    def _loaded(self) -> Self:
        if self._in_worker() and self._threads_set_in != os.getpid():
            self._threads_set_in = os.getpid()
            # Workers share the cores, and a forked one hangs in the threads that it inherited.
            torch.set_num_threads(1)
        return super()._loaded()

    @property
    def reads_syntax(self) -> bool:
        """Whether the model's own heads give the tags, the tree and the entities."""
        return self.syntax == "model" and self._loaded().network.syntax is not None

    @property
    def _gives_singletons(self) -> bool:
        return self.network.singletons if self.singletons is None else self.singletons

    def _language_of(self, meta: Mapping[str, Any]) -> str:
        return storage.language_of(meta, self.vocab.lang or "en")

    def _guessed(self, doc: Doc) -> list[Span]:
        assert self.network.syntax is not None
        return guessed_entities(self._nlp, doc, self.network.syntax.settings.entities)

    def read_text(self, doc: Doc, *, corpus: bool = False) -> Text:
        if not self.reads_syntax:
            return super().read_text(doc, corpus=corpus)
        return self._text_of(doc, corpus, annotation=annotation.without(doc, self._guessed(doc)))

    def _annotate(self, doc: Doc, text: Text | None) -> None:
        if not self.reads_syntax:
            return
        later = assigned_later(self._nlp, self.name)
        if text is not None:
            tokens, guessed = annotation.of_tokens(doc, text), self._guessed(doc)
            if not annotation.annotate(doc, tokens, later):
                annotation.store(doc, self.spans_prefix, tokens, guessed)
        elif not (doc.has_annotation("SENT_START") or "token.is_sent_start" in later):
            Sentencizer()(doc)  # the model did not read it, but `doc.sents` must not fail

    def _without_parse(self) -> None:
        if not (self._warned or self.reads_syntax) and self.lang.code == "en":
            self._warned = True
            warnings.warn(
                f"{self.name} got a Doc without a dependency parse, and its weights have no syntax "
                'heads or `syntax` is "doc". So some rules and rewrites are less sure. Add it to a '
                "pipeline such as en_core_web_sm.",
                stacklevel=2,
            )

    def _read(self, doc: Doc) -> tuple[Text, dict[Bounds, Bounds] | None]:
        if self._untrained:
            raise ValueError(f"{self.name} was initialised without data: train it before use.")
        text, given = super()._read(doc)
        if self._tok2vec and len(text):
            text = listener.with_vectors(self._tok2vec, doc, text)
        return text, given

    @property
    def choices(self) -> decoding.Choices:
        use_actor, parsing = self.linker != "best", self.syntax == "model"
        return decoding.Choices(self.lang, self.constraints, use_actor, self.threshold, parsing)

    def _resolve(self, text: Text, given: Sequence[Bounds] | None) -> tuple[Text, Prediction]:
        return self.model.predict((text, given, self.choices))

    def explain(self, span: Span) -> list[Explanation]:
        """The candidate antecedents of a span, best first. This reads the whole Doc again."""
        text, given = self._loaded()._read(span.doc)
        bounds = text.locate(span)
        if bounds is None:
            raise ValueError("Cannot explain a span that has no words.")
        mentions, explanations = None if given is None else list(given), []
        for found in decoding.explain(self.network, text, mentions, self.choices, bounds):
            explanation = Explanation(span.doc[slice(*text.restore(found.bounds))], *found[1:4])
            explanation.linked, explanation.rule = found.linked, found.rule
            explanations.append(explanation)
        return explanations

    def calibrate(self, examples: Iterable[Example]) -> list[bool]:
        read = partial(self._loaded().read_text, corpus=True)
        return calibrate(self.network, self.choices, examples, read)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        start_from: str | None = None,
        new_head: bool = False,
        new_policy: bool = False,
    ) -> None:
        """Start anew, or from the weights `start_from`; without data, from `pretrained`.

        With `new_head`, only their encoder is taken; with `new_policy`, all but actor and critic.
        """
        validate_get_examples(get_examples, "acncr.initialize")
        config, corpus = self.model.attrs["config"], Survey([])
        if no_data := is_placeholder(get_examples()):
            if (start_from or self._fits_pretrained()) and not (new_head or new_policy):
                self._start_from(start_from or str(self.pretrained), weights.Reuse.EVERYTHING)
                return
        elif self._teacher:
            corpus = Survey(self._teacher.genres, self._teacher.singletons, self._teacher.typed)
        else:
            if not (start_from or config or self._tok2vec):
                refuse_generic_config(self._nlp.config, self.name)
            corpus = self._gold.survey(get_examples())
        if start_from is None:
            self._start_anew(corpus.genres, self._gold.sample(get_examples()))
        else:
            partly = weights.Reuse.ENCODER if new_head else weights.Reuse.SCORER
            self._start_from(
                start_from, partly if new_head or new_policy else weights.Reuse.EVERYTHING
            )
        self._untrained = no_data and (start_from is None or new_head)
        if self.objective.train_scorer:
            self.network.singletons = corpus.singletons
            self.network.typed = corpus.typed or (
                self.network.typed and bool(start_from) and not new_head
            )
        if self.objective.train_scorer and (
            new := sorted({*corpus.genres} - {*self.network.genres})
        ):
            print(f"acncr: adding the genres {', '.join(new)}.", file=sys.stderr)
            self.network.add_genres(new)
        if int8 := frozen_matrices(self.network, self.objective):
            int8.freeze()  # from the starting weights, which a resumed run has too

    def _fits_pretrained(self) -> bool:
        if self.pretrained is None or self._tok2vec:
            return False
        meta = storage.check(storage.find_weights(self.pretrained, self.component), self.component)
        return not weights.contradiction(meta, self.model.attrs["config"])

    def _new_lang(self) -> Lang:
        code = self._language_of({})
        return lang_class(code).load(code, lm=self.lm)

    def _start_from(self, name: str, reuse: weights.Reuse) -> None:
        lang = self._new_lang() if reuse is weights.Reuse.ENCODER else None
        self._load(storage.find_weights(name, self.component), lang, reuse=reuse)

    def _start_anew(self, genres: Sequence[str], docs: Sequence[Doc]) -> None:
        settings, sample = (
            Settings(**self.model.attrs["config"]),
            [read_text(d, markup=False) for d in docs],
        )
        encoder: Encoder
        if tok2vec := self._tok2vec:
            listener.run_upstream(self._nlp, self.name, docs)
            tok2vec.initialize(X=list(docs[:1]))
            sample = list(map(partial(listener.with_vectors, tok2vec), docs, sample))
            encoder = SharedEncoder(sample[0].vectors.shape[1], settings.window)
        else:
            encoder = EmbeddedEncoder(settings, Source(settings.encoder), int8=self._int8)
        self.model.attrs["network"] = Network(settings, genres, encoder).to(self._device).eval()
        self._lang = self._new_lang()
        encoder.standardise(sample)
        if self._teacher:
            inherit_head(self.network, self._teacher, sample)

    @property
    def _int8(self) -> bool:
        return self.precision == "int8" and self._device.type == "cpu"

    @cached_property
    def _teacher(self) -> Network | None:
        if self.objective.teacher is None:
            return None
        folder = storage.find_weights(self.objective.teacher, self.component)
        meta = storage.check(folder, self.component)
        return weights.load_network(folder, meta, {}, int8=self._int8, device=self._device)

    def _learn(self, docs: Sequence[Doc], texts: Sequence[Text], golds: Sequence[Gold]) -> float:
        self._untrained = False
        if self._tok2vec is None:
            return sum(map(self._learn_one, texts, golds))
        learning = self.objective.tunes_encoder
        texts, send_back = listener.begin_update(self._tok2vec, docs, texts, learning=learning)
        loss = sum(map(self._learn_one, texts, golds))
        send_back()
        return loss

    def _learn_one(self, text: Text, gold: Gold) -> float:
        inputs = self.network, self.lang, text
        if not len(text):
            return 0.0
        if self._teacher:
            return learn_from_teacher(*inputs, self._teacher, self.objective)
        return learn_from_gold(*inputs, gold, self.objective, self.linker, self.constraints)

    def finish_update(self, sgd: Optimizer) -> None:
        apply_gradients(self._loaded().model, sgd, self.objective.encoder_lr_scale)

    def use_params(self, params: dict) -> Iterator[None]:  # type: ignore[override]
        """A generator and no context manager, since that is what `Language.use_params` calls."""
        with with_parameters(self.model, params):
            yield

    def _learned(self) -> Iterator[bytes]:
        yield repr((self.network.settings, self.network.calibration)).encode()
        heads = self.network.syntax.parameters() if self.network.syntax else ()
        for parameter in (*self.network.trained_parameters().values(), *heads):
            yield parameter.detach().cpu().numpy().tobytes()
        if self._tok2vec:
            yield listener.to_bytes(self._tok2vec)

    def _load_weights(self, folder: Path, meta: dict[str, Any], **options: Any) -> None:
        if (weights.SHARED_WIDTH in meta) != bool(self._tok2vec):
            raise ValueError(
                f"The weights in {folder} have an encoder of their own, so leave out model.tok2vec "
                "or train a new model."
                if self._tok2vec
                else f"The weights in {folder} listen to a transformer. Load their whole pipeline."
            )
        config = self.model.attrs["config"]
        options |= {"int8": self._int8, "device": self._device}
        network = weights.load_network(folder, meta, config, **options)
        if self._tok2vec:
            listener.from_bytes(self._tok2vec, (folder / _TOK2VEC).read_bytes())
        self.model.attrs["network"], self._untrained = network, meta.get("untrained", False)

    def _save_weights(
        self, folder: Path, *, whole: bool
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        meta, files = weights.save_network(self.network, folder, whole=whole)
        if self._tok2vec:
            files[_TOK2VEC] = listener.to_bytes(self._tok2vec)
        return meta | ({"untrained": True} if self._untrained else {}), files


def make_acncr(
    nlp: Language,
    name: str,
    model: Model,
    objective: Objective,
    scorer: Callable | None,
    pretrained: str | None,
    spans_prefix: str,
    threshold: float,
    mentions_key: str | None,
    singletons: bool | None,
    lm: str | None,
    linker: str,
    precision: str = "int8",
    syntax: str = "model",
    constraints: Constraints | None = None,
) -> ActorCriticResolver:
    return ActorCriticResolver(**locals())


for _name in ("acncr", "coref"):
    Language.factory(
        _name,
        assigns=["doc.spans"],
        default_config=_DEFAULT_CONFIG,
        default_score_weights=SCORE_WEIGHTS,
        func=make_acncr,
    )
