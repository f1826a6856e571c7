"""Time and peak memory for the first words of a text file, as one Doc, on one thread."""

import re
import resource
import time
from itertools import islice
from pathlib import Path
from typing import Any

import spacy
import torch
import typer


def main(path: Path, words: int = 20_000, component: str = "acncr") -> None:
    torch.set_num_threads(1)
    text = "".join(m[0] for m in islice(re.finditer(r"\S+\s*", path.read_text("utf-8-sig")), words))
    nlp = spacy.load("en_core_web_sm")
    doc = nlp(text)
    pipe: Any = nlp.add_pipe(component)
    pipe.load()
    start = time.process_time()
    pipe(doc)
    seconds = time.process_time() - start
    doc._.coref.resolve()
    rewriting = time.process_time() - start - seconds
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kilobytes on Linux
    print(f"{len(doc)} tokens, {len(doc) / seconds:.0f} a second; resolve() {rewriting:.1f} s")
    print(f"Peak memory of the process: {peak:.2f} GB")
    for cluster in sorted(doc._.coref.clusters, key=len, reverse=True)[:10]:
        print(f"{len(cluster):6} {cluster.main.text}")


if __name__ == "__main__":
    typer.run(main)
