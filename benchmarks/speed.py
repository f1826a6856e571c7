"""Speed, latency and memory beside F-coref, each system in a fresh process.

F-coref needs an environment of its own, which --rival-python names:
pip install fastcoref==2.1.6 transformers==4.57.6 datasets==4.8.5
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import spacy
import typer
from spacy.tokens import DocBin

RIVAL = "F-coref"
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


def measure(
    python: str, system: str, threads: int, texts: list[str], folder: Path
) -> dict[str, float]:
    (folder / "texts.json").write_text(json.dumps(texts), encoding="utf-8")
    script = Path(__file__).with_name("contender.py")
    command = [python, str(script), system, str(threads), str(folder / "texts.json"), str(folder)]
    pools = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
    env = os.environ | dict.fromkeys(pools, str(threads))
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{system} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def main(
    source: Path,
    rival_python: str = "",
    systems: str = "en-base,en-fast,en-adaptive",
    threads: str = "1,2",
    words: str = "1000,10000,100000",
    rival_words: int = 10_000,
) -> None:
    """SOURCE is a .spacy corpus, whose texts are timed together, or a text file, whose first
    --words are timed as one text. F-coref, whose memory is quadratic, stops at --rival-words.

    A system may have a precision, as in en-base:float32.
    """
    nlp = spacy.blank("en")
    if source.suffix == ".spacy":
        inputs = [[doc.text for doc in DocBin().from_disk(source).get_docs(nlp.vocab)]]
    else:
        book = source.read_text("utf-8-sig").split()
        inputs = [[" ".join(book[: int(count)])] for count in words.split(",")]
    print(
        "| System | Threads | Tokens | Tokens a second | Times F-coref | With parsing "
        "| One sentence, ms | First result, s | Peak memory, GB |"
    )
    with tempfile.TemporaryDirectory() as name:
        if rival_python:
            make_rival(Path(name))
        for texts, count in ((t, int(n)) for t in inputs for n in threads.split(",")):
            tokens, rival = sum(map(len, nlp.pipe(texts))), None
            fits = max(len(text.split()) for text in texts) <= rival_words
            for system in [RIVAL] * (bool(rival_python) and fits) + systems.split(","):
                python = rival_python if system == RIVAL else sys.executable
                found = measure(python, system, count, texts, Path(name))
                speed = tokens / found["resolving"]
                rival = speed if system == RIVAL else rival
                cells = [system, count, f"{tokens:,}", f"{speed:,.0f}"]
                cells += [f"{speed / rival:.2f}" if rival else ""]
                cells += [f"{tokens / (found['parsing'] + found['resolving']):,.0f}"]
                cells += [f"{1000 * found['sentence']:.0f}", f"{found['first']:.1f}"]
                print("|", " | ".join(map(str, cells)), f"| {found['peak']:.2f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
