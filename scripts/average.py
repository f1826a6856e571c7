"""Average the weights of a model with those that its training started from."""

from pathlib import Path
from typing import Any

import spacy
import torch
import typer

from spacy_acncr import storage, weights


@torch.no_grad()
def main(earlier: str, later: str, output: Path, share: float = 0.5) -> None:
    """--share is the weight of LATER. The result is a folder that `pretrained` can name."""
    pipe: Any = spacy.blank("en").add_pipe("acncr", config={"pretrained": later})
    folder = storage.find_weights(earlier, weights.COMPONENT)
    config = {"tuned_layers": pipe.network.settings.tuned_layers}
    start = weights.load_network(folder, storage.check(folder, weights.COMPONENT), config, only="")
    for old, new in zip(start.encoder.adapters, pipe.network.encoder.adapters, strict=True):
        if not old.get_parameter("up.weight").any():  # it was added later, and is only scaled
            old.get_parameter("down.weight").copy_(new.down.weight)
    for name, parameter in pipe.network.trained_parameters().items():
        parameter.lerp_(start.get_parameter(name), 1 - share)
    pipe.export(output)


if __name__ == "__main__":
    typer.run(main)
