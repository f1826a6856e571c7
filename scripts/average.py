"""Average the weights of models of which one was trained on from another."""

import sys
from pathlib import Path
from typing import Any

import spacy
import torch
import typer


def main(output: Path, models: list[str]) -> None:
    """Each of MODELS is named as `pretrained` is, and so can OUTPUT be."""
    pipes: list[Any] = [
        spacy.blank("en").add_pipe("acncr", config={"pretrained": m}) for m in models
    ]
    first = pipes[0].load().network
    for name, pipe in zip(models, pipes, strict=True):
        if (pipe.load().network.settings, pipe.network.genres) != (first.settings, first.genres):
            sys.exit(f"{name} has other settings or genres than {models[0]}, so they have no mean.")
    for name, parameter in first.trained_parameters().items():
        parameter.data = torch.stack([p.network.get_parameter(name).data for p in pipes]).mean(0)
    pipes[0].export(output)


if __name__ == "__main__":
    typer.run(main)
