"""Train the models of a recipe, on a GPU if there is one. Run it again to go on."""

import math
import sys
from dataclasses import replace
from pathlib import Path

import torch
import typer

from spacy_acncr.bulk.recipe import read_recipe
from spacy_acncr.bulk.run import Run


def main(
    recipe: Path,
    prepared: Path,
    output: Path,
    teacher: str | None = None,
    steps: int | None = None,
    minutes: float = math.inf,
    pause_after: float = math.inf,
) -> None:
    """PREPARED holds what prepare.py wrote, and OUTPUT gets an export of each model.

    Without --teacher, they learn from labels. --minutes shortens a run that would last longer.
    --pause-after stops at a checkpoint after so many minutes.
    """
    if torch.cuda.is_available():
        torch.set_float32_matmul_precision("high")
    try:
        plan = read_recipe(recipe)
        run = Run(replace(plan, steps=steps or plan.steps), prepared, output, teacher, minutes)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    print(f"Wrote {output}." if run.train(pause_after) else "Paused. Run it again to go on.")


if __name__ == "__main__":
    typer.run(main)
