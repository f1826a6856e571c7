"""One system's timings on one input, in a process of its own. speed.py runs it.

Usage: contender.py SYSTEM THREADS FOLDER CALLS
FOLDER has the input as texts.json and texts.csv, and F-coref's weights.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

SENTENCE = "Maria bought a bicycle, and she rides it to her office every day."
Calls = dict[str, Callable[[list[str]], Any]]


def fcoref(folder: Path) -> Calls:
    """F-coref's architecture with an untrained head, which takes as long as a trained one."""
    import spacy
    from fastcoref import FCoref

    return {"nlp": FCoref(str(folder), "cpu", spacy.blank("en"), enable_progress_bar=False).predict}


def ours(system: str, folder: Path) -> Calls:
    import spacy

    name, *options = system.split(":")
    component = "acncr_adaptive" if name == "en-adaptive" else "acncr"
    pipeline = "en_core_web_sm" if "sm" in options or component != "acncr" else "blank:en"
    nlp, docs = spacy.load(pipeline), list[Any]()
    precision = {"precision": "float32"} if "float32" in options else {}
    nlp.add_pipe(component, config={"pretrained": name} | precision)
    command = [sys.executable, "-m", "spacy_acncr", "resolve", str(folder / "texts.csv")]
    command += ["-m", pipeline, "--component", component, "--pretrained", name]

    def run(texts: list[str]) -> None:
        docs[:] = nlp.pipe(texts)

    def chunks(doc: Any) -> list[Any]:
        coref = doc._.coref
        return [coref.chunk(sentence) for sentence in doc.sents]

    calls: Calls = {
        "nlp": run,
        "resolve": lambda _: [doc._.coref.resolve() for doc in docs],
        "chunk": lambda _: list(map(chunks, docs)),
        "names": lambda _: [(c.name, c.label) for doc in docs for c in doc._.coref.clusters],
        "to_html": lambda _: [doc._.coref.to_html() for doc in docs],
        "getters": lambda _: [token._.coref_cluster for doc in docs for token in doc],
        "command": lambda _: subprocess.run(command, stdout=subprocess.DEVNULL, check=True),
    }
    return calls | {name: partial(wrapped, name, nlp) for name in ("langchain", "llama_index")}


def wrapped(library: str, nlp: Any, texts: list[str]) -> Any:
    if library == "langchain":
        from langchain_text_splitters import RecursiveCharacterTextSplitter

        from spacy_acncr.integrations.langchain import CorefTextSplitter

        splitter = RecursiveCharacterTextSplitter(chunk_size=800, chunk_overlap=80)
        return CorefTextSplitter(splitter, nlp).create_documents(texts)
    from llama_index.core import Document
    from llama_index.core.node_parser import MarkdownNodeParser

    from spacy_acncr.integrations.llama_index import CorefNodeParser

    return CorefNodeParser(MarkdownNodeParser(), nlp)([Document(text=text) for text in texts])


def timed(call: Callable[[list[str]], Any], texts: list[str]) -> float:
    start = time.perf_counter()
    call(texts)
    return time.perf_counter() - start


def main(system: str, threads: int, folder: Path, wanted: list[str]) -> dict[str, float]:
    texts = json.loads((folder / "texts.json").read_bytes())
    start = time.perf_counter()
    import torch

    torch.set_num_threads(threads)
    calls = fcoref(folder) if system == "F-coref" else ours(system, folder)
    calls["nlp"]([SENTENCE])
    found = {"first": time.perf_counter() - start}
    for name in filter(calls.__contains__, wanted):
        if name in ("langchain", "llama_index"):
            calls[name]([SENTENCE])  # their imports are slow
        repeats = 11 if texts == [SENTENCE] and name != "command" else 1
        found[name] = median(timed(calls[name], texts) for _ in range(repeats))
        if name == "nlp":  # in kilobytes on Linux
            found["peak"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return found


if __name__ == "__main__":
    system, threads, folder, wanted = sys.argv[1:]
    print(json.dumps(main(system, int(threads), Path(folder), wanted.split(","))))
