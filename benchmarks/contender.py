"""One system's timings, in a process of its own. speed.py runs it, in either environment.

Usage: contender.py SYSTEM THREADS TEXTS.json RIVAL_FOLDER
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

SENTENCE = "Maria bought a bicycle, and she rides it to her office every day."
Step = Callable[[list[Any]], list[Any]]


def fcoref() -> tuple[Step, Step]:
    """F-coref's architecture with an untrained head, which takes as long as a trained one."""
    import spacy
    from fastcoref import FCoref

    model = FCoref(sys.argv[4], "cpu", spacy.blank("en"), enable_progress_bar=False)
    return list, model.predict


def ours(system: str) -> tuple[Step, Step]:
    import spacy

    nlp = spacy.load("en_core_web_sm")
    name, _, precision = system.partition(":")
    pipe: Any
    if name == "en-adaptive":
        pipe = nlp.add_pipe("acncr_adaptive")
    else:
        pipe = nlp.add_pipe("acncr", config={"pretrained": name, "precision": precision or "int8"})

    def parse(texts: list[str]) -> list[Any]:
        return list(nlp.pipe(texts, disable=[pipe.name], batch_size=8))

    return parse, lambda docs: list(pipe.pipe(docs))


def timed(step: Step, inputs: list[Any]) -> tuple[float, list[Any]]:
    start = time.perf_counter()
    outputs = step(inputs)
    return time.perf_counter() - start, outputs


def main(system: str, threads: int, texts: list[str]) -> dict[str, float]:
    start = time.perf_counter()
    import torch

    torch.set_num_threads(threads)
    parse, resolve = fcoref() if system == "F-coref" else ours(system)
    resolve(parse([SENTENCE]))
    first = time.perf_counter() - start
    sentence = median(timed(lambda text: resolve(parse(text)), [SENTENCE])[0] for _ in range(11))
    parsing, docs = timed(parse, texts)
    resolving, _ = timed(resolve, docs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kilobytes on Linux
    return {
        "first": first,
        "sentence": sentence,
        "parsing": parsing,
        "resolving": resolving,
        "peak": peak,
    }


if __name__ == "__main__":
    print(
        json.dumps(main(sys.argv[1], int(sys.argv[2]), json.loads(Path(sys.argv[3]).read_bytes())))
    )
