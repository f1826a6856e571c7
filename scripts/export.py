"""Export the trained weights of a pipeline's resolver as a folder that `pretrained` can name."""

from pathlib import Path

import spacy
import typer

from spacy_acncr.pipe import CorefPipe


def main(pipeline: Path, output: Path) -> None:
    (resolver,) = (pipe for _, pipe in spacy.load(pipeline).pipeline if isinstance(pipe, CorefPipe))
    resolver.export(output)
    print(f"Wrote {output}: {sum(p.stat().st_size for p in output.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    typer.run(main)
