"""Tokens a second of a component alone, on parsed Docs and one thread."""

import time
from pathlib import Path
from typing import Any

import spacy
import torch
import typer
from ablation import parsed_examples


def main(component: str, corpus: Path) -> None:
    torch.set_num_threads(1)
    docs = [example.predicted for example in parsed_examples(corpus)]
    pipe: Any = spacy.blank("en").add_pipe(component)
    pipe.load()
    start = time.perf_counter()
    tokens = sum(map(len, pipe.pipe(docs)))
    print(f"{tokens / (time.perf_counter() - start):.0f} tokens a second")


if __name__ == "__main__":
    typer.run(main)
