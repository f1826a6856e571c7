"""Mention detection by span width, for the mentions that end up in clusters."""

from bisect import bisect_left
from pathlib import Path

import spacy
import typer

from spacy_acncr.evaluation.metrics import Counts
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.training.corpus import make_corpus

WIDEST = {"1": 1, "2": 2, "3 to 4": 4, "5 to 7": 7, "8 to 10": 10, "11 or more": 10**9}


def main(corpus: Path, pretrained: str = "en-base") -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe("acncr", config={"pretrained": pretrained})
    counts = [Counts()] * len(WIDEST)
    for example in make_corpus(corpus, gold_tokens=True)(nlp):
        docs = example.reference, nlp(example.predicted)
        gold, found = ({m for cluster in read_clusters(doc) for m in cluster} for doc in docs)
        for span in gold | found:
            both = span in gold and span in found
            row = bisect_left(list(WIDEST.values()), span[1] - span[0])
            counts[row] += Counts(both, span in gold, both, span in found)
    print("| Tokens | Gold mentions | P | R | F1 |")
    for title, c in zip(WIDEST, counts, strict=True):
        cells = " | ".join(f"{100 * x:.1f}" for x in (c.precision, c.recall, c.f1))
        print(f"| {title} | {c.key} | {cells} |")


if __name__ == "__main__":
    typer.run(main)
