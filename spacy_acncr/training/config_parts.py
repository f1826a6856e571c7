"""What the shipped configs have in common, as registered functions, and finding those configs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.training.corpus import walk_corpus
from spacy.util import registry

from ..text.parsers import syntax_pipes
from .corpus import POSITION_KEY


def shipped_config(name: str) -> Path:
    return Path(str(files("spacy_acncr.configs") / f"{name}.cfg"))


def refuse_generic_config(config: Mapping[str, Any], name: str) -> None:
    """Stop `spacy train` where nothing says that random weights are meant to be the start."""
    stated = "start_from" in config["initialize"]["components"].get(name, {})
    if config["paths"].get("train") and not stated:
        raise ValueError(
            f"This config, like those of `spacy init config`, would train {name} from random "
            "weights with an optimizer that does not suit it. To fine-tune, run\n"
            "  acncr train TRAIN DEV -o FOLDER\n"
            f"or give `spacy train` the config {shipped_config('finetune')}\n"
            "supervised.cfg beside it trains from scratch. To go on with this config, set "
            f'start_from = "en-base", or null, in [initialize.components.{name}].'
        )


@registry.callbacks("acncr.fill_defaults.v1")
def make_default_filler() -> Callable[[Language], Language]:
    """For `nlp.after_pipeline_creation`: what a config leaves out has spaCy's default.

    `spacy train` takes it so, but `spacy debug config` would have each config repeat them all.
    """

    def fill(nlp: Language) -> Language:
        nlp.config = nlp.default_config.merge(nlp.config)
        nlp.config["nlp"]["after_pipeline_creation"] = None
        # `spacy assemble` and `spacy debug data` build the optimizer without its variables.
        nlp.config["training"]["optimizer"] = nlp.config.interpolate()["training"]["optimizer"]
        return nlp

    return fill


@registry.callbacks("acncr.frozen_parser.v1")
def make_frozen_parser(source: str | None) -> Callable[[Language], Language]:
    """For `initialize.after_init`: put the tagger, parser and so on of `source` first, frozen.

    The resolvers run them once for each training text, so they need not be annotating. Weights
    that have syntax heads need none of them, and get none.
    """

    def add_parser(nlp: Language) -> Language:
        has_own = any(getattr(pipe, "reads_syntax", False) for _, pipe in nlp.pipeline)
        if source is None or has_own or "parser" in syntax_pipes(nlp).values():
            return nlp
        parser, first = spacy.load(source, vocab=nlp.vocab), nlp.component_names[0]
        training = nlp.config["training"]
        for name in syntax_pipes(parser):
            scores = parser.get_pipe_meta(name).default_score_weights or {}
            training["score_weights"] |= dict.fromkeys(scores)
            training["frozen_components"] = [*training["frozen_components"], name]
            nlp.add_pipe(name, source=parser, before=first)
        return nlp

    return add_parser


@registry.batchers("acncr.batch_in_order.v1")
def make_ordered_batcher(size: int) -> Callable[[Iterable[Example]], Iterable[list[Example]]]:
    """Batches of about `size` words in the order of `acncr.Corpus.v1`, which spaCy shuffles."""

    def batch(examples: Iterable[Example]) -> Iterable[list[Example]]:
        ordered = sorted(examples, key=lambda example: example.reference.user_data[POSITION_KEY])
        return minibatch_by_words(ordered, size)

    return batch


@registry.schedules("acncr.one_pass.v1")
def one_pass(
    path: Path | None, size: int, initial_rate: float, warmup_steps: int, final_rate: float = 0.0
) -> Iterable[float]:
    """A rate that warms up, then falls to `final_rate` over the batches of the corpus at `path`."""

    def rates() -> Iterator[float]:
        yield from (initial_rate * step / warmup_steps for step in range(warmup_steps))
        bins = (DocBin().from_disk(file) for file in walk_corpus(path or "", ".spacy"))
        batches = minibatch_by_words((tokens for docs in bins for tokens in docs.tokens), size)
        steps = max(1, sum(1 for _ in batches) - warmup_steps)
        for step in count():
            yield final_rate + (initial_rate - final_rate) * max(0.0, 1 - step / steps)

    return rates()
