"""The time of what users call, and the memory, beside F-coref. Each system has a fresh process.

F-coref needs an environment of its own, which --rival-python names:
pip install fastcoref==2.1.6 transformers==4.57.6 datasets==4.8.5
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from itertools import cycle, islice
from pathlib import Path

import spacy
import typer
from contender import SENTENCE
from spacy.tokens import DocBin

RIVAL = "F-coref"
CALLS = "nlp,resolve,chunk,names,to_html,getters,command,langchain,llama_index"
_HEAD = {"max_span_length": 30, "top_lambda": 0.25, "ffnn_size": 1024, "dropout_prob": 0.3}


def make_rival(folder: Path) -> None:
    """distilroberta-base under F-coref's published settings. Its head is left untrained."""
    from huggingface_hub import hf_hub_download

    for name in ("model.safetensors", "tokenizer.json", "vocab.json", "merges.txt", "config.json"):
        (folder / name).symlink_to(hf_hub_download("distilbert/distilroberta-base", name))
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").unlink()
    config["coref_head"] = _HEAD | {"max_segment_len": 512}
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")


def measure(python: str, system: str, threads: int, folder: Path, calls: str) -> dict[str, float]:
    command = [python, str(Path(__file__).with_name("contender.py")), system, str(threads)]
    pools = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
    env = os.environ | dict.fromkeys(pools, str(threads))
    done = subprocess.run([*command, str(folder), calls], env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{system} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def texts_of(name: str, corpus: Path, book: Path) -> list[str]:
    kind, _, size = name.partition(":")
    prose = [doc.text for doc in DocBin().from_disk(corpus).get_docs(spacy.blank("en").vocab)]
    sentences = [s for text in prose for s in re.split(r"(?<=[.?!]) ", text)]
    pages = sorted(Path(__file__).parent.parent.glob("docs/*.md"))
    words = re.findall(r"\S+\s*", book.read_text("utf-8-sig"))
    return {
        "sentence": [SENTENCE],
        "prose": [textwrap.fill(text, 72) for text in prose],
        "markdown": [page.read_text("utf-8") for page in pages],
        "records": list(islice(cycle(sentences), int(size or 10_000))),
        "book": ["".join(words[: int(size or 100_000)])],
    }[kind]


def main(
    corpus: Path,
    book: Path,
    rival_python: str = "",
    systems: str = "en-base,en-fast",
    inputs: str = "sentence,prose,markdown,records,book:10000,book",
    calls: str = CALLS,
    threads: int = 1,
    rival_words: int = 10_000,
) -> None:
    """Prints seconds. CORPUS, a .spacy file, gives the wrapped prose and the records.

    A system may have options, as in en-base:float32 or en-fast:sm, which puts en_core_web_sm
    before it. F-coref, whose memory is quadratic, gets no text of over --rival-words.
    """
    names = calls.split(",")
    print(f"| Input | Tokens | System | Times F-coref | {' | '.join(names)} | First result | GB |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if rival_python:
            make_rival(folder)
        for name in inputs.split(","):
            texts, rival = texts_of(name, corpus, book), 0.0
            (folder / "texts.json").write_text(json.dumps(texts), encoding="utf-8")
            with (folder / "texts.csv").open("w", encoding="utf-8", newline="") as table:
                csv.writer(table).writerows([text] for text in ("text", *texts))
            tokens = sum(map(len, spacy.blank("en").pipe(texts)))
            fits = max(len(text.split()) for text in texts) <= rival_words
            for system in [RIVAL] * (bool(rival_python) and fits) + systems.split(","):
                python = rival_python if system == RIVAL else sys.executable
                found = measure(python, system, threads, folder, calls)
                rival = found["nlp"] if system == RIVAL else rival
                cells = [
                    name,
                    f"{tokens:,}",
                    system,
                    f"{rival / found['nlp']:.1f}" if rival else "",
                ]
                cells += [f"{found[call]:.3g}" if call in found else "" for call in names]
                print(
                    "|",
                    " | ".join(cells),
                    f"| {found['first']:.1f} | {found['peak']:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
