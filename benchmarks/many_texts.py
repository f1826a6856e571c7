"""The process's memory over many different texts, on Linux."""

from itertools import islice
from pathlib import Path

import spacy
import typer
from long_text import gigabytes
from smart_open import open as open_compressed


def main(path: Path, pretrained: str = "en-fast", count: int = 5000, words: int = 40) -> None:
    """Each line of the text file PATH that is long enough gives one text of --words."""
    nlp = spacy.blank("en")
    nlp.add_pipe("acncr", config={"pretrained": pretrained})
    with open_compressed(path, "rt", encoding="utf-8-sig") as lines:
        texts = (" ".join(w[:words]) for w in map(str.split, lines) if len(w) >= words)
        for number, doc in enumerate(nlp.pipe(islice(texts, count), batch_size=50), 1):
            doc._.coref.resolve()
            if number % max(1, count // 10) == 0:
                print(f"{number:6} texts: {gigabytes('VmRSS'):.3f} GB", flush=True)


if __name__ == "__main__":
    typer.run(main)
