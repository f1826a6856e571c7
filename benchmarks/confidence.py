"""What the threshold trades, and how often a link of each confidence is right."""

from pathlib import Path
from typing import Any

import numpy as np
import spacy
import typer
from ablation import parsed_examples
from spacy.training import Example

from spacy_acncr import Coref
from spacy_acncr.evaluation.metrics import add_up, cluster_of, right_links
from spacy_acncr.evaluation.scorer import count_document, report
from spacy_acncr.text.clusters import read_clusters

BINS = (0.0, 0.5, 0.7, 0.9, 0.99, 1.01)


def trade(component: str, examples: list[Example], cache: Path) -> None:
    pipe: Any = spacy.blank("en").add_pipe(component)

    def row(title: str, **settings: object) -> None:
        before = {name: getattr(pipe, name) for name in settings}
        vars(pipe).update(settings)
        rows = report(add_up(count_document(eg.reference, pipe(eg.predicted)) for eg in examples))
        figures = (*rows["CoNLL"].values(), rows["it/its"]["f"])
        print("|", title, "|", " | ".join(f"{100 * x:.1f}" for x in figures), "|", flush=True)
        vars(pipe).update(before)

    print("| Setting | CoNLL P | R | F1 | it/its F1 |")
    if component == "acncr":
        pipe.load().network.encoder.use_cache(cache, tuning=False)
        row('linker="best", threshold=0.5', linker="best", threshold=0.5)
    else:
        row('mode="sieves"', mode="sieves")
    row("gold mentions given", mentions_key="gold")
    for threshold in sorted({0.1, 0.3, 0.5, 0.7, 0.9} - {pipe.threshold}):
        row(f"threshold={threshold}", threshold=threshold)
    row(f"the default, threshold={pipe.threshold}")


def bands(pipe: Any, examples: list[Example]) -> None:
    links = []
    for example in examples:
        gold = cluster_of(read_clusters(example.reference))
        for cluster in Coref(pipe(example.predicted)).clusters:
            judged = right_links([[(mention.start, mention.end) for mention in cluster]], gold)
            links += list(zip(cluster.scores, judged.values(), strict=True))[1:]
    scores, right = np.array(links).T
    print("| Confidence | Links | Mean confidence | Right |")
    bins = np.digitize(scores, BINS)
    for number in np.unique(bins):
        own = bins == number
        name = f"{BINS[number - 1]} to {min(BINS[number], 1)}"
        print(f"| {name} | {own.sum()} | {scores[own].mean():.2f} | {right[own].mean():.2f} |")


def main(
    component: str, corpus: Path, pretrained: str = "", cache: Path = Path("training/cache")
) -> None:
    """With --pretrained, how often those weights' links are right; without, the trade."""
    examples = parsed_examples(corpus)
    if pretrained:
        bands(spacy.blank("en").add_pipe(component, config={"pretrained": pretrained}), examples)
    else:
        trade(component, examples, cache)


if __name__ == "__main__":
    typer.run(main)
