"""The `acncr` component."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from spacy.language import Language
from spacy.tokens import Span
from spacy.training import Example, validate_get_examples
from spacy.util import registry
from thinc.api import Model, Optimizer

from .. import storage
from ..doc.clusters import DEFAULT_PREFIX
from ..doc.text import Bounds, Text
from ..english.knowledge import Knowledge
from ..neural import decoding, weights
from ..neural.distillation import inherit_head
from ..neural.encoder.loading import Source
from ..neural.network import Network
from ..neural.objective import backpropagate
from ..nn.settings import LINKERS, PRECISIONS, Objective, Settings
from ..training.gold import Gold
from .architecture import apply_gradients
from .base import SCORE_WEIGHTS, CorefPipe

_IMPORTED_IN = os.getpid()
_DEFAULT_CONFIG = {
    "model": {"@architectures": "acncr.Coref.v1"},
    "objective": {"@misc": "acncr.Objective.v1"},
    "scorer": {"@scorers": "acncr.Scorer.v1"},
    "pretrained": "en-base",
    "spans_prefix": DEFAULT_PREFIX,
    "threshold": 0.4,
    "mentions_key": None,
    "singletons": False,
    "lm": None,
    "linker": "actor-critic",
    "precision": "int8",
}
registry.misc("acncr.Objective.v1")(Objective)


class Explanation(NamedTuple):
    """One candidate antecedent. "No antecedent" scores 0; None is a feature that does not apply."""

    span: Span
    score: float
    salience: float | None
    compatibility: float | None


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
        **rest: Any,
    ) -> None:
        if linker not in LINKERS:
            raise ValueError(f"linker must be one of {LINKERS}, not {linker!r}.")
        if precision not in PRECISIONS:
            raise ValueError(f"precision must be one of {PRECISIONS}, not {precision!r}.")
        super().__init__(nlp, name, model, **rest)
        self.linker = linker
        self.precision = precision
        self.objective = objective
        self._warned = False

    @property
    def network(self) -> Network:
        if os.getpid() != _IMPORTED_IN:
            # A forked worker hangs if it uses the thread pool that it inherited.
            torch.set_num_threads(1)
        self.load()
        network = self.model.attrs["network"]
        network.encoder.int8 = self.precision == "int8"
        return network

    def _without_parse(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"{self.name} got a Doc without a dependency parse, so it works without its "
                "syntactic features and is a little less accurate. Add it to a pipeline such as "
                "en_core_web_sm.",
                stacklevel=2,
            )

    def _resolve(self, text: Text, given: Sequence[Bounds] | None) -> decoding.Prediction:
        self.network.to_inference()
        inputs = {"knowledge": self.knowledge, "text": text, "given": given}
        options = {"use_actor": self.linker != "best", "threshold": self.threshold}
        return self.model.predict(inputs | options)

    def explain(self, span: Span) -> list[Explanation]:
        """The candidate antecedents of a span, best first. This reads the whole Doc again."""
        text, given = self._read(span.doc)
        bounds = text.locate(span)
        if bounds is None:
            raise ValueError("Cannot explain a span that has no words.")
        mentions = None if given is None else list(given)
        return [
            Explanation(span.doc[slice(*text.restore(found.bounds))], *found[1:])
            for found in decoding.explain(self.network, self.knowledge, text, mentions, bounds)
        ]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        start_from: str | None = None,
        new_head: bool = False,
        new_policy: bool = False,
    ) -> None:
        """Start anew, or from the weights `start_from`.

        With `new_head`, only their encoder is taken; with `new_policy`, all but actor and critic.
        """
        validate_get_examples(get_examples, "acncr.initialize")
        teacher = self._teacher
        genres = teacher.genres if teacher else self._gold.survey(get_examples())
        config = self.model.attrs["config"]
        if start_from is None:
            settings = Settings(**config)
            self.model.attrs["network"] = Network(settings, genres, Source(settings.encoder))
            self._knowledge = Knowledge.load(lm=self.lm)
            sample = self._gold.sample(get_examples(), self._nlp)
            self.network.eval().encoder.standardise(sample)
            if teacher:
                inherit_head(self.network, teacher, sample)
            return
        folder = storage.find_weights(start_from, self.component)
        only = "encoder" if new_head else "(?!policy)" if new_policy else ""
        self._load(folder, knowledge=Knowledge.load(lm=self.lm) if new_head else None, only=only)

    @cached_property
    def _teacher(self) -> Network | None:
        if self.objective.teacher is None:
            return None
        folder = storage.find_weights(self.objective.teacher, self.component)
        teacher = weights.load_network(folder, storage.check(folder, self.component), {})
        teacher.encoder.int8 = self.precision == "int8"
        return teacher

    def _learn(self, text: Text, gold: Gold) -> float:
        labels = self._teacher or gold
        return backpropagate(
            self.network, self.knowledge, text, labels, self.objective, self.linker
        )

    def finish_update(self, sgd: Optimizer) -> None:
        self.load()
        apply_gradients(self.model, sgd, self.objective.encoder_lr_scale)

    def _load_weights(self, folder: Path, meta: dict[str, Any], **options: Any) -> None:
        config = self.model.attrs["config"]
        self.model.attrs["network"] = weights.load_network(folder, meta, config, **options)

    def _save_weights(
        self, folder: Path, *, whole: bool
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        return weights.save_network(self.network, folder, whole=whole)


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
    singletons: bool,
    lm: str | None,
    linker: str,
    precision: str = "int8",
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
