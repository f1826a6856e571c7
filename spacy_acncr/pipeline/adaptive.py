"""The `acncr_adaptive` component: Bunescu's resolver and its deterministic baseline."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from scipy.special import logit
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from thinc.api import noop

from .. import storage
from ..adaptive import clustering
from ..adaptive.cluster_pairs import ClusterPairs
from ..adaptive.mentions import find_mentions
from ..adaptive.phrases import describe
from ..lang.constraints import Constraints
from ..lang.en.english import English
from ..text import annotation
from ..text.clusters import DEFAULT_PREFIX, Prediction
from ..text.entities import Entities
from ..text.parsers import guessed_entities, parsed_with_layout
from ..text.text import Bounds, Text
from ..training.gold import Gold, is_placeholder
from .base import SCORE_WEIGHTS, CorefPipe

MODES = ("learned", "sieves")
MARGIN = 10.0
"""In training, a right pair must beat a wrong one by this much."""
SCALE = 12.0
"""The score above the learned threshold at which a link is e times as often right as wrong."""
_WEIGHTS = "weights.json.gz"


class AdaptiveResolver(CorefPipe):
    """Joins clusters greedily, by a perceptron over the sieves or by the sieves alone."""

    component = "acncr_adaptive"

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        mode: str,
        salience: bool,
        compatibility: bool,
        **rest: Any,
    ) -> None:
        if mode not in MODES:
            raise ValueError(f"mode must be one of {MODES}, not {mode!r}.")
        super().__init__(nlp, name, noop(), **rest)
        self.mode = mode
        self._switches = {"salience": salience, "compatibility": compatibility}
        self._perceptron: clustering.Perceptron | None = None
        self._weights: dict[str, float] | None = None

    @property
    def weights(self) -> dict[str, float]:
        self._loaded()
        if self._weights is None:
            assert self._perceptron is not None
            self._weights = self._perceptron.averaged()
        return self._weights

    def read_text(self, doc: Doc, *, corpus: bool = False) -> Text:
        """It lives on the parse, so one that layout may have misled is made again without it."""
        text = super().read_text(doc, corpus=corpus)
        if not parsed_with_layout(self._nlp, doc, text):
            return text
        given = annotation.without(doc, guessed_entities(self._nlp, doc))
        return self._text_of(doc, corpus, annotation=given, parser=self._nlp)

    def _annotate(self, doc: Doc, text: Text | None) -> None:
        if text is not None and parsed_with_layout(self._nlp, doc, text):
            tokens = annotation.of_tokens(doc, text)
            annotation.store(doc, self.spans_prefix, tokens, guessed_entities(self._nlp, doc))

    def _without_parse(self) -> None:
        raise ValueError(
            f"{self.name} needs tags and a dependency parse. Add it to a pipeline such as "
            "en_core_web_sm, or use acncr, which also works without them."
        )

    def _start(self, text: Text, given: Sequence[Bounds] | None) -> tuple[list[int], ClusterPairs]:
        """The head of each mention, and the pairs that may be joined."""
        lang = self.lang
        assert isinstance(lang, English)
        mentions = (
            find_mentions(text) if given is None else {m: lang.head_of(text, m) for m in given}
        )
        phrases = [describe(text, span, head, lang.lexicon) for span, head in mentions.items()]
        pairs = ClusterPairs(Entities(mentions), text, phrases, lang, **self._switches)
        return list(mentions.values()), pairs

    def _resolve(self, text: Text, given: Sequence[Bounds] | None) -> tuple[Text, Prediction]:
        heads, pairs = self._start(text, given)
        # The scheme links no predicate.
        likely = [given is not None or text.doc[i].dep_ not in ("attr", "oprd") for i in heads]
        discourse = self.lang.discourse(text, self.constraints)
        threshold = 0.0 if self.mode == "sieves" else self.threshold
        rules = discourse.link_rules(pairs.entities, heads, likely, threshold)
        if self.mode == "sieves":
            clustering.cluster(pairs, pairs.precedence, 0.0, rules, confidence=lambda score: 1.0)
        else:
            weights = self.weights
            learned = weights.get(clustering.THRESHOLD, 0.0)
            clustering.cluster(
                pairs,
                lambda pair: (clustering.score(weights, pairs.features(pair)) - learned) / SCALE,
                logit(threshold),
                rules,
            )
        return text, discourse.settle(pairs.entities, threshold, closed=given is not None)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        start_from: str | None = None,
    ) -> None:
        """Start from zero, or from the weights `start_from`; without data, from `pretrained`."""
        validate_get_examples(get_examples, "acncr_adaptive.initialize")
        if is_placeholder(get_examples()):
            start_from = start_from or self.pretrained
        else:
            self._gold.survey(get_examples())
        self._lang, self._weights, self._perceptron = English.load(lm=self.lm), {}, None
        if start_from is not None:
            self._load(storage.find_weights(start_from, self.component))

    def _learn(self, docs: Sequence[Doc], texts: Sequence[Text], golds: Sequence[Gold]) -> float:
        """The perceptron needs no optimizer. The loss is its number of mistakes."""
        pairs = zip(texts, golds, strict=True)
        return sum(self._learn_one(text, gold) for text, gold in pairs if len(text))

    def _learn_one(self, text: Text, gold: Gold) -> int:
        if not text.parsed:
            self._without_parse()
        if self._perceptron is None:
            self._perceptron = clustering.Perceptron(self.weights, margin=MARGIN)
        # Where mentions will be given, or the corpus marks only some, learn to link its own.
        given = self.mentions_key is not None or gold.partial
        _, pairs = self._start(text, self._usable(gold.clusters) if given else None)
        self._weights = None
        return self._perceptron.update(
            pairs, [gold.clusters.get(span, 0) for span in pairs.entities.bounds]
        )

    def _learned(self) -> Iterator[bytes]:
        yield json.dumps(self.weights, sort_keys=True).encode()

    def _load_weights(self, folder: Path, meta: dict[str, Any], **options: Any) -> None:
        self._weights = json.loads(gzip.decompress((folder / _WEIGHTS).read_bytes()))
        self._perceptron = None

    def _save_weights(
        self, folder: Path, *, whole: bool
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        data = b"".join(self._learned())
        return {}, {_WEIGHTS: gzip.compress(data, mtime=0)}


@Language.factory(
    "acncr_adaptive",
    assigns=["doc.spans"],
    requires=["token.dep", "token.tag"],
    default_config={
        "scorer": {"@scorers": "acncr.Scorer.v1"},
        "constraints": {"@misc": "acncr.Constraints.v1"},
        "mode": "learned",
        "pretrained": "en-adaptive",
        "spans_prefix": DEFAULT_PREFIX,
        "threshold": 0.3,
        "mentions_key": None,
        "singletons": False,
        "lm": None,
        "salience": True,
        "compatibility": True,
    },
    default_score_weights=SCORE_WEIGHTS,
)
def make_adaptive(
    nlp: Language,
    name: str,
    scorer: Callable | None,
    mode: str,
    pretrained: str | None,
    spans_prefix: str,
    threshold: float,
    mentions_key: str | None,
    singletons: bool,
    lm: str | None,
    salience: bool,
    compatibility: bool,
    constraints: Constraints | None = None,
) -> AdaptiveResolver:
    return AdaptiveResolver(**locals())
