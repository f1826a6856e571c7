"""Export the trained weights of a pipeline's resolver as a folder that `pretrained` can name."""

from pathlib import Path

import spacy
import typer

from spacy_acncr.pipeline.base import CorefPipe


def main(pipeline: Path, output: Path) -> None:
    (resolver,) = (pipe for _, pipe in spacy.load(pipeline).pipeline if isinstance(pipe, CorefPipe))
    resolver.export(output)
    size = sum(path.stat().st_size for path in output.rglob("*") if path.is_file())
    print(f"Wrote {output}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    typer.run(main)
