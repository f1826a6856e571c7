"""A book as one Doc, and its first tenth: time, memory, and whether a character stays one entity.

It runs on one thread, on Linux.
"""

import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
import torch
import typer
from spacy.tokens import Doc

from spacy_acncr.formats import Format, write_docs


def gigabytes(field: str) -> float:
    """VmRSS is this process's memory now, and VmHWM its peak."""
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e6


def character(doc: Doc, name: str, others: list[str]) -> None:
    """Every token `name` counts, by the innermost mention around it, even if there is none."""
    coref = doc._.coref
    clusters = Counter(coref.cluster_of(token) for token in doc if token.text == name)
    main, count = next((cluster, n) for cluster, n in clusters.most_common() if cluster)
    print(f"{count} of {clusters.total()} times {name} is in one cluster of {len(main)} mentions.")
    strays = Counter(" ".join(m.text.split()) for m in main if any(t.text in others for t in m))
    print(f"Its mentions that have {', '.join(others)} in them: {dict(strays)}")


def main(
    path: Path,
    pretrained: str = "en-base",
    name: str = "Elizabeth",
    others: str = "Darcy,Jane,Bingley",
) -> None:
    torch.set_num_threads(1)
    nlp, words = spacy.blank("en"), re.findall(r"\S+\s*", path.read_text("utf-8-sig"))
    docs = [nlp.make_doc("".join(words[:count])) for count in (len(words) // 10, len(words))]
    before = gigabytes("VmRSS")
    pipe: Any = nlp.add_pipe("acncr", config={"pretrained": pretrained})
    pipe.load()
    steps: dict[str, Callable[[Doc], object]] = {
        "The component": pipe,
        "resolve()": lambda doc: doc._.coref.resolve(),
        "to_html()": lambda doc: doc._.coref.to_html(),
        "Every token's cluster and its main": lambda doc: [
            cluster.main for token in doc if (cluster := token._.coref_cluster)
        ],
        "Writing all four formats": lambda doc: [list(write_docs([doc], form)) for form in Format],
    }
    print("| Seconds |", " | ".join(f"{len(doc):,} tokens" for doc in docs), "| Ratio |")
    for title, step in steps.items():
        seconds = []
        for doc in docs:
            start = time.process_time()
            step(doc)
            seconds.append(time.process_time() - start)
        print(f"| {title} | {seconds[0]:.2f} | {seconds[1]:.2f} | {seconds[1] / seconds[0]:.1f} |")
    print(f"The component, its weights and all this added {gigabytes('VmHWM') - before:.2f} GB.")
    character(docs[1], name, others.split(","))


if __name__ == "__main__":
    typer.run(main)
