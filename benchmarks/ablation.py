"""What salience and compatibility are worth: retrain with and without them, and score on dev.

For acncr only the head is retrained, over the tuned encoder of --start-from, and links go to
the best score. Intervals are 95%, from 1,000 bootstrap samples of the dev documents.
"""

import random
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import typer
from spacy.training import Example
from thinc.api import Adam, fix_random_seed, warmup_linear
from tqdm import tqdm

from spacy_acncr.evaluation.metrics import Counts, add_up, conll
from spacy_acncr.evaluation.scorer import count_document
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.text.reading import read_text
from spacy_acncr.text.text import SPEAKERS_KEY
from spacy_acncr.training.corpus import make_corpus
from spacy_acncr.training.gold import copy_spans

VARIANTS = {"none": (False, False), "salience": (True, False), "both": (True, True)}


def parsed_examples(path: Path) -> list[Example]:
    nlp, examples = spacy.load("en_core_web_sm"), []
    for example in make_corpus(path, gold_tokens=True)(nlp):
        doc, reference = read_text(example.predicted, nlp, markup=False).doc, example.reference
        copy_spans(reference, doc, SPEAKERS_KEY)
        doc.spans["gold"] = [doc[a:b] for cluster in read_clusters(reference) for a, b in cluster]
        examples.append(Example(doc, reference))
    return examples


def trained(name: str, config: dict, options: dict, train: list[Example], epochs: int) -> Any:
    fix_random_seed(0)
    pipe: Any = spacy.blank("en").add_pipe(name, config=config)
    pipe.initialize(lambda: train, **options)
    rates: Any = warmup_linear(7e-4, 30, epochs * len(train))
    optimizer = Adam(rates, beta2=0.99, L2=0.01)
    order = [example for _ in range(epochs) for example in random.sample(train, len(train))]
    for example in tqdm(order, disable=None, leave=False):
        pipe.update([example], sgd=optimizer)
        optimizer.step_schedules()
    return pipe


def bootstrap(documents: list[dict[str, Counts]]) -> np.ndarray:
    """[1 + samples, 3]: CoNLL, it/its and neutral B3 F1; the first row is on all documents."""
    samples = np.random.default_rng(0).integers(len(documents), size=(1000, len(documents)))
    totals = (add_up(documents[i] for i in rows) for rows in (range(len(documents)), *samples))
    return 100 * np.array([(conll(t), t["it"].f1, t["neutral_b3"].f1) for t in totals])


def cell(values: np.ndarray, sign: str = "") -> str:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def main(
    component: str,
    train: Path,
    dev: Path,
    epochs: int = 3,
    gold_mentions: bool = False,
    start_from: str = "en-base",
    cache: str = "training/cache",
) -> None:
    train_examples, dev_examples = parsed_examples(train), parsed_examples(dev)
    print("| Features | CoNLL F1 | it/its F1 | Neutral B3 F1 | it/its gain over the row above |")
    previous = None
    for variant, (salience, compatibility) in VARIANTS.items():
        config: dict[str, Any] = {"salience": salience, "compatibility": compatibility}
        options = {}
        if component == "acncr":
            objective = {"train_encoder": False, "cache": cache}
            config = {"model": config, "objective": objective, "linker": "best", "threshold": 0.5}
            options = {"start_from": start_from, "new_head": True}
        config["mentions_key"] = "gold" if gold_mentions else None
        pipe = trained(component, config, options, train_examples, epochs)
        scores = bootstrap(
            [count_document(eg.reference, pipe(eg.predicted)) for eg in dev_examples]
        )
        gain = "" if previous is None else cell((scores - previous)[:, 1], "+")
        print("|", " | ".join([variant, *map(cell, scores.T), gain]), "|", flush=True)
        previous = scores


if __name__ == "__main__":
    typer.run(main)
