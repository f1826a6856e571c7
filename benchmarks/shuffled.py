"""What salience and compatibility are worth to trained weights, which stay as they are.

A feature's values are shuffled among each pronoun's candidates, so that it says nothing of which
is meant. Intervals are as in ablation.py.
"""

from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import spacy
import typer
from ablation import bootstrap, cell, parsed_examples
from spacy.tokens import Doc

from spacy_acncr.evaluation.scorer import count_document
from spacy_acncr.model import network

SHUFFLED = {"nothing": [], "salience": [0], "compatibility": [1], "both": [0, 1]}


def shuffling(columns: list[int]) -> Any:
    features, draw = network._neutral_features, np.random.default_rng(0)

    def shuffled(*arguments: Any) -> np.ndarray:
        values = features(*arguments)
        values[..., columns] = draw.permuted(values[..., columns], axis=1)
        return values

    return patch.object(network, "_neutral_features", shuffled)


def first_mentions(doc: Doc) -> list[int]:
    """For each "it" and "its", where its cluster starts; its own place if it has none."""
    clusters = ((t, t._.coref_cluster) for t in doc if t.lower_ in ("it", "its"))
    return [cluster.mentions[0].start if cluster else token.i for token, cluster in clusters]


def main(corpus: Path, pretrained: str = "en-base", cache: Path = Path("training/cache")) -> None:
    pipe: Any = spacy.blank("en").add_pipe("acncr", config={"pretrained": pretrained})
    pipe.load().network.encoder.use_cache(cache, tuning=False)
    examples, results = parsed_examples(corpus), []
    print("| Shuffled | it/its F1 | Its change | Pronouns in another cluster |")
    for name, columns in SHUFFLED.items():
        with shuffling(columns):
            docs = [pipe(example.predicted.copy()) for example in examples]
        counts = map(count_document, (example.reference for example in examples), docs)
        scores, firsts = bootstrap(list(counts))[:, 1], np.hstack(list(map(first_mentions, docs)))
        results.append((scores, firsts))
        change, moved = cell(scores - results[0][0], "+"), (firsts != results[0][1]).sum()
        print(f"| {name} | {scores[0]:.1f} | {change} | {moved} of {len(firsts)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
