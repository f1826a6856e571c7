"""Fit a model's confidences to how often its links are right on a dev corpus."""

from pathlib import Path
from typing import Any

import numpy as np
import spacy
import torch
import typer

from spacy_acncr.doc.reading import read_text
from spacy_acncr.neural import calibration
from spacy_acncr.neural.decoding import Choices, link
from spacy_acncr.pipeline.neural import ActorCriticResolver
from spacy_acncr.training.corpus import make_corpus
from spacy_acncr.training.gold import align


@torch.no_grad()
def links(model: str, dev: Path) -> tuple[ActorCriticResolver, list[list[float]], list[bool]]:
    """A link is right if its mention and an earlier one of its cluster are in one gold cluster."""
    nlp = spacy.load("en_core_web_sm")
    pipe: Any = nlp.add_pipe("acncr", config={"pretrained": model})
    resolver = pipe.load()
    network, knowledge, features, right = resolver.network, resolver.knowledge, [], []
    for example in make_corpus(dev, gold_tokens=True)(nlp):
        text = read_text(example.predicted, nlp, markup=False)
        gold = align(example.reference, text.doc, resolver.spans_prefix).clusters
        detection = network.detect(text, knowledge)
        rankings = network.rank(text, knowledge, detection, None)
        choices = Choices(True, resolver.threshold)
        found, _ = link(network, resolver._scene(text), detection, rankings, choices)
        evidence = calibration.evidence(text, detection, found)
        for cluster in found.clusters:
            seen = set()
            for mention in cluster:
                if mention in evidence:
                    features.append(evidence[mention])
                    right.append(mention in gold and gold[mention] in seen)
                seen.add(gold.get(mention))
    return resolver, features, right


def main(model: str, dev: Path, output: Path) -> None:
    """MODEL is named as `pretrained` is. OUTPUT is its export, with the same links."""
    resolver, features, right = links(model, dev)
    if not features:
        raise SystemExit(f"{model} makes no links in {dev}, so there is nothing to calibrate.")
    resolver.network.calibration = calibration.fit(np.array(features), np.array(right))
    resolver.export(output)
    print(f"Wrote {output}, calibrated on {len(right)} links.")


if __name__ == "__main__":
    typer.run(main)
