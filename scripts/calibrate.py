"""Fit a model's confidences to how often its links are right on a dev corpus."""

from pathlib import Path

import typer

from spacy_acncr.batch.jobs import Job
from spacy_acncr.pipeline.neural import ActorCriticResolver
from spacy_acncr.training.corpus import make_corpus


def main(model: str, dev: Path, output: Path) -> None:
    """MODEL is named as `pretrained` is. OUTPUT is its export, with the same links."""
    nlp = Job(pretrained=model).nlp
    resolver = nlp.get_pipe("acncr")
    assert isinstance(resolver, ActorCriticResolver)
    resolver.network.calibration = None
    if not (links := resolver.calibrate(make_corpus(dev, gold_tokens=True)(nlp))):
        raise SystemExit(f"{model} makes no links in {dev}, so there is nothing to calibrate.")
    resolver.export(output)
    print(f"Wrote {output}, calibrated on {len(links)} links.")


if __name__ == "__main__":
    typer.run(main)
