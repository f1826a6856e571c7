"""Fit a model's confidences to how often its links are right on a dev corpus."""

from pathlib import Path
from typing import Any

import numpy as np
import spacy
import typer

from spacy_acncr.evaluation.metrics import right_links
from spacy_acncr.linking import calibration
from spacy_acncr.linking.decoding import resolve
from spacy_acncr.pipeline.neural import ActorCriticResolver
from spacy_acncr.text.reading import read_text
from spacy_acncr.training.corpus import make_corpus
from spacy_acncr.training.gold import align


def links(model: str, dev: Path) -> tuple[ActorCriticResolver, list[list[float]], list[bool]]:
    nlp = spacy.load("en_core_web_sm")
    pipe: Any = nlp.add_pipe("acncr", config={"pretrained": model})
    resolver, features, right = pipe.load(), [], []
    for example in make_corpus(dev, gold_tokens=True)(nlp):
        text = read_text(example.predicted, nlp, markup=False)
        gold = align(example, resolver.spans_prefix, text).clusters
        detection, found, _ = resolve(resolver.network, text, None, resolver.choices)
        judged = right_links(map(sorted, found.clusters), gold)
        for mention, evidence in calibration.evidence(detection, found).items():
            features.append(evidence)
            right.append(judged[mention])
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
